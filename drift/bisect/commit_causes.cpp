#include "drift/bisect/bisect.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/remedies.h"
#include "causes/search.h"
#include "drift/bisect/edits.h"
#include "drift/bisect/functions.h"
#include "drift/bisect/new_results.h"
#include "drift/programs/injector.h"
#include "drift/recording/diagnosis.h"
#include "listings/compare.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_results = 8;

struct Built {
  ScratchFolder folder;
  Strings products;
  RunOutcome outcome;
  Recording recording;
};

// Two commits that give different numbers. Each observation builds and runs both.
class CommitPair final : public Experiment {
 public:
  CommitPair(const Builder& builder, const std::array<std::string, 2>& commits, const Built& old,
             const Built& now, CompilerFamily family)
      : builder_(builder), commits_(commits), old_(old), now_(now), family_(family) {}

  bool has_flag_acted = false;  // On the code of either commit.

  [[nodiscard]] Interventions interventions() const override { return {.pins = pins_of(family_)}; }
  Observation observe(const Conditions& conditions, unsigned /*runs*/) override {
    const RunOutcome one = builder_.outcome(commits_[0], conditions.flags);
    if (!one.trouble.empty()) throw Undecided(one.trouble);
    has_flag_acted = has_flag_acted || builder_.code_differs_from(old_.folder.path(), old_.products);
    const RunOutcome other = builder_.outcome(commits_[1], conditions.flags);
    if (!other.trouble.empty()) throw Undecided(other.trouble);
    has_flag_acted = has_flag_acted || builder_.code_differs_from(now_.folder.path(), now_.products);
    // The commit may reword the output as well.
    const bool differ = change_between(one, other, builder_.program).is_in_numbers() ||
                        NewResults(one, other, builder_.program).are_values();
    return {2, differ ? 2U : 1U};
  }
  // The whole output is one position.
  [[nodiscard]] Positions compare(const Observation& one, const Observation& /*other*/) const override {
    return Positions(one.distinct - 1);
  }

 private:
  const Builder& builder_;
  std::array<std::string, 2> commits_;
  const Built& old_;
  const Built& now_;
  CompilerFamily family_;
};

class Explainer {
 public:
  Explainer(const Builder& builder, std::string before, std::string after, Report& report)
      : builder_(builder),
        before_(std::move(before)),
        after_(std::move(after)),
        report_(report),
        edits_(
            read_edits(builder.clone.git({"diff-tree", "-r", "-p", "-U0", "--no-prefix", before_, after_}))) {
  }

  std::vector<Result> run(bool is_in_numbers) {
    build(before_, old_);
    build(after_, now_);
    change_ = change_between(old_.outcome, now_.outcome, builder_.program);
    if (!old_.outcome.trouble.empty() || !now_.outcome.trouble.empty() || !change_)
      return {{.summary = "Built and run again, it and the commit before it do not show the change, so the "
                          "build or the program is not repeatable."}};
    if (is_in_numbers) {
      add_kernels();
      if (results_.empty() || results_.front().kernel.empty()) add_functions();
      if (!contains(builder_.request.build, "{flags}") || !confirm()) read_from_code();
    }
    if (results_.empty()) results_.push_back({.causes = {source_cause()}});
    results_.resize(std::min(results_.size(), most_results));
    for (Result& result : results_) finish(result);
    return results_;
  }

 private:
  void build(const std::string& commit, Built& built) const {
    built.outcome = builder_.outcome(commit);
    if (!built.outcome.trouble.empty()) return;
    built.products = builder_.keep_products(built.folder.path());
    if (injector_.problem().empty()) built.recording = injector_.record(builder_.program).recording;
  }

  [[nodiscard]] std::string relative(const std::string& place) const {
    const std::string root = builder_.clone.root().string() + "/";
    const std::string whole = (builder_.clone.folder() / place).lexically_normal();
    return !place.empty() && whole.starts_with(root) ? whole.substr(root.size()) : place;
  }

  [[nodiscard]] bool is_edited(const std::string& place) const {
    return contains(edits_.lines, relative(place));
  }

  // The line of a listing's result that the commit edits; empty if there is none.
  [[nodiscard]] std::string edited_line_of(const Result& line) const {
    for (const std::string& place : joined({line.location}, line.as<ListingDetails>().inlined_at)) {
      if (is_edited(place)) return relative(place);
    }
    return "";
  }

  void add_kernels() {
    const Recording& now = now_.recording;
    if (old_.recording.events.empty() || now.events.empty()) return;
    for (const std::string& device : now.devices)
      report_.environment.targets.push_back({.name = "cuda", .device = device});
    results_ = diagnose(old_.recording, now, find_divergence(old_.recording, now));
    std::erase_if(results_, [](const Result& result) { return result.verdict != Verdict::fail; });
    for (const std::string& spot : blind_spots_of(old_.recording, now, Hides::results))
      append_once(report_.warnings, fmt::format("Results may reach the host unseen, through {}.", spot));
    if (results_.empty())
      return append_once(report_.warnings, "No difference on the GPU is seen to reach the host.");
    KernelCodes codes(now);
    for (Index k = 0; k < now.kernels.size(); ++k) {
      if (readable_name(now.kernels[k].symbol) != results_.front().kernel) continue;
      std::ranges::copy_if(describe_listing(codes.of(k).listing), std::back_inserter(functions_.edited),
                           [&](const Result& line) { return !edited_line_of(line).empty(); });
    }
    KernelCodes old_codes(old_.recording);
    std::vector<Result> old_lines;
    for (Index k = 0; k < old_.recording.kernels.size(); ++k) {
      if (readable_name(old_.recording.kernels[k].symbol) == results_.front().kernel)
        append(old_lines, describe_listing(old_codes.of(k).listing));
    }
    std::ranges::copy_if(functions_.edited, std::back_inserter(functions_.rewritten),
                         [&](const Result& line) { return has_new_operations(line, old_lines); });
  }

  void add_functions() {
    for (const std::string& product : now_.products) {
      if (!contains(old_.products, product)) continue;
      compare_functions(
          builder_, product, old_.folder.path(), now_.folder.path(),
          [&](const std::string& place) { return is_edited(place); }, functions_, report_.warnings);
    }
    results_.insert(results_.begin(), functions_.explained.begin(), functions_.explained.end());
  }

  // It has a location only where the commit changes one line, or leaves one candidate whose arithmetic
  // changed.
  [[nodiscard]] Cause source_cause() const {
    Cause cause{.kind = CauseKind::changed_source, .proof = proof::Reading{edits_.files_text()}};
    Strings suspects;
    if (!edits_.first_flag_line.empty()) suspects.push_back(edits_.first_flag_line);
    for (const Result& line : functions_.edited) append_once(suspects, edited_line_of(line));
    const std::string changes =
        fmt::format("the commit changes {}, in {}", plural(edits_.lines.size(), "line"), edits_.files_text());
    if (edits_.lines.size() == 1) {
      cause.location = edits_.lines.front();
      cause.detail = "this is the only line that the commit changes";
    } else if (suspects.size() == 1 && !functions_.rewritten.empty()) {
      cause.location = suspects.front();
      cause.detail = changes + "; only this one holds arithmetic that runs, and its operations changed";
    } else if (suspects.size() == 1) {
      cause.detail = changes + "; which of them changes the output is not known";
    } else if (suspects.empty()) {
      cause.detail = changes + "; none of them is seen to hold arithmetic that runs";
    } else {
      const std::size_t count = suspects.size();
      suspects.resize(std::min(count, most_results));
      cause.detail = fmt::format("{}; {} of them hold a compiler flag, or arithmetic that runs: {}", changes,
                                 count, join(suspects, ", "));
    }
    return cause;
  }

  // Arithmetic that differs on a line which the commit rewrote was most likely meant to.
  void read_from_code() {
    bool has_liberty = false;
    for (Result& result : results_) {
      const auto was_meant = [&](const Cause& cause) {
        return is_liberty(cause) && is_edited(cause.location);
      };
      const auto meant = std::ranges::find_if(result.causes, was_meant);
      if (meant != result.causes.end()) {
        const Cause own{.kind = CauseKind::changed_source,
                        .proof = meant->proof,
                        .detail = "the commit changes this line, and " + meant->detail,
                        .location = meant->location};
        std::erase_if(result.causes, was_meant);
        result.causes.insert(result.causes.begin(), own);
      }
      has_liberty = has_liberty || std::ranges::any_of(result.causes, is_liberty);
    }
    if (results_.empty() && is_all_flushed())
      results_ = {
          {.causes = {
               {.kind = CauseKind::flush_to_zero,
                .proof = proof::Prediction{differing_numbers(), change_.count(DifferenceKind::flushed), 0},
                .detail = "only subnormals differ, and they become zero",
                .remedy = remedy_for(CauseKind::flush_to_zero, toolchain_of(compiler_family()))}}}};
    if (has_liberty && !contains(builder_.request.build, "{flags}"))
      report_.warnings.emplace_back(
          "To have the cause confirmed by rebuilding, put {flags} among the compiler flags in --build.");
  }

  [[nodiscard]] std::uint64_t differing_numbers() const {
    std::uint64_t differing = 0;
    for (const Comparison& part : change_.parts) differing += part.tally.differing();
    return differing - change_.count(DifferenceKind::words);
  }

  [[nodiscard]] bool is_all_flushed() const {
    return differing_numbers() > 0 && change_.count(DifferenceKind::flushed) == differing_numbers();
  }

  // A build command such as `make` names no compiler, but a program that launches kernels implies nvcc.
  [[nodiscard]] CompilerFamily compiler_family() const {
    const CompilerFamily named = family_of(builder_.request.target, builder_.request.build);
    return named == CompilerFamily::gcc && !now_.recording.events.empty() ? CompilerFamily::nvidia : named;
  }

  // Rebuilds both commits with flags that would remove each cause. False if that can show nothing.
  bool confirm() {
    CommitPair commits(builder_, {before_, after_}, old_, now_, compiler_family());
    const Trace trace = find_causes(commits, {2, 2});
    if (trace.steady) {
      keep_what_it_explains({trace.findings.front().cause.kind, trace.steady->flags});
    } else if (!edits_.flags.empty()) {
      report_.warnings.emplace_back(
          "No flag in {flags} makes the two commits agree; the commit's own flags may come later, and "
          "overrule it.");
    } else if (!commits.has_flag_acted) {
      report_.warnings.emplace_back(
          "No flag in {flags} changes the code that is built, so no cause could be tested with a flag. They "
          "do not reach the compiler, or there is nothing for them to change.");
    } else {
      report_.warnings.emplace_back(
          "No flag against contraction, flushing or fast math makes the two commits agree.");
      for (Result& result : results_) {
        std::erase_if(result.causes, is_liberty);
        if (result.causes.empty() && result.as<DriftDetails>().first) result.causes = {source_cause()};
      }
      std::erase_if(results_, [](const Result& result) { return result.causes.empty(); });
    }
    return trace.steady || (commits.has_flag_acted && edits_.flags.empty());
  }

  void keep_what_it_explains(Pin pin) {
    if (pin.kind == CauseKind::unknown && is_all_flushed()) pin.kind = CauseKind::flush_to_zero;
    const auto is_other = [&](const Cause& cause) {
      return pin.kind == CauseKind::unknown ? !is_liberty(cause) : cause.kind != pin.kind;
    };
    std::vector<Result> explained = results_;
    for (Result& result : explained) std::erase_if(result.causes, is_other);
    std::erase_if(explained, [](const Result& result) { return result.causes.empty(); });
    if (explained.empty()) {
      explained = {results_.empty() ? Result{} : results_.front()};
      explained.front().causes = {
          {.kind = pin.kind, .detail = "the compiled code does not show which source line this affects"}};
    }
    const std::string flags = join_words(pin.flags);
    for (Result& result : explained) {
      for (Cause& cause : result.causes) {
        if (cause.kind != CauseKind::unknown)
          cause.proof = proof::Intervention{flags, std::max<std::uint64_t>(differing_numbers(), 1), 0};
        cause.flags = flags;
        if (cause.kind == CauseKind::unknown)
          cause.detail += fmt::format("; with {} the two commits agree", flags);
        const std::string in_source = remedy_for(cause.kind, Toolchain::source);
        cause.remedy = fmt::format("build with {}{}{}", flags, in_source.empty() ? "" : ", or ", in_source);
      }
    }
    results_ = explained;
  }

  void finish(Result& result) const {
    for (Cause& cause : result.causes) {
      cause.location = cause.kind == CauseKind::changed_source && cause.location.empty()
                           ? source_cause().location
                           : relative(cause.location);
      const std::string in_code = cause.witness && !cause.location.empty() && is_liberty(cause)
                                      ? "; the instruction is " + cause.witness->text
                                      : "";
      cause.witness = change_.witness();
      if (cause.remedy.empty()) cause.remedy = remedy_for(cause.kind, toolchain_of(compiler_family()));
      cause.witness->text += replaced(in_code, builder_.clone.root().string() + "/", "");
    }
    const Cause& first = result.causes.front();
    for (const Result& line : functions_.edited) {
      if (result.kernel.empty() && edited_line_of(line) == first.location) result.kernel = line.kernel;
    }
    for (std::string& frame : result.edit<DriftDetails>().stack)
      frame = replaced(frame, builder_.clone.root().string() + "/", "");
    result.verdict = Verdict::fail;
    result.location = first.location;
    result.witnesses = {change_.witness()};
    result.edit<DriftDetails>().max_steps = change_.max_steps();
    if (result.summary.empty())
      result.summary = fmt::format("In {}: {}", change_.parts.front().result.subject,
                                   change_.parts.front().result.summary);
    if (result.kernel.empty() && functions_.reshaped.size() == 1 && !functions_.has_unread_functions) {
      result.kernel = functions_.reshaped.front();
      result.summary +=
          fmt::format(" Of the functions that run, only {} has other arithmetic, or has it in another order.",
                      result.kernel);
    }
    if (!edits_.flags.empty()) {
      result.summary += fmt::format(" The commit {}.", join(edits_.flags, ", and "));
    } else if (is_liberty(first) && !first.location.empty() && !contains(edits_.lines, first.location)) {
      result.summary += fmt::format(
          " The commit does not touch {}: the compiler now treats that line differently.", first.location);
    }
  }

  const Builder& builder_;
  std::string before_;
  std::string after_;
  Report& report_;
  Edits edits_;
  Injector injector_;
  Built old_;
  Built now_;
  OutputChange change_;
  FunctionChanges functions_;
  std::vector<Result> results_;
};

}  // namespace

std::vector<Result> causes_between(const Builder& builder, const std::string& before,
                                   const std::string& after, bool is_in_numbers, Report& report) {
  return Explainer(builder, before, after, report).run(is_in_numbers);
}

}  // namespace lastbit::drift
