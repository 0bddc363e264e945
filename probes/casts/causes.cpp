// Names the cause of each wrong cell of a cast. A cause is named only where it shows as a pattern: a stray
// wrong result is `unknown` however much it looks like one.
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "probes/casts/casts.h"
#include "probes/kernels/cast_cells.h"

namespace lastbit {
namespace {

using kernels::Outcome;
using kernels::Range;

Range range(const Sample& sample) { return kernels::range_of(sample.cell); }
Outcome outcome(const Sample& sample) { return kernels::outcome_of(sample.cell); }

bool is_tiny(const Sample& sample) { return range(sample) > Range::zero && range(sample) < Range::normal; }
bool is_ordinary(const Sample& sample) {
  return range(sample) >= Range::normal && range(sample) <= Range::last_step;
}
bool is_near_top(const Sample& sample) { return is_ordinary(sample) && range(sample) != Range::normal; }
bool has_subnormal_input(const Sample& sample) { return sample.inputs[0].is_subnormal(); }
bool got_neighbour(const Sample& sample) { return outcome(sample) <= Outcome::up; }
bool got_overflow(const Sample& sample) {
  return outcome(sample) == Outcome::largest || sample.got.is_infinite() || sample.got.is_nan();
}

// A finite input with the source's highest exponent became infinity or NaN, though it fits.
bool is_top_of_source(const Sample& sample) {
  const Format& from = *sample.inputs[0].format;
  return !from.is_integer() && is_ordinary(sample) && (sample.got.is_nan() || sample.got.is_infinite()) &&
         sample.inputs[0].magnitude() >> from.fraction_bits ==
             largest(from).magnitude() >> from.fraction_bits;
}

std::string what_came(const Sample& sample) {
  if (sample.got.is_nan()) return "NaN";
  if (sample.got.is_infinite()) return "infinity";
  if (sample.got.is_zero()) return "zero";
  if (sample.got.format->is_integer() && outcome(sample) != Outcome::other &&
      outcome(sample) != Outcome::opposite_sign) {
    return bits_text(sample.got);
  }
  return sample.got == largest(*sample.got.format, sample.got.is_negative()) ? "the largest finite value"
                                                                             : "other numbers";
}

bool predicts(const CastRule& rule, const Sample& sample) {
  return acceptable(sample.got, evaluate(rule, sample.inputs[0]).value);
}

class Diagnoser {
 public:
  Diagnoser(const CastRule& rule, const Samples& samples) : rule_(rule), samples_(samples) {
    const auto in_normal_range = [](const Sample& s) { return range(s) == Range::normal; };
    const std::uint64_t astray =
        count([&](const Sample& s) { return in_normal_range(s) && !got_neighbour(s); });
    mostly_astray_ = 4 * astray > count(in_normal_range);
    flushes_results_ = flushes(is_tiny);
    flushes_inputs_ = flushes(has_subnormal_input);
    overflows_early_ = is_pattern(
        [](const Sample& s) { return is_near_top(s) && !got_neighbour(s) && got_overflow(s); }, is_near_top);
    const auto at_top = [](const Sample& s) { return range(s) == Range::last_step; };
    stops_short_ = !mostly_astray_ && !rule.to->is_integer() && count(at_top) != 0 &&
                   count([&](const Sample& s) {
                     return at_top(s) && s.got.magnitude() == largest(*rule.to).magnitude();
                   }) == 0 &&
                   count([](const Sample& s) { return is_near_top(s) && !got_neighbour(s); }) != 0;
    if (stops_short_) ceiling_ = std::ranges::find_if(samples, at_top)->got.magnitude();
    loses_top_binade_ = is_pattern(is_top_of_source, is_ordinary);
    const auto rounded = [&](const Sample& s) {
      return got_neighbour(s) && !is_early_overflow(s) && !is_flushed(s);
    };
    rounding_ = best_rounding([&](const Sample& s) { return is_ordinary(s) && rounded(s); });
    // Rounding to nearest, where a directed mode was asked for, sends the least numbers to zero by itself.
    if (rounding_ && count([&](const Sample& s) { return is_flushed(s) && !predicts(*rounding_, s); }) == 0)
      flushes_inputs_ = flushes_results_ = false;
    tiny_rounding_ = best_rounding([&](const Sample& s) { return is_tiny(s) && rounded(s); });
    const auto unexplained = [&](const Sample& s) {
      return !s.right && !is_flushed(s) && !is_early_overflow(s) && !is_zero_sign(s) &&
             !(rounding_ && predicts(*rounding_, s));
    };
    underflows_ = is_pattern([&](const Sample& s) { return is_tiny(s) && unexplained(s); },
                             [](const Sample& s) { return is_tiny(s) && !s.expected.is_zero(); });
    misreads_subnormals_ = is_pattern(
        [&](const Sample& s) { return has_subnormal_input(s) && !got_neighbour(s) && unexplained(s); },
        has_subnormal_input);
    misrounds_ = is_pattern(
        [&](const Sample& s) { return is_ordinary(s) && got_neighbour(s) && unexplained(s); }, is_ordinary);
  }

  [[nodiscard]] Diagnosis of(const Sample& sample) const {
    // Where ordinary inputs go astray too, no special input is singled out.
    if (mostly_astray_) return unknown(sample);
    if (sample.inputs[0].is_nan()) {
      return {CauseKind::nan_handling, "", "NaNs become " + what_came(sample),
              rule_.to->has_infinity()
                  ? "test for NaN before rounding, and set the quiet bit so that it stays a NaN"
                  : "test for NaN first"};
    }
    if (is_zero_sign(sample)) {
      return {CauseKind::signed_zero, "",
              sample.got.is_nan() ? "a negative zero is written, which is this format's NaN"
                                  : "zeros get the wrong sign"};
    }
    if (is_flushed(sample)) {
      return {CauseKind::flush_to_zero, "",
              flushes_results_ && is_tiny(sample) ? "subnormal results are lost: they become zero"
                                                  : "subnormal inputs count as zero"};
    }
    if (is_early_overflow(sample)) {
      const bool saturates = !sample.got.is_nan() && !sample.got.is_infinite();
      return {CauseKind::overflow, "early",
              saturates ? "values that fit saturate early"
                        : "values that fit overflow early, to " + what_came(sample),
              "raise the threshold: the largest finite " +
                  std::string(is_top_of_source(sample) ? rule_.from->name : rule_.to->name) + " is " +
                  full_text(largest(is_top_of_source(sample) ? *rule_.from : *rule_.to))};
    }
    if (rounding_ && left_open(rule_, sample).empty() && predicts(*rounding_, sample))
      return misrounded(*rounding_, sample);
    // The first step past the largest value is a matter of rounding too.
    if (misrounds_ && (got_neighbour(sample) ||
                       (range(sample) == Range::brink &&
                        count([](const Sample& s) { return range(s) == Range::beyond && !s.right; }) == 0))) {
      return {CauseKind::rounding_mode, "irregular",
              fmt::format("{} round the wrong way, and no single rounding mode explains it",
                          kernels::is_tie(sample.cell) ? "ties" : "values")};
    }
    if (range(sample) >= Range::brink) return overflowed(sample);
    if (is_tiny(sample) && (underflows_ || (tiny_rounding_ && predicts(*tiny_rounding_, sample))))
      return underflowed(sample);
    if (has_subnormal_input(sample) && misreads_subnormals_)
      return {CauseKind::underflow, "", "subnormal inputs give wrong results"};
    return unknown(sample);
  }

 private:
  template <class Predicate>
  [[nodiscard]] std::uint64_t count(Predicate predicate) const {
    return inputs_where(samples_, predicate);
  }

  // More than a few inputs, or a fair share of a small zone, in a subject that is not wrong all over.
  template <class Fault, class Zone>
  [[nodiscard]] bool is_pattern(Fault fault, Zone zone) const {
    const std::uint64_t faults = count(fault);
    return !mostly_astray_ && (faults >= 8 || (faults >= 2 && 16 * faults >= count(zone)));
  }

  template <class Zone>
  [[nodiscard]] bool flushes(Zone zone) const {
    const auto at_stake = [&](const Sample& s) { return zone(s) && !s.expected.is_zero(); };
    const std::uint64_t lost = count([&](const Sample& s) { return at_stake(s) && s.got.is_zero(); });
    const std::uint64_t kept = count([&](const Sample& s) {
      return at_stake(s) && !s.got.is_zero() && range(s) != Range::last_subnormal;
    });
    // Truncation loses the values below the least subnormal too, but only those.
    const bool beyond_truncation =
        count([&](const Sample& s) { return at_stake(s) && s.got.is_zero() && !got_neighbour(s); }) != 0 ||
        count([&](const Sample& s) { return is_tiny(s) && !zone(s) && outcome(s) == Outcome::up; }) != 0 ||
        (rule_.to->is_integer() && count([](const Sample& s) { return outcome(s) == Outcome::up; }) != 0);
    return !mostly_astray_ && beyond_truncation && lost > 16 * kept;
  }

  // The other rounding that explains at least half of the zone's wrong results, and the most.
  template <class Zone>
  [[nodiscard]] std::optional<CastRule> best_rounding(Zone zone) const {
    const std::uint64_t wrong = count([&](const Sample& s) { return zone(s) && !s.right; });
    if (wrong < 2 || mostly_astray_) return std::nullopt;
    std::optional<CastRule> best;
    std::uint64_t fewest = (wrong / 2) + 1;
    for (const CastRule& other : variations(rule_)) {
      if (other.overflow != rule_.overflow || other.flush != Flush::never) continue;
      const std::uint64_t missed = count([&](const Sample& s) { return zone(s) && !predicts(other, s); });
      if (missed < fewest) best = other;
      fewest = std::min(fewest, missed);
      if (fewest == 0) break;
    }
    return best;
  }

  [[nodiscard]] static bool is_zero_sign(const Sample& sample) {
    const Format& format = *sample.got.format;
    return sample.expected.is_zero() && !format.is_integer() && (sample.got.bits & ~format.sign_bit()) == 0;
  }

  [[nodiscard]] bool is_flushed(const Sample& sample) const {
    return sample.got.is_zero() &&
           ((flushes_results_ && is_tiny(sample)) || (flushes_inputs_ && has_subnormal_input(sample)));
  }

  [[nodiscard]] bool is_early_overflow(const Sample& sample) const {
    if (!is_ordinary(sample)) return false;
    if (stops_short_ && (is_near_top(sample) ? outcome(sample) != Outcome::opposite_sign
                                             : sample.got.magnitude() == ceiling_))
      return true;
    if (loses_top_binade_ && is_top_of_source(sample)) return true;
    const bool rounded_up_to_largest = range(sample) == Range::last_step && outcome(sample) == Outcome::up;
    return overflows_early_ && (rounded_up_to_largest || (!got_neighbour(sample) && got_overflow(sample)));
  }

  [[nodiscard]] Diagnosis misrounded(const CastRule& other, const Sample& sample) const {
    CastRule once = other;
    once.through = nullptr;
    if (other.through != nullptr && !predicts(once, sample)) {
      return {CauseKind::double_rounding, "",
              fmt::format("the value is rounded twice, first to {}", other.through->name),
              "round once, or round the first step to odd"};
    }
    return {CauseKind::rounding_mode, "", fmt::format("it rounds {}", name_of(other.rounding).words),
            fmt::format("round {}", name_of(rule_.rounding).words)};
  }

  [[nodiscard]] Diagnosis overflowed(const Sample& sample) const {
    const char* what = range(sample) == Range::infinite ? "infinity becomes " : "values out of range become ";
    if (range(sample) == Range::brink &&
        count([](const Sample& s) { return range(s) == Range::beyond && !s.right; }) == 0)
      what = "values less than one ULP past the largest finite one become ";
    return {CauseKind::overflow, "", what + what_came(sample),
            rule_.overflow == Overflow::saturate ? "clamp to the largest finite value" : ""};
  }

  [[nodiscard]] Diagnosis underflowed(const Sample& sample) const {
    if (tiny_rounding_ && predicts(*tiny_rounding_, sample)) {
      Diagnosis diagnosis = misrounded(*tiny_rounding_, sample);
      if (diagnosis.kind == CauseKind::rounding_mode) diagnosis.kind = CauseKind::underflow;
      diagnosis.phrase += " in the subnormal range";
      return diagnosis;
    }
    return {CauseKind::underflow, "",
            sample.got.is_zero() ? "some subnormal results become zero" : "subnormal results are wrong"};
  }

  [[nodiscard]] Diagnosis unknown(const Sample& sample) const {
    std::string zone = "in the normal range";
    if (range(sample) == Range::zero) zone = "for zero";
    if (is_tiny(sample)) zone = "below the normal range";
    if (range(sample) >= Range::brink) zone = "out of range";
    std::string what = "neither neighbour";
    if (got_neighbour(sample)) what = "the wrong neighbour";
    if (outcome(sample) == Outcome::opposite_sign) what = "of the wrong sign";
    if (mostly_astray_ && outcome(sample) != Outcome::opposite_sign) {
      return {CauseKind::unknown, "all over",
              "results are far from the right ones; check that --as names the right formats"};
    }
    const std::string phrase =
        fmt::format("results {} are {}; no rounding mode, flush or overflow policy gives them", zone, what);
    return {CauseKind::unknown, phrase, phrase};
  }

  const CastRule& rule_;
  const Samples& samples_;
  bool mostly_astray_ = false;
  bool flushes_results_ = false;
  bool flushes_inputs_ = false;
  bool overflows_early_ = false;
  bool stops_short_ = false;   // The largest value is never reached.
  std::uint64_t ceiling_ = 0;  // Where it stops instead.
  bool loses_top_binade_ = false;
  bool misreads_subnormals_ = false;
  bool underflows_ = false;
  bool misrounds_ = false;
  std::optional<CastRule> rounding_;
  std::optional<CastRule> tiny_rounding_;
};

}  // namespace

std::vector<Diagnosis> diagnose(const CastRule& rule, const Samples& samples) {
  const Samples clean = with_unused_bits_clear(rule, samples);
  const Diagnoser diagnoser(rule, clean);
  const std::string bits = unused_bits_text(*rule.to);
  const Diagnosis unclean{rule.to->padding != 0 ? CauseKind::excess_precision : CauseKind::unknown, "unclean",
                          fmt::format("the {} bits of the {} are right, and {} are not cleared",
                                      rule.to->significant_bits(), rule.to->name, bits),
                          fmt::format("clear {}, unless all that reads the result ignores them", bits)};
  std::vector<Diagnosis> diagnoses;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (samples[i].right) {
      diagnoses.emplace_back();
    } else {
      diagnoses.push_back(clean[i].right ? unclean : diagnoser.of(clean[i]));
    }
  }
  return diagnoses;
}

std::string left_open(const CastRule& rule, const Sample& sample) {
  const bool is_nan = sample.inputs[0].is_nan();
  const bool truncates = rule.rounding == Rounding::toward_zero || rule.rounding == Rounding::downward;
  if (!rule.to->has_zero() && truncates && range(sample) == Range::beyond &&
      sample.got == largest(*rule.to)) {
    return "NVIDIA's manual gives NaN here, but IEEE 754 stops at the largest value when rounding toward "
           "zero";
  }
  if (!rule.to->is_integer()) {
    return is_nan && !rule.to->has_nan() ? "OCP's MX specification leaves the conversion of a NaN open" : "";
  }
  if (is_nan || (sample.out_of_range && rule.overflow != Overflow::saturate)) {
    return "C++ leaves an out-of-range conversion to an integer undefined";
  }
  return "";
}

}  // namespace lastbit
