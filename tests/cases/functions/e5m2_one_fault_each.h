// One fault gets one cause. f16 to e5m2 drops the low byte, and each run changes how the magnitude rounds.
//   run: check THIS:f --as cast.f16.e5m2 -DROUNDED=even
//   causes: none
//   run: check THIS:f --as cast.f16.e5m2 -DROUNDED=sticky_lost
//   kinds: rounding-mode
//   run: check THIS:f --as cast.f16.e5m2 -DROUNDED=subnormal_half_up
//   causes: underflow:4
//   run: check THIS:f --as cast.f16.e5m2 -DROUNDED=stops_early
//   kinds: overflow
unsigned char f(unsigned short h) {
  const unsigned m = h & 0x7fff;
  const unsigned even = (m + 0x7f + (m >> 8 & 1)) >> 8;
  const unsigned sticky_lost = ((m & ~0x3f) + 0x7f + (m >> 8 & 1)) >> 8;
  const unsigned subnormal_half_up = m < 0x400 ? (m + 0x80) >> 8 : even;
  const unsigned stops_early = even > 0x77 ? 0x77 : even;
  return (h >> 8 & 0x80) | (m > 0x7c00 ? 0x7f : ROUNDED);
}
