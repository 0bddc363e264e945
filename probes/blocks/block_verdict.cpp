// Names a quantizer's faults. MPFR confirms the witness of each.
#include "probes/blocks/block_sweep.h"
#include "probes/engine/host_digest.h"

namespace lastbit {
namespace {

using kernels::BlockFault;

struct Naming {
  CauseKind kind;
  std::string detail;
  std::string remedy;
};

// In the order of ScaleWay, past the rules of MX.
Naming of_scale_way(kernels::ScaleWay way, const RowRule& rule) {
  const auto index = static_cast<unsigned>(way);
  if (index < scale_rule_names.size()) {
    RowRule followed = rule;
    followed.scale_rule = index;
    return {CauseKind::rounding_mode,
            fmt::format("its scale follows the rule {}, not {}", scale_rule_names.at(index),
                        scale_rule_names.at(rule.scale_rule)),
            fmt::format("if that is meant, check it as {}", followed.id())};
  }
  if (way == kernels::ScaleWay::without_emax)
    return {CauseKind::underflow,
            "the scale omits emax, the element's largest exponent, so the codes use only the bottom of their "
            "range",
            fmt::format("subtract {} from the exponent of the block's maximum", rule.out->emax())};
  if (way == kernels::ScaleWay::reciprocal)
    return {CauseKind::approximate_division,
            "the scale is the maximum times a rounded reciprocal, instead of a quotient",
            "divide by the largest element; PyTorch on a GPU does so only if that is a tensor"};
  return {CauseKind::rounding_mode, "the scale is rounded up to a power of two", ""};
}

Naming of_code_way(kernels::CodeWay way) {
  constexpr const char* to_even = "round to nearest, ties to even";
  switch (way) {
    case kernels::CodeWay::ties_away:
      return {CauseKind::rounding_mode, "ties are rounded away from zero", to_even};
    case kernels::CodeWay::ties_inward:
      return {CauseKind::rounding_mode, "ties are rounded toward zero", to_even};
    case kernels::CodeWay::truncation:
      return {CauseKind::rounding_mode, "elements are rounded toward zero", to_even};
    default:
      return {CauseKind::approximate_division,
              "elements are multiplied by a rounded reciprocal of the scale, instead of divided by it",
              "divide"};
  }
}

Naming naming_of(BlockFault fault, const kernels::BlockProblem& problem, const RowRule& rule) {
  switch (fault) {
    case BlockFault::scale_way: return of_scale_way(problem.scale_way, rule);
    case BlockFault::scale_log:
      return {
          CauseKind::approximate_function,
          "the scale is off by one where the maximum is within a few ULPs of a step, as after a rounded log2",
          "take the exponent from the maximum's bits"};
    case BlockFault::scale_tiny:
      return {CauseKind::underflow, "a tiny block gets a wrong scale, or NaN for its codes",
              "clamp the scale at its least value"};
    case BlockFault::scale_other:
      return {CauseKind::unknown,
              "the scale follows no known rule; it may miss the maximum in some positions", ""};
    case BlockFault::zero_block:
      return {CauseKind::invalid_operation, "a block of zeros does not come out as zeros",
              "test for a maximum of zero before a logarithm or a division"};
    case BlockFault::special_lost:
      return {CauseKind::nan_handling,
              "a NaN or an infinity in a block is dropped, and the block comes out finite",
              "find the maximum among the elements' bits, since fmax drops a NaN, and give such a block a "
              "NaN scale"};
    case BlockFault::code_way: return of_code_way(problem.code_way);
    case BlockFault::flushed_scale:
      return {CauseKind::flush_to_zero,
              "codes are wrong under a scale below 2^-126, which is subnormal in f32, as if it were flushed "
              "or clamped",
              "multiply by the inverse of that scale, which is a normal number"};
    case BlockFault::flushed_input:
      return {CauseKind::flush_to_zero, "subnormal inputs are taken for zero", ""};
    case BlockFault::flushed_code:
      return {CauseKind::flush_to_zero, "elements that should get a subnormal code get zero", ""};
    case BlockFault::not_saturated:
      return {CauseKind::overflow, "an element beyond the largest code does not saturate",
              "clamp before the cast"};
    case BlockFault::code_other: break;
  }
  return {
      CauseKind::unknown,
      fmt::format("codes are wrong for the block's own scale{}",
                  rule.out->width() == 4 && !rule.is_packed ? "; if two share a byte, give --packed" : ""),
      ""};
}

// Nothing if MPFR finds the result right.
std::optional<Witness> witness_in(const SeenBlock& block, BlockFault fault, const RowRule& rule) {
  const auto magnitude = [](const Value& value) { return value.magnitude(); };
  const Value most = std::ranges::max(block.elements, {}, magnitude);
  const std::size_t place = block.places.at(static_cast<unsigned>(fault));
  const bool has_number = !block.scale.is_nan() && !block.scale.is_zero();
  const bool is_of_scale = fault == BlockFault::special_lost ||
                           (fault == BlockFault::zero_block
                                ? block.scale.is_nan()
                                : fault < BlockFault::zero_block && block.scale != right_scale(rule, most));
  if (is_of_scale) {
    const Value right =
        fault == BlockFault::special_lost ? quiet_nan(*block.scale.format) : right_scale(rule, most);
    Witness witness = make_witness({most}, block.scale, right);
    witness.text = fmt::format("a block whose maximum is {}, at place {}, got the scale {}, expected {}",
                               full_text(most), place, full_text(block.scale), full_text(right));
    return witness;
  }
  const Value got = block.codes.at(place);
  const Value right = has_number ? right_code(rule, block.elements[place], block.scale) : zero(*rule.out);
  if (got == right) return std::nullopt;
  Witness witness =
      make_witness({most, block.elements[place]}, {got.format, got.bits & got.format->mask()}, right);
  witness.got = bits_text(got);
  witness.text = fmt::format("{}, at place {} of a block with the scale {}, got the code {}, expected {}",
                             full_text(block.elements[place]), place, full_text(block.scale),
                             got.bits > got.format->mask() ? witness.got : full_text(got), full_text(right));
  return witness;
}

std::string rule_followed(const kernels::BlockProblem& problem, const RowRule& rule) {
  constexpr std::array others{"floor, without emax", "the maximum over the largest element",
                              "the maximum times a reciprocal", "the next power of two"};
  const auto index = static_cast<unsigned>(problem.scale_way);
  if (index >= scale_rule_names.size())
    return fmt::format("its scale is {}", others.at(index - scale_rule_names.size()));
  return fmt::format("quantize.{}.{}.{}", rule.in->name, rule.block().name, scale_rule_names.at(index));
}

std::string policy_of(const RowRule& rule) {
  const std::string always =
      "Where no specification decides, it takes either zero, and any scale for a block of zeros";
  if (rule.block().is_mx()) return always + ".";
  return fmt::format("{}; a quotient that is first rounded to f32; and a floor of up to {} under the scale.",
                     always, rule.block().scale == &formats::f32 ? "1e-4/448" : "2^-6");
}

// Results that follow no rule fit some of the narrower faults by chance, which then say nothing.
kernels::BlockTotals without_chance_fits(kernels::BlockTotals totals) {
  using enum BlockFault;
  const auto count = [&](BlockFault fault) -> auto& { return totals.count[static_cast<unsigned>(fault)]; };
  if (count(scale_other) != 0) count(scale_other) += std::exchange(count(scale_log), 0);
  if (count(code_other) != 0) {
    for (const BlockFault fault : {flushed_scale, flushed_input, flushed_code, not_saturated})
      count(fault) = 0;
  }
  // A subnormal input often has a subnormal code.
  if (count(flushed_code) != 0) count(flushed_input) = 0;
  return totals;
}

}  // namespace

void check_quantizer(Result& result, const RowRule& rule, BlockSweep& sweep, Heartbeat& heartbeat) {
  const kernels::BlockTotals totals = without_chance_fits(sweep.run(heartbeat));
  const TimeoutScope timed(heartbeat);
  const bool is_all = result.inputs == "all";
  result.checked = sweep.size();
  result.exhaustive = is_all && rule.in->bytes() == 2;
  result.mismatches = totals.wrong;
  result.digest = digest_text(totals.digest);
  result.verdict = totals.wrong == 0 ? Verdict::pass : Verdict::fail;
  if (totals.count[static_cast<unsigned>(BlockFault::scale_other)] == 0)
    result.behaviour = rule_followed(sweep.problem(), rule);
  for (unsigned k = 0; k < kernels::block_fault_count; ++k) {
    if (totals.count[k] == 0) continue;
    const auto fault = static_cast<BlockFault>(k);
    const SeenBlock block = sweep.block_at(~totals.least_inverted[k]);
    const std::optional<Witness> witness =
        (block.faults & flag_of(fault)) != 0 ? witness_in(block, fault, rule) : std::nullopt;
    if (!witness) {
      result = {.id = result.id,
                .subject = result.subject,
                .target = result.target,
                .inputs = result.inputs,
                .evidence = result.evidence,
                .summary =
                    "A block that was wrong among others is right alone, so the function keeps state, or "
                    "depends on other blocks."};
      return;
    }
    const Naming naming = naming_of(fault, sweep.problem(), rule);
    result.causes.push_back({.kind = naming.kind,
                             .count = totals.count[k],
                             .detail = naming.detail,
                             .remedy = naming.remedy,
                             .witness = witness});
    if (naming.kind != CauseKind::unknown)
      result.causes.back().proof = proof::Prediction{totals.count[k], totals.count[k], 0};
    result.witnesses.push_back(*witness);
  }
  const char* covered = rule.in->bytes() == 2
                            ? ", which hold every pair of a maximum and an element"
                            : ", which hold every maximum, with elements at the rounding boundaries";
  const std::string blocks = fmt::format("{} {}blocks{}", with_commas(sweep.size()), is_all ? "" : "sampled ",
                                         is_all ? covered : "");
  result.summary = fmt::format(
      "{} {}. {}", totals.wrong == 0 ? "Right on" : fmt::format("Wrong on {} of", with_commas(totals.wrong)),
      blocks, policy_of(rule));
  if (result.inputs == "edges")
    result.warnings.emplace_back("--inputs all tries every maximum, which takes minutes on a CPU.");
}

}  // namespace lastbit
