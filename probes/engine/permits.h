// Legal is not wrong: the situations in which a language, a vendor or a flag lets a built-in subject differ.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reports/model/result.h"
#include "support/sendable.h"
#include "support/text.h"

namespace lastbit {

enum class Situation : std::uint8_t {
  nan,         // An operand is a NaN.
  signalling,  // An operand is a signalling NaN.
  infinite,    // An operand or the right answer is infinite.
  zero_sign,   // Only the sign of a zero is at stake.
  subnormal,   // An operand or the right answer is subnormal.
  double_rounding,
  approximate_division,
  approximate_root,
  approximate_function,
};

struct Permit {
  Situation situation;
  std::string reason;
  std::string flag;  // That grants it, if a flag does.
};
LASTBIT_SENDABLE(Permit, situation, reason, flag)

// What the flags permit, as their compilers' manuals have it. A later flag can undo an earlier one.
std::vector<Permit> permits_of(const Strings& flags);

// Names the flag of the result's build that flushes subnormals, if one does. Otherwise it is `in_source`.
std::string flush_remedy(const Result& result, const std::string& in_source);

}  // namespace lastbit
