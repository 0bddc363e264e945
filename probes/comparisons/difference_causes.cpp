// Why two functions differ on some inputs: their flags, a liberty of the compiler's, or what they compute.
#include <fmt/core.h>

#include <set>

#include "causes/search.h"
#include "probes/comparisons/comparison.h"
#include "targets/flag_sets.h"

namespace lastbit {
namespace {

using Results = std::vector<kernels::U64>;
using Sides = std::array<const Contender*, 2>;

// Both sides' results on a few inputs, under any flags.
class Rebuilds {
 public:
  Rebuilds(const Sides& sides, const std::vector<Disparity*>& disparities, Heartbeat& heartbeat)
      : sides_(sides), heartbeat_(heartbeat) {
    for (const Disparity* one : disparities) inputs_.push_back(one->operands);
  }

  [[nodiscard]] const Contender& side(unsigned which) const { return *sides_.at(which); }

  // Throws InputError if the compiler rejects the flags.
  const Results& results(unsigned which, const Strings& flags) {
    if (const auto known = known_.find({which, flags}); known != known_.end()) return known->second;
    const Contender& own = side(which);
    const CompiledSubject compiled = compile_together(*own.target.compiler, {own.source}, flags).front();
    const TimeoutScope timed(heartbeat_);
    const std::unique_ptr<Subject> subject = load_subject(*own.target.device, compiled);
    subject->lane = own.subject.lane;
    return known_[{which, flags}] = results_on(*subject, inputs_);
  }

 private:
  Sides sides_;
  Heartbeat& heartbeat_;
  std::vector<kernels::Operands> inputs_;
  std::map<std::pair<unsigned, Strings>, Results> known_;
};

// One side under other flags, or with `which` empty, both under the same further ones.
class RebuildExperiment final : public Experiment {
 public:
  RebuildExperiment(Rebuilds& rebuilds, std::optional<unsigned> which, Positions open)
      : rebuilds_(rebuilds), which_(which), open_(std::move(open)) {}

  [[nodiscard]] Interventions interventions() const override {
    std::vector<Pin> pins = pins_of(family(0));
    if (family(0) != family(1)) pins.resize(1);
    return {.pins = pins, .compiler = family(which_.value_or(0))};
  }
  Observation observe(const Conditions& conditions, unsigned /*runs*/) override {
    if (which_) {
      const Results* own = &rebuilds_.results(*which_, conditions.flags);
      return {.outputs = Pair(own, own)};
    }
    const Strings more = family(0) == family(1) || conditions.flags.empty()
                             ? conditions.flags
                             : Strings{no_contraction_flag(family(1))};
    Observation both{2, 1,
                     Pair(&rebuilds_.results(1, joined(rebuilds_.side(1).flags, more)),
                          &rebuilds_.results(0, joined(rebuilds_.side(0).flags, conditions.flags)))};
    both.distinct = compare(both, both).empty() ? 1 : 2;
    return both;
  }
  [[nodiscard]] Positions compare(const Observation& one, const Observation& other) const override {
    Positions differing = open_;
    std::erase_if(differing, [&](std::size_t i) {
      return one.as<Pair>().first->at(i) == other.as<Pair>().second->at(i);
    });
    return differing;
  }

 private:
  using Pair = std::pair<const Results*, const Results*>;
  [[nodiscard]] CompilerFamily family(unsigned which) const {
    return rebuilds_.side(which).target.compiler->family();
  }

  Rebuilds& rebuilds_;
  std::optional<unsigned> which_;
  Positions open_;
};

class DifferenceCauses {
 public:
  DifferenceCauses(const std::vector<Disparity*>& all, const Sides& sides, Heartbeat& heartbeat)
      : all_(all),
        sides_(sides),
        rebuilds_(sides, all, heartbeat),
        rule_(std::get<ComparisonRule>(sides[0]->source.specification.value())) {}

  // Where the two agree under the flags that they share, the other flags are why they differ.
  void blame_flags() {
    if (sides_[0]->flags == sides_[1]->flags ||
        sides_[0]->target.compiler->family() != sides_[1]->target.compiler->family())
      return;
    Strings shared = sides_[0]->flags;
    std::erase_if(shared, [&](const std::string& flag) { return !contains(sides_[1]->flags, flag); });
    for (const unsigned which : {0, 1}) {
      Strings added = sides_.at(which)->flags;
      std::erase_if(added, [&](const std::string& flag) { return contains(shared, flag); });
      Positions agreeing = open();
      std::erase_if(agreeing, [&](std::size_t i) {
        return rebuilds_.results(0, shared)[i] != rebuilds_.results(1, shared)[i];
      });
      if (added.empty() || agreeing.empty()) continue;
      RebuildExperiment experiment(rebuilds_, which, agreeing);
      take(find_causes(experiment, experiment.observe({joined(shared, added)}, 1), shared, added));
    }
  }

  void blame_liberties() {
    if (open().empty()) return;
    RebuildExperiment experiment(rebuilds_, std::nullopt, open());
    const Trace trace = find_causes(experiment, experiment.observe({}, 1));
    // Another rounding anywhere makes two close results agree now and then.
    if (!trace.findings.empty() &&
        10 * trace.findings.front().positions.size() >= 9 * open_of_kinds(trace.findings.front().positions))
      take(trace);
  }

  // One side must give for a subnormal what the other gives for zero, or zero where the other gives a
  // subnormal.
  void blame_flushing() {
    std::vector<kernels::Operands> flushed;
    const auto zeroed = [&](std::uint64_t bits) {
      return !rule_.in->is_integer() && Value{rule_.in, bits}.is_subnormal() ? bits & rule_.in->sign_bit()
                                                                             : bits;
    };
    flushed.reserve(all_.size());
    for (const Disparity* one : all_)
      flushed.push_back({zeroed(one->operands.a), zeroed(one->operands.b), zeroed(one->operands.c)});
    const std::array at_zero{results_on(sides_[0]->subject, flushed),
                             results_on(sides_[1]->subject, flushed)};
    for (const unsigned which : {0, 1}) {
      Positions subnormal = open();
      std::erase_if(subnormal, [&](std::size_t i) { return all_[i]->difference.miss != Miss::flushed; });
      const bool flushes_all = std::ranges::all_of(subnormal, [&](std::size_t i) {
        const Value own{rule_.out, which == 0 ? all_[i]->got : all_[i]->other};
        const Value other{rule_.out, which == 0 ? all_[i]->other : all_[i]->got};
        const bool has_subnormal_operand =
            std::tuple(flushed[i].a, flushed[i].b, flushed[i].c) !=
            std::tuple(all_[i]->operands.a, all_[i]->operands.b, all_[i]->operands.c);
        return (has_subnormal_operand && own.bits == at_zero.at(1 - which)[i]) ||
               (!rule_.out->is_integer() && own.is_zero() && other.is_subnormal());
      });
      for (const std::size_t i : flushes_all ? subnormal : Positions{})
        predict(
            i, CauseKind::flush_to_zero,
            fmt::format("{} takes subnormal operands or results for zero", sides_.at(which)->source.name));
    }
  }

  // Each side must follow one mode on these inputs, and on others that are spread over the set.
  void blame_rounding(const FunctionInputs& inputs) {
    Positions rounded = open();
    std::erase_if(rounded, [&](std::size_t i) { return all_[i]->difference.steps != 1; });
    if (rounded.empty() || rule_.operands != 1 || rule_.in == raw_format(rule_.in->bytes())) return;
    std::vector<kernels::Operands> tried;
    for (const std::size_t i : rounded) tried.push_back(all_[i]->operands);
    for (std::uint64_t i = 0; i < 1024; ++i)
      tried.push_back(inputs[kernels::random_bits(0, i) % inputs.size()]);
    const std::array got{results_on(sides_[0]->subject, tried), results_on(sides_[1]->subject, tried)};
    for (const Format* to : all_formats()) {
      if (to == rule_.in || to->bytes() != rule_.out->bytes() ||
          (rule_.out != raw_format(to->bytes()) && to != rule_.out))
        continue;
      const RoundingName* own = mode_of(*to, tried, got[0], rounded.size());
      const RoundingName* other = own == nullptr ? nullptr : mode_of(*to, tried, got[1], rounded.size());
      if (other == nullptr || own == other) continue;
      for (const std::size_t i : rounded)
        predict(i, CauseKind::rounding_mode,
                fmt::format("both convert to {}: {} rounds {}, and {} rounds {}", to->name,
                            sides_[0]->source.name, own->words, sides_[1]->source.name, other->words));
      return;
    }
  }

  void read_special_values() {
    for (const std::size_t i : open()) {
      const Disparity& one = *all_[i];
      const bool has_nan_operand = std::ranges::any_of(values_of(rule_, one.operands), &Value::is_nan);
      const auto is_largest = [&](std::uint64_t bits) {
        return Value{rule_.out, bits}.magnitude() == largest(*rule_.out).magnitude();
      };
      if (one.difference.miss == Miss::zero_sign)
        predict(i, CauseKind::signed_zero, "they give zeros of opposite signs");
      if (one.difference.miss == Miss::unbounded)
        predict(i, CauseKind::nan_handling, "both give a NaN, with other bits");
      if (one.difference.miss == Miss::nan && has_nan_operand)
        predict(i, CauseKind::nan_handling, "they treat a NaN operand differently");
      if (one.difference.miss == Miss::overflow && (is_largest(one.got) || is_largest(one.other)))
        predict(i, CauseKind::overflow, "one gives infinity where the other gives the largest finite value");
    }
  }

 private:
  [[nodiscard]] Positions open() const {
    Positions positions;
    for (std::size_t i = 0; i < all_.size(); ++i) {
      if (all_[i]->detail.empty() && all_[i]->difference.miss != Miss::within) positions.push_back(i);
    }
    return positions;
  }

  // How many are open and differ in one of the ways that these do.
  [[nodiscard]] std::size_t open_of_kinds(const Positions& positions) const {
    std::set<Miss> kinds;
    for (const std::size_t i : positions) kinds.insert(all_[i]->difference.miss);
    return std::ranges::count_if(open(),
                                 [&](std::size_t i) { return kinds.contains(all_[i]->difference.miss); });
  }

  void predict(std::size_t i, CauseKind kind, const std::string& detail) {
    all_[i]->kind = kind;
    all_[i]->detail = detail;
  }

  void take(const Trace& trace) {
    for (const Finding& finding : trace.findings) {
      const auto* proof = std::get_if<proof::Intervention>(&finding.cause.proof);
      for (const std::size_t i : proof == nullptr ? Positions{} : finding.positions) {
        predict(i, finding.cause.kind, finding.cause.detail);
        all_[i]->change = proof->change;
        all_[i]->remedy = finding.cause.remedy;
        all_[i]->flags = finding.cause.flags;
      }
    }
  }

  // Of the inputs after the first `needed`, only those with ordinary results count.
  [[nodiscard]] const RoundingName* mode_of(const Format& to, const std::vector<kernels::Operands>& inputs,
                                            const Results& got, std::size_t needed) const {
    const auto* const found = std::ranges::find_if(rounding_names, [&](const RoundingName& mode) {
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Rounded right = evaluate(CastRule{rule_.in, &to, mode.mode}, {rule_.in, inputs[i].a});
        const bool is_ordinary = !right.out_of_range && !right.value.is_nan() && !right.value.is_zero() &&
                                 !right.value.is_subnormal();
        if (right.value.bits != got[i] && (is_ordinary || i < needed)) return false;
      }
      return true;
    });
    return found == rounding_names.end() ? nullptr : found;
  }

  const std::vector<Disparity*>& all_;
  Sides sides_;
  Rebuilds rebuilds_;
  ComparisonRule rule_;
};

}  // namespace

void find_causes_of(const std::vector<Disparity*>& disparities, const std::array<const Contender*, 2>& sides,
                    const FunctionInputs& inputs, Heartbeat& heartbeat) {
  if (disparities.empty()) return;
  DifferenceCauses causes(disparities, sides, heartbeat);
  for (const auto rebuild : {&DifferenceCauses::blame_flags, &DifferenceCauses::blame_liberties}) {
    try {
      (causes.*rebuild)();
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it does not build, so nothing is learned.
    }
  }
  const TimeoutScope timed(heartbeat);
  causes.blame_rounding(inputs);
  causes.blame_flushing();
  causes.read_special_values();
}

}  // namespace lastbit
