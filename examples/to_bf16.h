// A float to bfloat16 conversion with a common fault, for trying `lastbit check`.
#pragma once

#include <cstdint>
#include <cstring>

inline std::uint16_t to_bf16(float x) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &x, sizeof bits);
  // Rounds to nearest, ties to even, but rounds NaNs too.
  return static_cast<std::uint16_t>((bits + 0x7fffU + (bits >> 16U & 1U)) >> 16U);
}
