// Rounding by adding to the bits turns some NaNs into infinity.
//   run: check THIS:f --as cast.f32.bf16
//   status: 1
//   checked: 4294967296
//   causes: nan-handling:131070
//   witnesses/0/inputs: 0x7f800001
//   witnesses/0/got: 0x7f80
//   witnesses/0/expected: 0x7fc0
#include <cstdint>
#include <cstring>

unsigned short f(float x) {
  std::uint32_t u;
  memcpy(&u, &x, 4);
  std::uint32_t hi = u >> 16, lo = u & 0xffffu;
  if ((u & 0x7fffffffu) >= 0x7f800000u) return (unsigned short)hi;  // fault
  if (lo > 0x8000u || (lo == 0x8000u && (hi & 1u))) ++hi;
  return (unsigned short)hi;
}
