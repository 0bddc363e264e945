// One tie that goes the wrong way is not called a rounding mode.
//   run: check THIS:f --as cast.f32.bf16
//   causes: unknown:1
unsigned short f(unsigned u) {
  const bool is_nan = (u & 0x7fffffff) > 0x7f800000;
  unsigned r = (is_nan ? u | 0x400000 : u + 0x7fff + (u >> 16 & 1)) >> 16;
  if (u == 0x3f808000) ++r;
  return r;
}
