// What a conversion computes: the rules that ids name, and the near misses that faulty code follows.
#pragma once

#include <string>
#include <vector>

#include "semantics/format.h"
#include "semantics/reference.h"
#include "semantics/rounding.h"

namespace lastbit {

enum class Flush : std::uint8_t {
  never,
  inputs,             // A subnormal input counts as zero.
  tiny_results,       // Zero wherever the exact value is below the least normal number.
  subnormal_results,  // Zero wherever the rounded value is.
};

struct CastRule {
  const Format* from = &formats::f32;
  const Format* to = &formats::f16;
  Rounding rounding = Rounding::nearest_even;
  Overflow overflow = Overflow::ieee;
  Flush flush = Flush::never;
  const Format* through = nullptr;  // Rounds to nearest-even in this format first.

  bool operator==(const CastRule&) const = default;
};

// A NaN keeps its sign and the top of its payload where both formats have them, and is quieted.
Rounded evaluate(const CastRule& rule, Value input);

// Equal bits, or any NaN where a NaN is expected.
bool acceptable(Value got, Value expected);

// The rule's id, then in words whatever no id can say.
std::string describe(const CastRule& rule);

// The formats, three at most, through which this conversion could be rounded twice. Each has the result's
// range and at least two more bits of precision everywhere in it.
std::vector<const Format*> intermediates(const Format& from, const Format& to);

// Every rule for the same two formats, in order of how many things it changes, so the rule itself is first.
std::vector<CastRule> variations(const CastRule& rule);

}  // namespace lastbit
