#include "probes/functions/function_sweep.h"

#include <algorithm>
#include <cfenv>
#include <cmath>

#include "semantics/cast_rule.h"
#include "targets/cpu/cpu.h"

namespace lastbit {
namespace {

constexpr Seconds patience_for_a_trial{2};

// One input's results in each mode, with the flags that rounding to nearest raised.
struct RoundingTrial {
  RaisedFlags raised;
  Value nearest;
  Value toward_zero;
  Value upward;
  Value downward;
};

RoundingTrial run_trial(const Subject& subject, const FunctionRule& rule, kernels::Operands operands) {
  const auto run_in = [&](int mode, Value& got) {
    return run_in_rounding_mode(mode, [&] { got = {rule.format, results_on(subject, {operands}).front()}; });
  };
  RoundingTrial trial;
  trial.raised = run_in(FE_TONEAREST, trial.nearest);
  run_in(FE_TOWARDZERO, trial.toward_zero);
  run_in(FE_UPWARD, trial.upward);
  run_in(FE_DOWNWARD, trial.downward);
  return trial;
}

// Rounding toward zero makes no infinity, so what an overflow led to goes with it.
bool goes_without_infinity(const RoundingTrial& trial) {
  const auto is_gone = [&](bool (Value::*is)() const) {
    return (trial.nearest.*is)() && !(trial.toward_zero.*is)();
  };
  return trial.raised.overflow &&
         (is_gone(&Value::is_nan) || is_gone(&Value::is_infinite) || is_gone(&Value::is_zero));
}

// If the rounding errors of intermediate values are why it is wrong, turning them another way moves the
// result about as far as it is wrong.
Mechanism rounding_mechanism(const FunctionRule& rule, const Measurement& one, const RoundingTrial& trial) {
  const double got = number_of(trial.nearest);
  const double expected = number_of({rule.format, one.expected});
  // A step function jumps when a rounding goes the other way, with nothing cancelled.
  if (!rule.function->may_be_approximate || !std::isfinite(got) || !std::isfinite(expected))
    return Mechanism::none;
  double moved = 0;
  for (const Value other : {trial.toward_zero, trial.upward, trial.downward})
    moved = std::max(moved, std::abs(number_of(other) - got));
  const double error = std::abs(got - expected);
  if (!std::isfinite(moved) || 4 * moved < error) return Mechanism::none;
  // A larger move than this is no rounding error: another mode has sent it down another path.
  double largest = 1;
  for (const Value operand : values_of(rule, one.operands))
    largest = std::max(largest, std::abs(number_of(operand)));
  const bool is_at_rounding_level = moved <= std::ldexp(largest, 8 - rule.format->precision());
  const bool is_amplified = moved >= 16 * number_of({rule.format, 1});
  if (4 * error < std::abs(expected) || !is_at_rounding_level || !is_amplified)
    return Mechanism::rounding_errors;
  return trial.raised.underflow ? Mechanism::underflow : Mechanism::cancellation;
}

Mechanism mechanism_of(const FunctionRule& rule, const Measurement& one, const RoundingTrial& trial) {
  const bool has_nan_operand = std::ranges::any_of(values_of(rule, one.operands), &Value::is_nan);
  if (!acceptable(trial.nearest, {rule.format, one.got}) || has_nan_operand ||
      Value{rule.format, one.expected}.is_nan())
    return Mechanism::none;
  if (goes_without_infinity(trial)) return Mechanism::overflow;
  if (trial.nearest.is_nan()) return trial.raised.invalid ? Mechanism::invalid : Mechanism::none;
  return rounding_mechanism(rule, one, trial);
}

std::vector<Measurement*> wrong_inputs_in(ErrorTally& tally) {
  std::vector<Measurement*> all;
  for (std::optional<Measurement>& one : tally.judged.first) {
    if (one) all.push_back(&*one);
  }
  for (std::optional<Measurement>& one : tally.judged.largest) {
    if (one) all.push_back(&*one);
  }
  for (auto& [from, one] : tally.judged.worst) all.push_back(&one);
  for (auto& [index, one] : tally.claimed) all.push_back(&one);
  for (Measurement& one : tally.edges) all.push_back(&one);
  std::erase_if(
      all, [](const Measurement* one) { return one->miss < Miss::beyond || one->miss == Miss::zero_sign; });
  return all;
}

// The flags that say what the source is, which any compiler takes.
Strings preprocessor_flags(const Strings& flags) {
  Strings kept;
  bool is_value = false;
  for (const std::string& flag : flags) {
    const bool is_one = flag.starts_with("-D") || flag.starts_with("-U") || flag.starts_with("-I");
    if (std::exchange(is_value, is_one && flag.size() == 2) || is_one) kept.push_back(flag);
  }
  return kept;
}

// Three operands, the result and the right one.
using Attempt = std::array<std::uint64_t, 5>;

// Builds the function for the cpu, unless it is given such a build.
void try_each(const Probe& probe, CompiledSubject compiled, const Strings& flags, unsigned lane,
              const std::vector<Attempt>& attempts, WorkerLink& link) try {
  const std::unique_ptr<Device> host = open_cpu(1);
  if (!compiled.binary)
    compiled = compile_probes(*open_host_compiler(""), {probe}, flags, 1, link.heartbeat).front();
  const TimeoutScope timed(link.heartbeat);
  const std::unique_ptr<Subject> subject = load_subject(*host, compiled);
  subject->lane = lane;
  const auto& rule = std::get<FunctionRule>(probe.specification);
  for (const auto& [a, b, c, got, expected] : attempts) {
    const Mechanism found =
        mechanism_of(rule, {{a, b, c}, got, expected}, run_trial(*subject, rule, {a, b, c}));
    link.send(std::string(1, static_cast<char>(found)));
    ++link.heartbeat.beats;
  }
} catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it does not build for the cpu.
}

}  // namespace

void try_mechanisms(ErrorTally& tally, const Instruments& with, const Probe& probe,
                    const CompiledSubject& compiled, unsigned lane) {
  const std::vector<Measurement*> wrong = wrong_inputs_in(tally);
  if (wrong.empty()) return;
  std::vector<Attempt> attempts;
  attempts.reserve(wrong.size());
  for (const Measurement* one : wrong)
    attempts.push_back({one->operands.a, one->operands.b, one->operands.c, one->got, one->expected});
  std::size_t next = 0;
  run_in_worker(
      {named<try_each>, probe, with.target.is_processor() ? compiled : CompiledSubject(),
       preprocessor_flags(with.options.flags), lane, attempts},
      {patience_for_a_trial,
       [&](std::string_view found) { wrong.at(next++)->mechanism = static_cast<Mechanism>(found.at(0)); },
       [&](const Heartbeat&) { ++with.heartbeat.beats; }});
}

}  // namespace lastbit
