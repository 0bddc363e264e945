// The part of the tracer that builds again. With contraction off, it adds the flags one documented effect at
// a time, and blames each step that changes the bits.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "causes/flag_search.h"
#include "causes/liberties.h"
#include "causes/tracer.h"

namespace lastbit {
namespace {

constexpr std::array stepwise_kinds{CauseKind::flush_to_zero, CauseKind::approximate_division,
                                    CauseKind::approximate_function, CauseKind::reassociation};

struct Step {
  CauseKind kind;
  Strings added;
  Strings flags;  // All that are in force after it.
  bool is_umbrella = false;
};

class FlagTracer {
 public:
  FlagTracer(Computation& computation, CompilerFamily family, const Conditions& before, const Strings& more)
      : computation_(computation), family_(family), base_(before), more_(more) {}

  std::vector<Finding> trace() {
    before_ = run(base_.flags);
    after_ = run(joined(base_.flags, more_));
    if (before_.digest == after_.digest) return {};
    const Observation start = run(unfused(base_.flags));
    const Observation end = run(unfused(joined(base_.flags, more_)));
    const bool before_fuses = before_.digest != start.digest;
    const bool after_fuses = after_.digest != end.digest;
    if (start.digest != end.digest) follow_steps(start, end.digest);

    // Once operations are reordered or replaced, contraction may only decide which entries show that.
    const bool is_rearranged = std::ranges::any_of(
        findings_, [](const Finding& finding) { return finding.cause.kind != CauseKind::flush_to_zero; });
    if (is_rearranged && before_fuses == after_fuses) return findings_;
    const Words& fused = before_fuses ? *before_.low : *after_.low;
    const Words& plain = before_fuses ? *start.low : *end.low;
    Finding finding = changed(CauseKind::contraction, [&](std::size_t i) {
      return before_fuses == after_fuses ? start.low->bits(i) == end.low->bits(i)
                                         : fused.bits(i) != plain.bits(i);
    });
    finding.cause.detail = fmt::format("{}; with contraction off on both sides, {}",
                                       before_fuses == after_fuses ? "other products are fused"
                                       : before_fuses ? "products that the default fuses are rounded first"
                                                      : "products that the default rounds are fused",
                                       start.digest == end.digest || before_fuses == after_fuses
                                           ? "that difference goes"
                                           : "only the other causes' differences are left");
    const Strings fusing = before_fuses ? base_.flags : joined(base_.flags, more_);
    add(finding, more_, fusing, unfused(fusing));
    return findings_;
  }

 private:
  [[nodiscard]] Conditions under(const Strings& flags) const {
    Conditions conditions = base_;
    conditions.flags = flags;
    return conditions;
  }

  Observation run(const Strings& flags) { return computation_.observe(under(flags), 1); }

  [[nodiscard]] Strings unfused(const Strings& flags) const { return without_contraction(family_, flags); }

  template <class Predicate>
  [[nodiscard]] Finding changed(CauseKind kind, Predicate counts) const {
    return finding_between(*before_.low, *after_.low, kind, counts);
  }

  [[nodiscard]] std::vector<Step> steps() const {
    Strings rest;
    for (const std::string& flag : more_) append(rest, expansion_of(family_, flag));
    std::erase_if(rest, [&](const std::string& flag) { return expansion_of(family_, flag).size() > 1; });
    std::vector<Step> steps{{CauseKind::unknown}};
    for (const CauseKind kind : stepwise_kinds) steps.push_back({kind});
    for (const std::string& flag : rest) {
      const auto own = std::ranges::find(steps, documented_effect(family_, {flag}), &Step::kind);
      (own == steps.end() ? steps.front() : *own).added.push_back(flag);
    }
    Strings flags = base_.flags;
    for (Step& step : steps) {
      append(flags, step.added);
      step.flags = unfused(flags);
    }
    // An umbrella flag may do more than its parts.
    steps.push_back({documented_effect(family_, more_), more_, unfused(joined(base_.flags, more_)), true});
    return steps;
  }

  void follow_steps(Observation last, std::uint64_t goal) {
    Strings last_flags = unfused(base_.flags);
    for (const Step& step : steps()) {
      if (last.digest == goal) return;
      if (step.flags == last_flags) continue;
      const Observation next = run(step.flags);
      if (next.digest != last.digest) {
        const auto differs = [&](std::size_t i) { return last.low->bits(i) != next.low->bits(i); };
        if (step.kind == CauseKind::unknown && !step.is_umbrella) {
          search(step.added);
        } else {
          Finding finding = changed(step.kind, differs);
          finding.cause.detail =
              fmt::format("{}{} changes the bits, with contraction off", join_words(step.added),
                          step.added == more_ ? "" : ", which is part of " + join_words(more_) + ",");
          add(finding, step.added, step.flags, last_flags);
        }
      }
      last = next;
      last_flags = step.flags;
    }
  }

  // Finds the fewest among flags that have no step of their own.
  void search(const Strings& flags) {
    const Difference difference = [&](const Strings& from, const Strings& to) -> std::optional<Positions> {
      try {
        const Observation one = run(unfused(joined(base_.flags, from)));
        const Observation other = run(unfused(joined(base_.flags, to)));
        Positions positions;
        for (std::size_t i = 0; i < one.low->size(); ++i) {
          if (one.low->bits(i) != other.low->bits(i)) positions.push_back(i);
        }
        return positions;
      } catch (const InputError&) {
        return std::nullopt;
      }
    };
    for (const FlagFinding& found : trace_flags(family_, flags, difference({}, flags).value(), difference)) {
      Finding finding =
          changed(found.kind, [&](std::size_t i) { return std::ranges::binary_search(found.positions, i); });
      finding.cause.detail = cause_of(found).detail;
      const Strings words = split_words(join(found.flags, " "));
      add(finding, words, unfused(joined(base_.flags, words)), unfused(base_.flags));
    }
  }

  void add(Finding finding, const Strings& blamed, const Strings& with, const Strings& without) {
    if (finding.cause.count == 0) return;
    finding.cause.proof = proof::Intervention{join_words(without), *finding.cause.count, 0};
    finding.cause.flags = join_words(blamed);
    finding.cause.remedy = remedy_for(finding.cause.kind);
    locate(finding.cause, computation_.places(finding.cause.kind, under(with)));
    finding.remedy = {under(with), under(without)};
    findings_.push_back(finding);
  }

  Computation& computation_;
  CompilerFamily family_;
  const Conditions& base_;
  const Strings& more_;
  Observation before_;
  Observation after_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> trace_added_flags(Computation& computation, CompilerFamily family,
                                       const Conditions& before, const Strings& more) {
  return FlagTracer(computation, family, before, more).trace();
}

}  // namespace lastbit
