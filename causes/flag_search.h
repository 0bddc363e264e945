// Traces the changes that a set of flags makes to the fewest flags that make each. It knows nothing of what
// is being built: only how to build it again with other flags and list what differs.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "reports/model/result.h"
#include "targets/flag_sets.h"

namespace lastbit {

// The positions in an output (inputs of a function, lines of a program), in rising order.
using Positions = std::vector<std::size_t>;

// Where the outputs under two lists of flags differ. Empty if either cannot be built.
using Difference = std::function<std::optional<Positions>(const Strings& before, const Strings& after)>;

struct FlagFinding {
  Strings flags;  // Without any one of these, the first position does not change.
  CauseKind kind = CauseKind::unknown;
  Positions positions;
  bool stays_unfused = false;  // The change was seen with contraction off on both sides, too.
};

// Every changed position is in exactly one finding.
std::vector<FlagFinding> trace_flags(CompilerFamily family, const Strings& flags, const Positions& changed,
                                     const Difference& difference);

// The finding as a cause: its positions differ with its flags, and not without. The caller adds a witness.
Cause cause_of(const FlagFinding& finding);

// Flags that take away a liberty of the compiler's.
struct Pin {
  CauseKind kind;  // `unknown` if it takes several.
  Strings flags;
};

// The pin under which two builds that differ come to agree, if there is one.
std::optional<Pin> find_pin(CompilerFamily family, const std::function<bool(const Strings& flags)>& agree);

}  // namespace lastbit
