// Lost subnormals do not hide lost NaNs.
//   run: check THIS:f --as cast.f32.f16
//   status: 1
//   causes: flush-to-zero:184549374 nan-handling:16382
//   witnesses/0/inputs: 0x33000001
#include <cstdint>
#include <cstring>

unsigned short f(float x) {
  std::uint32_t u;
  memcpy(&u, &x, 4);
  const std::uint32_t s = (u >> 16) & 0x8000u, a = u & 0x7fffffffu;
  if (a >= 0x7f800000u) return (unsigned short)(s | 0x7c00u | ((a >> 13) & 0x3ffu));  // fault 1
  if (a >= 0x47800000u) return (unsigned short)(s | 0x7c00u);
  if (a < 0x33000000u) return (unsigned short)s;
  if (a < 0x38800000u) {
    const std::uint32_t units = ((a & 0x7fffffu) | 0x800000u) >> (126u - (a >> 23));
    return (unsigned short)(s | (units >> 13));  // fault 2
  }
  std::uint32_t q = (a - 0x38000000u) >> 13;
  const std::uint32_t r = a & 0x1fffu;
  if (r > 0x1000u || (r == 0x1000u && (q & 1u))) ++q;
  return (unsigned short)(s | q);
}
