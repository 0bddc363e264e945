// Turns the differences between two functions into a result.
#include <fmt/core.h>

#include <numeric>

#include "probes/comparisons/comparison.h"

namespace lastbit {
namespace {

Witness witness_of(const ComparisonRule& rule, const Disparity& one) {
  Witness witness = make_witness(values_of(rule, one.operands), {rule.out, one.got}, {rule.out, one.other});
  witness.text = replaced(witness.text, ", expected ", ", and the other ");
  if (one.difference.steps != 0 && !rule.out->is_integer())
    witness.text += fmt::format("; they are {} apart", plural(one.difference.steps, "ULP"));
  return witness;
}

std::string unexplained(const ComparisonRule& rule, Miss miss) {
  if (miss == Miss::nan) return "one gives a NaN where the other gives a number";
  if (miss == Miss::overflow) return "one gives an infinity where the other does not";
  return rule.out == raw_format(rule.out->bytes())
             ? "they return other bits; to have those read as numbers, give --as too, such as cast.f32.bf16"
             : "they compute other values, and no compiler flag that was tried takes that away";
}

// The kept inputs that have one cause.
struct Fault {
  std::vector<const Disparity*> shown;
  Strings details;
  std::optional<std::uint64_t> count = 0;
  bool is_open = true;  // Both give a NaN on each.
};

std::vector<Fault> faults_in(const ComparisonRule& rule, const ComparisonTally& lane) {
  std::vector<Fault> faults;
  std::map<Miss, std::map<std::size_t, std::uint64_t>> shares;  // Of each kind of miss, by fault.
  for (const auto& [index, one] : lane.kept) {
    const Miss miss = one.difference.miss;
    if (miss == Miss::within) continue;
    auto fault = std::ranges::find_if(faults, [&own = one, miss](const Fault& known) {
      return known.shown[0]->kind == own.kind && known.shown[0]->change == own.change &&
             known.is_open == (miss == Miss::unbounded);
    });
    if (fault == faults.end()) fault = faults.insert(fault, {.is_open = miss == Miss::unbounded});
    fault->shown.push_back(&one);
    append_once(fault->details, one.detail.empty() ? unexplained(rule, miss) : one.detail);
    ++shares[miss][fault - faults.begin()];
  }
  for (const auto& [miss, by_fault] : shares) {
    const std::uint64_t count = lane.totals.count[static_cast<std::size_t>(miss)];
    const bool are_all_kept = std::cmp_equal(
        count,
        std::ranges::count(lane.kept, miss, [](const auto& entry) { return entry.second.difference.miss; }));
    for (const auto& [place, shown] : by_fault) {
      std::optional<std::uint64_t>& own = faults[place].count;
      own = own && (by_fault.size() == 1 || are_all_kept)
                ? std::optional(*own + (are_all_kept ? shown : count))
                : std::nullopt;
    }
  }
  return faults;
}

Cause cause_of(const ComparisonRule& rule, const Fault& fault, const std::string& allowed_by) {
  const Disparity& first = *fault.shown.front();
  Cause cause{.kind = first.kind,
              .count = fault.count,
              .detail = join(fault.details, "; "),
              .remedy = first.remedy,
              .allowed_by = fault.is_open && allowed_by.empty()
                                ? "IEEE 754 does not fix which NaN is returned"
                                : allowed_by,
              .witness = witness_of(rule, first),
              .flags = first.flags};
  const std::uint64_t shown = fault.shown.size();
  if (first.kind != CauseKind::unknown) cause.proof = proof::Prediction{shown, shown, 0};
  if (!first.change.empty()) cause.proof = proof::Intervention{first.change, shown, 0};
  return cause;
}

std::string summary_of(const Result& result, const ComparisonRule& rule, const ComparisonTally& lane) {
  const auto& details = result.as<ComparisonDetails>();
  const bool is_all = result.exhaustive.value_or(false);
  const std::string inputs = count_text(lane.checked) + (is_all ? " inputs" : " sampled inputs");
  const std::string every = (is_all ? "all " : "") + inputs;
  if (details.differing == 0) return fmt::format("The same bits on {}.", every);
  const std::uint64_t nans = lane.totals.count[static_cast<std::size_t>(Miss::unbounded)];
  if (details.differing == nans)
    return fmt::format("The same bits on {}, except for which NaN is returned on {}.", every,
                       with_commas(nans));
  const std::string largest =
      details.worst && !rule.out->is_integer()
          ? fmt::format(" The largest finite difference is {}.", plural(details.max_steps, "ULP"))
          : "";
  if (result.mismatches == nans)
    return fmt::format("Within the bound on {}, though the bits differ on {}.{}", every,
                       with_commas(details.differing), largest);
  return fmt::format("The results differ{} on {} of {}.{}", details.bound.empty() ? "" : " beyond the bound",
                     with_commas(result.mismatches.value_or(0)), inputs, largest);
}

}  // namespace

void judge_comparison(Result& result, const ComparisonRule& rule, const ComparisonTally& lane,
                      const std::string& allowed_by) {
  auto& details = result.edit<ComparisonDetails>();
  details.against_build = lane.other_build;
  if (lane.is_other_modelled) result.evidence = Evidence::modelled;
  for (const auto& [index, one] : lane.kept) {
    if (one.got == one.other) {
      result.exhaustive = false;
      result.verdict = Verdict::inconclusive;
      result.summary = fmt::format(
          "They differed on {}, and agreed when it was run again. One of them keeps state, reads memory that "
          "nothing wrote, or is compiled differently in another loop.",
          inputs_text(values_of(rule, one.operands)));
      return;
    }
    if (one.difference.steps <= details.max_steps) continue;
    details.max_steps = one.difference.steps;
    details.worst = witness_of(rule, one);
  }
  details.differing =
      std::accumulate(std::begin(lane.totals.count), std::end(lane.totals.count), std::uint64_t{0});
  result.checked = lane.checked;
  result.mismatches = details.differing - lane.totals.count[static_cast<std::size_t>(Miss::within)];
  result.verdict = Verdict::pass;
  for (const Fault& fault : faults_in(rule, lane)) {
    const Cause& cause = result.causes.emplace_back(cause_of(rule, fault, allowed_by));
    result.witnesses.push_back(cause.witness.value());
    result.verdict = std::max(result.verdict, cause.allowed_by.empty() ? Verdict::fail : Verdict::allowed);
  }
  result.summary = summary_of(result, rule, lane);
}

}  // namespace lastbit
