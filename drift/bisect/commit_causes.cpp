#include "drift/bisect/commit_causes.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/flag_search.h"
#include "causes/liberties.h"
#include "compiler_checks/inspect.h"
#include "compiler_checks/program_matrix.h"
#include "drift/programs/injector.h"
#include "drift/recording/diagnosis.h"
#include "listings/amdgpu/bundle.h"
#include "listings/compare.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_results = 8;

struct Built {
  ScratchFolder folder;
  Strings products;
  Outcome outcome;
  Recording recording;
};

// A cause that a compiler is free to bring about, and a flag can forbid.
bool is_liberty(const Cause& cause) { return cause.kind <= CauseKind::signed_zero; }

class Explainer {
 public:
  Explainer(const Builder& builder, std::string before, std::string after, Report& report)
      : builder_(builder),
        before_(std::move(before)),
        after_(std::move(after)),
        report_(report),
        changed_lines_(builder.clone.changed_lines(before_, after_)) {}

  std::vector<Result> run(bool is_in_numbers) {
    build(before_, old_);
    build(after_, now_);
    const Change change = change_between(old_.outcome, now_.outcome, builder_.program);
    if (!old_.outcome.trouble.empty() || !now_.outcome.trouble.empty() || !change)
      return {{.summary = "Built and run again, it and the commit before it do not show the change, so the "
                          "build or the program is not repeatable."}};
    if (is_in_numbers) {
      add_kernels();
      if (results_.empty() || results_.front().kernel.empty()) add_functions();
      if (contains(builder_.request.build, "{flags}"))
        confirm();
      else
        blame_edited_lines();
    }
    if (results_.empty()) results_.push_back({.causes = {source_cause()}});
    results_.resize(std::min(results_.size(), most_results));
    for (Result& result : results_) finish(result, change);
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

  void add(Result result) {
    for (Cause& cause : result.causes) {
      cause.location = relative(cause.location);
      if (cause.witness)
        cause.witness->text = replaced(cause.witness->text, builder_.clone.root().string() + "/", "");
    }
    results_.push_back(std::move(result));
  }

  void add_kernels() {
    const Recording& now = now_.recording;
    if (old_.recording.events.empty() || now.events.empty()) return;
    for (const std::string& device : now.devices)
      report_.environment.targets.push_back({.name = "cuda", .device = device});
    for (const Result& result : diagnose(old_.recording, now, find_divergence(old_.recording, now))) {
      if (result.verdict == Verdict::fail) add(result);
    }
    if (results_.empty())
      return append_once(report_.warnings, "No difference on the GPU is seen to reach the host.");
    KernelCodes codes(now);
    for (Index k = 0; k < now.kernels.size(); ++k) {
      if (readable_name(now.kernels[k].symbol) == results_.front().kernel)
        note_edits(describe_listing(codes.of(k).listing));
    }
  }

  // Nothing shows which of these ran, so they are only suspects until a flag confirms one.
  void add_functions() {
    const std::ptrdiff_t known = std::ssize(results_);
    for (const std::string& name : now_.products) {
      if (!contains(old_.products, name)) continue;
      const Path file = now_.folder.path() / name;
      if (amdgpu::holds_code_objects(MappedFile(file).bytes())) add_functions_of(name, TargetKind::automatic);
      add_functions_of(name, TargetKind::cpu);
    }
    std::ranges::rotate(results_, results_.begin() + known);
  }

  void add_functions_of(const std::string& name, TargetKind kind) {
    const Inspected old{.file = old_.folder.path() / name, .target = {.kind = kind}, .is_compared = true};
    const Inspected now{.file = now_.folder.path() / name, .target = {.kind = kind}, .is_compared = true};
    try {
      Report compared;
      inspect(old, now, compared);
      for (Result& result : compared.results) {
        if (result.verdict == Verdict::unavailable) append_once(report_.warnings, result.summary);
        std::erase_if(result.causes, [](const Cause& cause) { return !is_liberty(cause); });
        if (result.causes.empty()) continue;
        add({.target = result.target,
             .summary = fmt::format("The arithmetic of {} changed.", result.kernel),
             .causes = result.causes,
             .kernel = result.kernel});
      }
      Report listed;
      inspect(now, std::nullopt, listed);
      note_edits(listed.results);
    } catch (const InputError& error) {
      report_.warnings.push_back(capitalised(error.what()) + ".");
    }
  }

  void note_edits(const std::vector<Result>& lines) {
    for (const Result& line : lines) {
      for (const std::string& place : joined({line.location}, line.inlined_at)) {
        if (contains(changed_lines_, relative(place)))
          edited_arithmetic_.emplace_back(line.kernel, relative(place));
      }
    }
  }

  [[nodiscard]] Cause source_cause() const {
    Cause cause{.kind = CauseKind::changed_source,
                .basis = Basis::read_from_code,
                .detail = "the commit changes arithmetic on this line"};
    if (!edited_arithmetic_.empty()) {
      cause.location = edited_arithmetic_.front().second;
      return cause;
    }
    Strings files;
    for (const std::string& place : changed_lines_) append_once(files, place.substr(0, place.rfind(':')));
    if (changed_lines_.size() == 1) cause.location = changed_lines_.front();
    const std::size_t count = files.size();
    files.resize(std::min<std::size_t>(count, 5));
    cause.detail = fmt::format("the commit changes {}{}{}, but no line on which arithmetic was found",
                               plural(count, "text file"), count == 0 ? "" : ": ", join(files, ", "));
    return cause;
  }

  // Arithmetic that differs on a line which the commit rewrote was most likely meant to.
  void blame_edited_lines() {
    for (Result& result : results_) {
      for (Cause& cause : result.causes) {
        if (!is_liberty(cause) || !contains(changed_lines_, cause.location)) continue;
        cause = {.kind = CauseKind::changed_source,
                 .basis = cause.basis,
                 .detail = "the commit changes this line, and " + cause.detail,
                 .location = cause.location,
                 .witness = cause.witness};
      }
    }
    const auto has_liberty = [](const Result& result) {
      return std::ranges::any_of(result.causes, is_liberty);
    };
    if (std::ranges::any_of(results_, has_liberty))
      report_.warnings.emplace_back(
          "The cause was read from the code. With {flags} in --build, a flag would confirm it.");
  }

  void confirm() {
    CompilerFamily family = family_of(builder_.request.target, builder_.request.build);
    if (family == CompilerFamily::gcc && !now_.recording.events.empty()) family = CompilerFamily::nvidia;
    bool was_built = false;
    const std::optional<Pin> pin = find_pin(family, [&](const Strings& flags) {
      const Outcome one = builder_.outcome(before_, flags);
      const Outcome other = one.trouble.empty() ? builder_.outcome(after_, flags) : one;
      was_built = was_built || other.trouble.empty();
      return other.trouble.empty() && !change_between(one, other, builder_.program).is_in_numbers();
    });
    if (pin) return keep_what_it_explains(*pin);
    if (!was_built)
      return append_once(report_.warnings,
                         "The cause is unconfirmed: the build fails with flags in {flags}.");
    report_.warnings.emplace_back(
        "No flag against contraction, flushing or fast math makes the two commits agree.");
    for (Result& result : results_) {
      std::erase_if(result.causes, is_liberty);
      if (result.causes.empty() && result.first) result.causes = {source_cause()};
    }
    std::erase_if(results_, [](const Result& result) { return result.causes.empty(); });
  }

  void keep_what_it_explains(const Pin& pin) {
    const auto is_other = [&](const Cause& cause) {
      return pin.kind == CauseKind::unknown ? !is_liberty(cause) : cause.kind != pin.kind;
    };
    std::vector<Result> explained = results_;
    for (Result& result : explained) std::erase_if(result.causes, is_other);
    std::erase_if(explained, [](const Result& result) { return result.causes.empty(); });
    if (explained.empty()) {
      explained = {results_.empty() ? Result{} : results_.front()};
      explained.front().causes = {{.kind = pin.kind,
                                   .detail = "the compiled code does not show where",
                                   .remedy = remedy_for(pin.kind)}};
    }
    const std::string flags = join_words(pin.flags);
    for (Result& result : explained) {
      for (Cause& cause : result.causes) {
        if (cause.kind != CauseKind::unknown) cause.basis = Basis::removed;
        cause.flags = flags;
        cause.detail += fmt::format("; with {} the two commits agree", flags);
      }
    }
    results_ = explained;
  }

  void finish(Result& result, const Change& change) const {
    for (Cause& cause : result.causes) {
      if (cause.kind == CauseKind::changed_source && cause.location.empty())
        cause.location = source_cause().location;
      const std::string in_code = cause.witness && !cause.location.empty() && is_liberty(cause)
                                      ? "; in the code, " + cause.witness->text
                                      : "";
      cause.witness = change.witness();
      cause.witness->text += in_code;
    }
    const Cause& first = result.causes.front();
    const auto edited =
        std::ranges::find(edited_arithmetic_, first.location, &std::pair<std::string, std::string>::second);
    if (result.kernel.empty() && edited != edited_arithmetic_.end()) result.kernel = edited->first;
    result.verdict = Verdict::fail;
    result.location = first.location;
    result.witnesses = {change.witness()};
    result.max_steps = change.max_steps();
    if (is_liberty(first) && !first.location.empty() && !contains(changed_lines_, first.location))
      result.summary += fmt::format(
          " The commit does not touch {}: the compiler now treats that line differently.", first.location);
    if (result.summary.empty())
      result.summary =
          fmt::format("In {}: {}", change.parts.front().result.subject, change.parts.front().result.summary);
  }

  const Builder& builder_;
  std::string before_;
  std::string after_;
  Report& report_;
  Strings changed_lines_;
  Injector injector_;
  Built old_;
  Built now_;
  std::vector<Result> results_;
  std::vector<std::pair<std::string, std::string>> edited_arithmetic_;  // A function, and a line of it.
};

}  // namespace

std::vector<Result> causes_between(const Builder& builder, const std::string& before,
                                   const std::string& after, bool is_in_numbers, Report& report) {
  return Explainer(builder, before, after, report).run(is_in_numbers);
}

}  // namespace lastbit::drift
