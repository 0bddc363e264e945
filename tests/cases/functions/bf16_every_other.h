// Results that differ from each input to the next are all counted.
//   run: check THIS:f --as cast.f32.bf16
//   mismatches: 2147483648
unsigned short f(unsigned u) {
  const bool is_nan = (u & 0x7fffffff) > 0x7f800000;
  unsigned r = (is_nan ? u | 0x400000 : u + 0x7fff + (u >> 16 & 1)) >> 16;
  if (u & 1) r = is_nan ? 5 : r ^ 0x8000;
  return r;
}
