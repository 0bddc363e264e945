// Going through f32 is named as rounding twice.
//   run: check THIS:f --as cast.f64.bf16
//   result: boundaries
//   exhaustive: false
//   kinds: double-rounding
//   behaviour: *rounded twice, through f32*
#include <cstring>
unsigned short f(double x) {
  float y = (float)x;
  unsigned u;
  memcpy(&u, &y, 4);
  return (y != y ? u | 0x400000 : u + 0x7fff + (u >> 16 & 1)) >> 16;
}
