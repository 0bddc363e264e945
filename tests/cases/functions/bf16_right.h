// A right function passes on every input.
//   run: check THIS:f --as cast.f32.bf16
//   status: 0
//   mismatches: 0
//   exhaustive: true
unsigned short f(unsigned u) {
  const bool is_nan = (u & 0x7fffffff) > 0x7f800000;
  unsigned r = (is_nan ? u | 0x400000 : u + 0x7fff + (u >> 16 & 1)) >> 16;

  return r;
}
