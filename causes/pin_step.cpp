// Which liberty of the compiler's makes two builds differ: the one without which they agree.
#include <algorithm>

#include "causes/steps.h"
#include "targets/flag_sets.h"

namespace lastbit {

std::vector<Pin> pins_of(CompilerFamily family) {
  using enum CauseKind;
  if (family == CompilerFamily::nvidia) {
    return {{contraction, {no_contraction_flag(family)}},
            {flush_to_zero, {"-ftz=false"}},
            {approximate_division, {"-prec-div=true"}},
            {approximate_function, {"-prec-sqrt=true"}},
            {contraction, {"-Xcompiler=-ffp-contract=off"}}};
  }
  return {{contraction, {no_contraction_flag(family)}},
          {reassociation, {"-fno-associative-math"}},
          {approximate_division, {"-fno-reciprocal-math"}},
          {nan_handling, {"-fno-finite-math-only"}},
          {signed_zero, {"-fsigned-zeros"}},
          {unknown, {"-fno-fast-math", "-fno-unsafe-math-optimizations"}}};
}

void pin_compiler(Search& search) {
  const std::vector<Pin>& pins = search.can.pins;
  if (pins.empty() || !search.left.varies()) return;
  // Rebuilds with the pin's flags. It gives a finding only if some of the difference then goes away.
  const auto effect_of = [&](const Pin& pin) -> std::optional<Finding> {
    Finding finding = search.between(search.left, search.left, pin.kind);
    finding.cause.flags = join_words(pin.flags);
    finding.without = search.steady_but([&](Conditions& c) { append(c.flags, pin.flags); });
    const std::optional<Observation> seen = search.attempt(finding.without, search.left.runs);
    if (!seen) return std::nullopt;
    const Positions still = search.experiment.compare(*seen, *seen);
    std::erase_if(finding.positions, [&](std::size_t at) { return std::ranges::binary_search(still, at); });
    finding.expected = *seen;
    if (!finding.positions.empty()) return finding;
    search.trace.ruled_out.push_back({finding.cause.flags, still.size(), still.size()});
    return std::nullopt;
  };
  std::optional<Finding> found = effect_of(pins.front());
  if (!found && pins.size() > 1) {
    // Last to first, since Clang's -fno-fast-math resets contraction.
    Pin all{CauseKind::unknown};
    for (const Pin& pin : pins) all.flags = joined(pin.flags, all.flags);
    found = effect_of(all);
    std::optional<Finding> alone;
    for (auto pin = pins.begin() + 1; found && !alone && pin != pins.end(); ++pin) alone = effect_of(*pin);
    if (alone) found = alone;
  }
  if (!found) return;
  search.steady = found->without;
  search.left = found->expected;
  search.add(*found, proof::Intervention{found->cause.flags, found->positions.size(), 0},
             "the two builds are compiled differently");
}

}  // namespace lastbit
