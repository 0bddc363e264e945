// The sign of a zero depends on the order of the operands.
//   run: check THIS:f --as maximum.f32
//   status: 1
//   result: edges
//   causes: signed-zero:1
//   witnesses/0/inputs: 0x80000000 | 0x00000000
#include <cstdint>
#include <cstring>

float f(float a, float b) {
  if (a != a) return a;
  if (b != b) return b;
  return b > a ? b : a;  // fault
}
