// A min that quiets signalling NaNs fails as fmin, and is named minnum.
//   run: check THIS:f --as fmin.f32
//   result: nan-second
//   causes: nan-handling:8388606
//   result: random
//   behaviour: minnum*-0 < +0*
unsigned f(unsigned a, unsigned b) {
  const unsigned x = a & 0x7fffffff, y = b & 0x7fffffff;
  if (x > 0x7f800000 && x < 0x7fc00000) return a | 0x400000;
  if (y > 0x7f800000 && y < 0x7fc00000) return b | 0x400000;
  if (x > 0x7f800000) return b;
  if (y > 0x7f800000) return a;
  return (a >> 31 ? ~a : a | 0x80000000) < (b >> 31 ? ~b : b | 0x80000000) ? a : b;
}
