// Names a value by the arguments and loads that it comes from. The name survives register allocation,
// scheduling and fusion, so it tells a reader which product is meant.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "listings/listing.h"

namespace lastbit {

// Empty for a constant.
using Origin = std::set<std::string>;

Origin merged(const std::vector<Origin>& origins);
// The value in memory at an offset from an address.
Origin loaded_from(const Origin& address, long offset);

// Adds one lane's product to the instruction, if it has one. The factors are the first two operands.
void record_operands(Instruction& instruction, const std::vector<Origin>& operands);

// Splits at commas that are outside brackets and braces.
Strings split_operands(std::string_view text);
// The number at the start of the text, held within 2^40 of zero so that sums of such cannot overflow.
long leading_number(const std::string& text, int base = 10);
// The constant term of an address such as "[R2+0x8]" or "[rdi + 4*rax - 16]".
long offset_in(std::string_view address);

}  // namespace lastbit
