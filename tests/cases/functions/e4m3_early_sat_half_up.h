// Early saturation does not hide ties that round away from zero.
//   run: check THIS:f --as cast.f32.e4m3fn.sat
//   status: 1
//   causes: rounding-mode:120 overflow:11534336
//   witnesses/0/inputs: 0x3a800000
#include <cstdint>
#include <cstring>

unsigned char f(float x) {
  std::uint32_t u;
  memcpy(&u, &x, 4);
  const std::uint32_t s = (u >> 24) & 0x80u, a = u & 0x7fffffffu, e = a >> 23;
  if (a > 0x7f800000u) return (unsigned char)(s | 0x7fu);
  if (e >= 135u) return (unsigned char)(s | 0x7eu);  // fault 1: 256..416 are representable
  if (e < 117u) return (unsigned char)s;
  const std::uint32_t drop = e < 121u ? 141u - e : 20u;
  const std::uint32_t w = e < 121u ? (a & 0x7fffffu) | 0x800000u : a - 0x3c000000u;
  return (unsigned char)(s | ((w + (1u << (drop - 1u))) >> drop));  // fault 2
}
