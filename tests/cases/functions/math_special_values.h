// No bound excuses a special value.
//   run: check THIS:loses_sign --as sinh.f16 --max-ulp 4
//   causes: signed-zero:1
//   run: check THIS:loses_nan --as sinh.f16 --max-ulp 4
//   causes: nan-handling:2046
//   run: check THIS:saturates --as sinh.f16 --max-ulp 4
//   causes: overflow:1025
//   run: check THIS:flushes --as sinh.f16 --max-ulp 4
//   causes: flush-to-zero:1020
#include <lastbit/lastbit.h>
#include <math.h>
using namespace lastbit;

f16 loses_sign(f16 a) {
  const float x = cast<float>(a);
  return cast<f16>(x == 0 ? 0 : sinhf(x));
}
f16 loses_nan(f16 a) {
  const float x = cast<float>(a);
  return cast<f16>(x != x ? 1 : sinhf(x));
}
f16 saturates(f16 a) {
  const float x = cast<float>(a);
  return cast<f16>(x >= 32768 ? 65504 : sinhf(x));
}
f16 flushes(f16 a) {
  const float x = cast<float>(a);
  return cast<f16>(x > 0 && x < 0x1p-14f ? 0 : sinhf(x));
}
