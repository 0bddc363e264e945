// Writes seeded C++ functions whose every result the language or IEEE 754 fixes, so that all targets must
// agree.
#pragma once

#include <cstdint>
#include <string>

namespace lastbit::test {

// Defines U8 to I64, Half, and the helpers that the functions call.
std::string random_function_prelude();

// The body of a function `U64 (U64 a, U64 b, U64 c)`, with integer and floating-point arithmetic of every
// width, conversions, branches, loops and arrays.
std::string random_function_body(std::uint64_t seed);

}  // namespace lastbit::test
