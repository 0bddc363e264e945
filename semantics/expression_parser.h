// Reads a C expression. docs/explain.md gives the grammar, and docs/limits.md the limits.
#pragma once

#include <string_view>

#include "semantics/expression.h"

namespace lastbit {

inline constexpr int deepest_expression = 64;
inline constexpr int most_operations = 256;

// Types follow C: an unsuffixed literal with a point is a double. Throws InputError naming the column.
Expression parse_expression(std::string_view text, const Bindings& variables);

}  // namespace lastbit
