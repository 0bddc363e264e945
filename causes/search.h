// The one search for causes. It changes one thing at a time, and confirms each cause by taking it away. It
// knows nothing of what is computed.
#pragma once

#include "causes/experiment.h"

namespace lastbit {

// The location of a cause that lies in a sparse routine's analysis.
inline constexpr std::string_view in_the_analysis = "analysis";

// One cause of a difference. The experiment's owner adds the witness, which only it can put into words.
struct Finding {
  Cause cause;
  Positions positions;  // Those of the two observations that it changes.
  Observation expected;
  Observation got;
  // The conditions with and without the cause, where the search itself introduced it.
  Conditions with;
  Conditions without;

  [[nodiscard]] std::size_t first() const { return positions.empty() ? 0 : positions.front(); }
};

struct Trace {
  Observation plain;
  std::vector<Finding> findings;
  std::vector<proof::Intervention> ruled_out;  // Changes after which it still varied.
  // Conditions that take away all variation from run to run, and what they give. Empty if none were found.
  std::optional<Conditions> steady;
  Observation settled;
  std::optional<Observation> without_added_flags;  // And otherwise as `settled`.
  Strings atomics;                                 // Where floating-point atomics ran.
  // Positions that other orders of the atomics change, though the plain runs did not show it.
  std::optional<std::uint64_t> hidden;
};

// Why `plain` varies, what else would change it, and why `added_flags` do. It was observed under `flags`
// followed by those.
Trace find_causes(Experiment& experiment, const Observation& plain, const Strings& flags = {},
                  const Strings& added_flags = {});

// Gives the cause the first of the places that could hold it, and says that there are others.
void locate(Cause& cause, const Strings& places);

}  // namespace lastbit
