#include "compiler_checks/program_matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "causes/flag_search.h"
#include "compiler_checks/project_copy.h"
#include "support/hash.h"
#include "support/interrupts.h"

namespace lastbit {
namespace {

struct Outcome {
  enum class Kind : std::uint8_t { ran, did_not_build, failed, hung };
  Kind kind = Kind::ran;
  std::string trouble;
  Strings lines;
};

Positions differing_lines(const Strings& a, const Strings& b) {
  Positions lines;
  for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    if (i >= a.size() || i >= b.size() || a[i] != b[i]) lines.push_back(i);
  }
  return lines;
}

Witness witness_at(const Strings& before, const Strings& after, std::size_t line) {
  const auto text = [&](const Strings& lines) {
    return line < lines.size() ? lines[line].substr(0, 200) : "(no line)";
  };
  return {.got = text(after),
          .expected = text(before),
          .text = fmt::format("line {} is '{}', not '{}'", line + 1, text(after), text(before))};
}

class Program {
 public:
  explicit Program(const ProgramRequest& request)
      : request_(request), copy_(std::filesystem::current_path()) {}

  // Built with exactly these flags.
  const Outcome& outcome(const Strings& flags) {
    if (const auto known = outcomes_.find(flags); known != outcomes_.end()) return known->second;
    const Path folder = copy_.refresh();
    const Finished built =
        shell(replaced(request_.build, "{flags}", join_words(flags)), folder, Seconds(3600));
    Outcome& outcome = outcomes_[flags];
    if (!built.succeeded()) {
      outcome = {Outcome::Kind::did_not_build, fmt::format("the build {}: {}", describe_status(built.status),
                                                           tail_of(built.output + built.errors))};
      return outcome;
    }
    const Finished ran = shell(request_.run, folder, request_.limit);
    outcome.lines = lines_of(ran.output);
    if (ran.overran) {
      outcome = {Outcome::Kind::hung,
                 fmt::format("the program ran past {:g} s or printed over 256 MiB", request_.limit.count())};
    } else if (!ran.succeeded() && outcomes_.size() > 1) {
      // A test program fails in this way when its numbers change, and that is worth tracing like any other
      // line.
      outcome.trouble = "the program " + describe_status(ran.status);
      outcome.lines.push_back("(" + outcome.trouble + ")");
    } else if (!ran.succeeded()) {
      outcome = {Outcome::Kind::failed,
                 fmt::format("the program {}: {}", describe_status(ran.status), tail_of(ran.errors))};
    } else if (outcomes_.size() == 1) {
      const Strings again = lines_of(shell(request_.run, folder, request_.limit).output);
      const Positions unsteady = differing_lines(outcome.lines, again);
      if (!unsteady.empty()) varies = witness_at(outcome.lines, again, unsteady.front());
    }
    return outcome;
  }

  // The user's --flags, then these.
  [[nodiscard]] Strings with_given(const Strings& flags) const {
    return joined(request_.options.flags, flags);
  }

  const Outcome& under(const Strings& flags) { return outcome(with_given(flags)); }

  std::optional<Witness> varies;  // Between two runs of the first build.

 private:
  static Finished shell(const std::string& command, const Path& folder, Seconds limit) {
    return run({.words = {"sh", "-c", command},
                .folder = folder,
                .environment = {"PWD=" + folder.string()},
                .limit = limit});
  }

  const ProgramRequest& request_;
  ProjectCopy copy_;
  std::map<Strings, Outcome> outcomes_;
};

void compare(Result& result, Program& program, CompilerFamily family, const FlagSet& set) {
  const Outcome& before = program.under({});
  const Outcome& after = program.under(set.flags);
  if (after.kind != Outcome::Kind::ran) {
    // Only the first build can be `failed`, and that one never gets here.
    result.verdict = after.kind == Outcome::Kind::hung ? Verdict::inconclusive : Verdict::unavailable;
    result.summary = "With these flags " + after.trouble;
    return;
  }
  const Positions changed = differing_lines(before.lines, after.lines);
  result.digest = hash_of_all(after.lines).substr(0, 16);
  result.checked = std::max(before.lines.size(), after.lines.size());
  result.mismatches = changed.size();
  result.verdict = changed.empty() ? Verdict::pass : Verdict::allowed;
  result.summary = fmt::format("{} of {} differ from the output with the default flags.",
                               with_commas(changed.size()), plural(*result.checked, "line"));
  if (set.flags.empty()) result.summary = "This is the output that the other flag sets are compared with.";
  if (!after.trouble.empty()) {
    result.verdict = Verdict::fail;
    result.summary = fmt::format("With these flags {}. {}", after.trouble, result.summary);
  }
  if (changed.empty()) return;
  result.edit<DriftDetails>().first = changed.front() + 1;
  const Difference difference = [&](const Strings& one, const Strings& other) -> std::optional<Positions> {
    const Outcome& a = program.under(one);
    const Outcome& b = program.under(other);
    if (a.kind != Outcome::Kind::ran || b.kind != Outcome::Kind::ran) return std::nullopt;
    return differing_lines(a.lines, b.lines);
  };
  for (const FlagFinding& finding : trace_flags(family, set.flags, changed, difference)) {
    result.witnesses.push_back(witness_at(before.lines, after.lines, finding.positions.front()));
    result.causes.emplace_back(cause_of(finding)).witness = result.witnesses.back();
  }
}

}  // namespace

CompilerFamily family_of(const TargetChoice& choice, const std::string& build) {
  const std::string words = build + " " + choice.compiler;
  if (contains(words, "nvcc")) return CompilerFamily::nvidia;
  if (choice.kind == TargetKind::amdgpu)
    throw InputError("a whole program cannot run on a model; use --target hip, or flags FILE:FUNCTION");
  if (choice.kind == TargetKind::hip || contains(words, "hipcc") || contains(words, "-x hip"))
    return CompilerFamily::clang_hip;
  const bool for_gpu = choice.kind == TargetKind::cuda;
  if (contains(words, "clang"))
    return for_gpu || contains(words, "--cuda-gpu-arch") ? CompilerFamily::clang_cuda : CompilerFamily::clang;
  return for_gpu ? CompilerFamily::nvidia : CompilerFamily::gcc;
}

void run_program_matrix(const TargetChoice& choice, const ProgramRequest& request, Report& report) {
  if (!contains(request.build, "{flags}")) {
    throw InputError("--build must hold {flags}, as in --build 'g++ -O2 {flags} main.cpp -o main'");
  }
  const CompilerFamily family = family_of(choice, request.build);
  std::vector<FlagSet> sets = request.options.flag_sets.resolve(family);
  if (sets.front().name != "default") sets.insert(sets.begin(), {"default"});
  const InterruptScope interrupts;
  Program program(request);
  const Outcome& plain = program.under({});
  if (plain.kind != Outcome::Kind::ran) {
    throw InputError(fmt::format("with no flag set, in a copy of this folder that lacks what git ignores, {}",
                                 plain.trouble));
  }
  const bool on_host = family == CompilerFamily::gcc || family == CompilerFamily::clang;
  const char* gpu = family == CompilerFamily::clang_hip ? "hip" : "cuda";
  const Result label{
      .id = "flags", .subject = request.run, .target = on_host ? "cpu" : gpu, .evidence = Evidence::measured};
  if (program.varies || plain.lines.empty()) {
    Result& result = report.results.emplace_back(label);
    result.summary =
        program.varies
            ? "Two runs of one build differ, so no change can be laid to a flag: " + program.varies->text +
                  "."
            : "The program prints nothing, so there is nothing to compare; print its results, best with %a.";
    return;
  }
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const auto& on_progress = request.options.supervision.on_progress;
    if (on_progress) on_progress(sets[i].name, static_cast<double>(i) / static_cast<double>(sets.size()));
    Result& result = report.results.emplace_back(label);
    result.flags = join_words(program.with_given(sets[i].flags));
    result.flag_set = sets[i].name;
    compare(result, program, family, sets[i]);
  }
  if (!request.options.flags.empty() && program.outcome({}).lines == plain.lines) {
    report.warnings.push_back(
        fmt::format("--flags {} had no effect on the output.", join_words(request.options.flags)));
  }
}

}  // namespace lastbit
