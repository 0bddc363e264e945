// A cast that does not saturate is named as the other rule.
//   run: check THIS:f --as cast.f32.e4m3fn.sat
//   status: 1
//   mismatches: 1999634432
//   behaviour: cast.f32.e4m3fn;*
//   witnesses/0/inputs: 0x43e80001
#include <cstdint>
#include <cstring>

unsigned char f(float x) {
  std::uint32_t u;
  memcpy(&u, &x, 4);
  const std::uint32_t s = (u >> 24) & 0x80u, a = u & 0x7fffffffu, e = a >> 23;
  if (a > 0x7f800000u) return (unsigned char)(s | 0x7fu);
  if (e < 117u) return (unsigned char)s;
  const std::uint32_t drop = e < 121u ? 141u - e : 20u;
  const std::uint32_t w = e < 121u ? (a & 0x7fffffu) | 0x800000u : a - 0x3c000000u;
  const std::uint32_t r = w & ((1u << drop) - 1u), tie = 1u << (drop - 1u);
  std::uint32_t q = w >> drop;
  if (r > tie || (r == tie && (q & 1u))) ++q;
  return (unsigned char)(s | (q > 0x7eu ? 0x7fu : q));  // fault
}
