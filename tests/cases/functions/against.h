// Ties go another way at every other one of 2 * 32,640 midpoints, and all NaNs get other bits.
//   run: check THIS:ties_away --against THIS:ties_to_even --as cast.f32.bf16
//   checked: 4294967296
//   causes: rounding-mode:32640 nan-handling:16777214
//   witnesses/0/inputs: 0x00008000
//   run: check THIS:ties_away --against THIS:ties_to_even --type f32 --range 1:2
//   causes: rounding-mode:64
// Two NaNs alone are no failure.
//   run: check THIS:other_nan --against THIS:same --type f32 --inputs edges
//   verdict: allowed
//   summary: *except for which NaN*
//   run: check THIS:same --against THIS:packed --range -1e-38:1e-38
//   verdict: pass
//   exhaustive: true
// One input in 2^32.
//   run: check THIS:one_wrong --against THIS:same
//   causes: unknown:1
//   witnesses/0/inputs: 0xc2345678
//   holds: -45.08444:inf | -inf:-45.084446
//   run: check THIS:one_wrong --against THIS:same --max-ulp 1 --range -50:-40
//   verdict: pass
//   differing: 1
//   run: check THIS:fusable --against THIS:unfused --range 1:1.5
//   kinds: contraction
//   causes/0/basis: removed
// Close, but no flag makes them so.
//   run: check THIS:regrouped --against THIS:unfused --range 1:1.5
//   kinds: unknown
//   run: check THIS:third --against THIS:third --flag-set fast-math --range 1:2
//   kinds: approximate-division
//   causes/0/basis: removed
//   run: flags THIS:third --inputs all --range 1:2 --flag-set fast-math
//   status: 0
//   result: 1
//   verdict: allowed
//   checked: 8388609
//   kinds: approximate-division
//   run: check THIS:flushing --against THIS:same --range -1e-30:1e-30
//   causes: flush-to-zero:16777214
//   run: check THIS:flushing --as x --range -1e-38:1e-38
//   causes: flush-to-zero:14272476
//   run: check THIS:quotient --against THIS:by_reciprocal
//   result: random
//   verdict: fail
//   exhaustive: false

inline unsigned short ties_to_even(float x) {
  const unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
inline unsigned short ties_away(float x) { return x != x ? 0x7fff : (__float_as_uint(x) + 0x8000) >> 16; }

inline float same(float x) { return x; }
struct Two {
  float x, y;
};
inline Two packed(Two v) { return v; }
inline float other_nan(float x) { return x != x ? __uint_as_float(0x7fc12345) : x; }
inline float one_wrong(float x) { return __float_as_uint(x) == 0xc2345678 ? __uint_as_float(0xc2345679) : x; }
inline float flushing(float x) {
  return (__float_as_uint(x) & 0x7f800000) == 0 ? __uint_as_float(__float_as_uint(x) & 0x80000000) : x;
}

inline float fusable(float x) { return x * 0.3f + x; }
inline float unfused(float x) {
#ifdef __CUDACC__
  const float product = __fmul_rn(x, 0.3f);
#else
  volatile float product = x * 0.3f;
#endif
  return product + x;
}
inline float regrouped(float x) { return x * 1.3f; }
inline float third(float x) { return x / 3; }

inline double quotient(double a, double b) { return a / b; }
inline double by_reciprocal(double a, double b) { return a * (1 / b); }
