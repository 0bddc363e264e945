// Recognises the runs of instructions that stand for one operation, by following values from top to bottom.
#pragma once

#include <cstdint>
#include <vector>
#include "listings/amdgpu/decoder.h"

namespace lastbit::amdgpu {

enum class Role : std::uint8_t {
  itself,
  hidden,          // A step of a correctly rounded division or square root, or of an integer division.
  exact_quotient,  // The reciprocal with which a correctly rounded division begins; hidden too.
  exact_sqrt,      // The estimate with which a correctly rounded square root begins.
  atomic,  // A compare-and-swap, in a loop, of the old value for floating-point arithmetic on that value.
};

struct Idiom {
  Role role = Role::itself;
  const Operation* arithmetic = nullptr;  // Of an atomic.
};

// The idiom that each line belongs to, in the order of the lines.
std::vector<Idiom> find_idioms(const std::vector<Line>& lines);

// Finds the min and max instructions that a signalling NaN can reach.
// One for each line: whether it is a min or max with an operand that, on some path, no arithmetic has
// quieted.
std::vector<bool> meets_signalling(const std::vector<Line>& lines);

}  // namespace lastbit::amdgpu
