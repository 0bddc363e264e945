// One input on which the bits differ.
#pragma once

#include <string>
#include <vector>

#include "semantics/format.h"
#include "support/text.h"

namespace lastbit {

struct Witness {
  Strings inputs;
  std::string got;
  std::string expected;
  std::string text;  // The same for a person, with hex floats.

  bool operator==(const Witness&) const = default;
};

Witness make_witness(const std::vector<Value>& inputs, Value got, Value expected);
// "0x3f800000 (0x1p+0 = 1), 0x00000000 (+0)"
std::string inputs_text(const std::vector<Value>& inputs);

}  // namespace lastbit
