#include "compiler_checks/flag_matrix.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "causes/search.h"
#include "compiler_checks/program_builds.h"
#include "support/hash.h"

namespace lastbit {
namespace {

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
          .text = fmt::format("line {} is '{}'; with the default flags it is '{}'", line + 1, text(after),
                              text(before))};
}

// Empty if the lines are the same.
std::string unsteady_text(std::string_view what, const Strings& one, const Strings& other) {
  const Positions changed = differing_lines(one, other);
  if (changed.empty()) return "";
  return fmt::format("{} differ, so no change can be blamed on a flag: {}.", what,
                     witness_at(one, other, changed.front()).text);
}

std::string unsteady_text(const ProgramOutcome& outcome) {
  return unsteady_text("Two runs of one build", outcome.lines, outcome.second_run);
}

class ProgramUnderFlags final : public Experiment {
 public:
  ProgramUnderFlags(ProgramBuilds& program, CompilerFamily family) : program_(program), family_(family) {}

  [[nodiscard]] Interventions interventions() const override { return {.compiler = family_}; }
  Observation observe(const Conditions& conditions, unsigned /*runs*/) override {
    const ProgramOutcome& outcome = program_.with_exactly(conditions.flags);
    if (outcome.kind != ProgramOutcome::Kind::ran || outcome.lines != outcome.second_run)
      throw Undecided("the program has no steady output under these flags");
    return {.outputs = &outcome.lines};
  }
  [[nodiscard]] Positions compare(const Observation& one, const Observation& other) const override {
    return differing_lines(*one.as<const Strings*>(), *other.as<const Strings*>());
  }

 private:
  ProgramBuilds& program_;
  CompilerFamily family_;
};

void compare(Result& result, ProgramBuilds& program, CompilerFamily family, const FlagSet& set) {
  const ProgramOutcome& before = program.under({});
  const ProgramOutcome& after = program.under(set.flags);
  if (after.kind != ProgramOutcome::Kind::ran) {
    result.verdict = after.kind == ProgramOutcome::Kind::hung ? Verdict::inconclusive : Verdict::unavailable;
    result.summary = "With these flags " + after.trouble;
    return;
  }
  const Positions changed = differing_lines(before.lines, after.lines);
  // A time stamp, whether of the build or of the run, would pass for the work of a flag.
  std::string unsteady = unsteady_text(after);
  if (unsteady.empty() && !changed.empty())
    unsteady = unsteady_text("Two builds with the same flags", before.lines, program.control().lines);
  if (!unsteady.empty()) {
    result.verdict = after.trouble.empty() ? Verdict::inconclusive : Verdict::fail;
    result.summary =
        after.trouble.empty() ? unsteady : fmt::format("With these flags {}. {}", after.trouble, unsteady);
    return;
  }
  if (changed.empty() && !after.has_numbers) {
    result.summary =
        "The program prints no number, so there is nothing to compare. Print its results, best with %a, or "
        "end "
        "--run with a command that prints the file that holds them.";
    return;
  }

  result.digest = hash_of_all(after.lines).substr(0, 16);
  result.checked = std::max(before.lines.size(), after.lines.size());
  result.mismatches = changed.size();
  result.verdict = changed.empty() ? Verdict::pass : Verdict::allowed;
  Strings& compared = result.edit<DriftDetails>().compared;
  compared = {"standard output"};
  if (program.reads_errors()) compared.emplace_back("standard error");
  result.summary = set.flags.empty()
                       ? fmt::format("The other flag sets are compared with these {} of {}.",
                                     plural(*result.checked, "line"), join(compared, " and "))
                       : fmt::format("{} of {} differ from the output with the default flags.",
                                     with_commas(changed.size()), plural(*result.checked, "line"));
  if (!after.trouble.empty()) {
    result.verdict = Verdict::fail;
    result.summary = fmt::format("With these flags {}. {}", after.trouble, result.summary);
  }
  if (changed.empty()) return;
  result.edit<DriftDetails>().first = changed.front() + 1;
  ProgramUnderFlags experiment(program, family);
  const Observation plain = experiment.observe({program.with_given(set.flags)}, 1);
  for (const Finding& finding : find_causes(experiment, plain, program.with_given({}), set.flags).findings) {
    result.witnesses.push_back(witness_at(before.lines, after.lines, finding.first()));
    result.causes.emplace_back(finding.cause).witness = result.witnesses.back();
  }
}

// Equal output says nothing of a flag that no compiler saw.
void require_flags_to_arrive(std::span<Result> results, ProgramBuilds& program) {
  const auto passes = [](const Result& result) { return result.verdict == Verdict::pass; };
  if (results.size() < 2 || !std::ranges::all_of(results, passes) || program.passes_flags_on()) return;
  for (Result& result : results.subspan(1)) {
    result.verdict = Verdict::inconclusive;
    result.summary =
        "The output is the same, but the build also accepts a flag that does not exist, so {flags} does not "
        "reach a "
        "compiler. Check that the build uses it, and that it compiles afresh.";
  }
}

}  // namespace

void run_program_matrix(const TargetChoice& choice, const ProgramRequest& request, Report& report) {
  if (!contains(request.build, "{flags}")) {
    throw InputError("--build must hold {flags}, as in --build 'g++ -O2 {flags} main.cpp -o main'");
  }
  const CompilerFamily family = family_of(choice, request.build);
  std::vector<FlagSet> sets = request.options.flag_sets.resolve(family);
  if (sets.front().name != "default") sets.insert(sets.begin(), {"default"});
  ProgramBuilds program(request);
  const ProgramOutcome& plain = program.under({});
  if (!plain.trouble.empty()) {
    throw InputError("with no flag set, in a copy of this folder that lacks what git ignores, {}{}",
                     plain.trouble, plain.errors.empty() ? "" : ": " + plain.errors);
  }
  const Result label{.id = "flags",
                     .subject = request.run,
                     .target = std::string(backend_of(family).name),
                     .evidence = Evidence::measured};
  if (const std::string unsteady = unsteady_text(plain); !unsteady.empty()) {
    report.results.emplace_back(label).summary = unsteady;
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
  require_flags_to_arrive(std::span(report.results).last(sets.size()), program);
  if (!request.options.flags.empty() && program.with_exactly({}).lines == plain.lines) {
    report.warnings.push_back(
        fmt::format("--flags {} had no effect on the output.", join_words(request.options.flags)));
  }
}

}  // namespace lastbit
