// Finds why a computation's bits change, by varying one thing at a time, and confirms each cause by taking it
// away. It knows nothing of what is computed.
#pragma once

#include <array>
#include <vector>

#include "causes/computation.h"
#include "targets/compiler.h"

namespace lastbit {

// The location of a cause that lies in the analysis.
inline constexpr std::string_view in_the_analysis = "analysis";

// What fresh memory is filled with, besides zeros: a NaN, and a finite number for code that drops NaNs.
inline constexpr std::array<std::uint8_t, 2> other_fills{0xff, 0x42};

struct Trace {
  Observation plain;  // Under the conditions as given.
  std::vector<Finding> findings;
  // Conditions that take away all variation from run to run, and what they give. Empty if none were found.
  std::optional<Conditions> steady;
  Observation settled;
  Strings atomics;  // Where floating-point atomics ran.
  // Entries that other orders of the atomics change, though the plain runs did not show it.
  std::optional<std::uint64_t> hidden;
};

// Varies the run, the analysis, the order of atomics, the schedule, fresh memory and the launch shape.
Trace trace_runs(Computation& computation, const Conditions& conditions, unsigned runs);

// Why adding `more` to the flags changes the bits. The computation must be steady under `before`. This builds
// it at most nine ways, unless a flag with no documented effect is at fault.
std::vector<Finding> trace_added_flags(Computation& computation, CompilerFamily family,
                                       const Conditions& before, const Strings& more);

}  // namespace lastbit
