// Truncation is named, and does not hide one stray result. Of each step's inputs, 0x7fff lie above the tie, and
// every other tie rounds up: 2 * (0x7f80 * 0x7fff + 0x7f80 / 2).
//   run: check THIS:f --as cast.f32.bf16 -DSTRAY=0
//   behaviour: cast.f32.bf16.rz;*
//   causes: rounding-mode:2139062400
//   run: check THIS:f --as cast.f32.bf16 -DSTRAY=1
//   causes: rounding-mode:* unknown:1
unsigned short f(unsigned u) {
  const bool is_nan = (u & 0x7fffffff) > 0x7f800000;
  unsigned r = (is_nan ? u | 0x400000 : u + 0x7fff + (u >> 16 & 1)) >> 16;
  if (!is_nan) r = STRAY && u == 0x41000001 ? 7 : u >> 16;
  return r;
}
