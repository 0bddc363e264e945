// Three saturating conversions from f32 to e4m3fn that cost about the same to run.
#pragma once

inline unsigned char to_e4m3(unsigned bits, unsigned on_overflow) {
  const unsigned size = bits & 0x7fffffffU;
  const unsigned exponent = size >> 23U;
  const unsigned shift = exponent > 120 ? 20 : (exponent < 116 ? 25 : 141 - exponent);
  const unsigned scaled = exponent > 120 ? size - (120U << 23U) : (size & 0x7fffffU) | 0x800000U;
  const unsigned code = (scaled + (1U << (shift - 1)) - 1 + (scaled >> shift & 1U)) >> shift;
  const unsigned finite = code > 0x7e ? on_overflow : code;
  return static_cast<unsigned char>((bits >> 31U << 7U) | (size > 0x7f800000U ? 0x7f : finite));
}

inline unsigned char clean(unsigned bits) { return to_e4m3(bits, 0x7e); }

// Wrong on the 2.0 billion inputs that overflow.
inline unsigned char unsaturated(unsigned bits) { return to_e4m3(bits, 0x7f); }

// Wrong on every other input, so that no tile is regular: the worst case for the checker.
inline unsigned char noisy(unsigned bits) { return static_cast<unsigned char>(clean(bits) ^ (bits & 1U)); }
