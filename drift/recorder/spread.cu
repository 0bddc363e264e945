// Measures how far apart the replays of a launch are. With hash.cu, it makes the recorder's one module.
#include "drift/recorder/hash.cu"

namespace lastbit::drift::hashing {

struct Layout {
  unsigned exponent_bits;
  unsigned fraction_bits;
  // Sums that differ only in their order share this many leading bits, even if they have many terms.
  int shared_bits;
};

// In the order of Spread's arrays.
__device__ constexpr Layout layouts[spread_formats] = {  // NOLINT(modernize-avoid-c-arrays)
    {8, 23, 12},
    {11, 52, 30},
    {5, 10, 4},
    {8, 7, 2}};

constexpr int exponent_offset = 2048;  // Makes every exponent positive, so that 0 can mean "none".
constexpr int not_finite = 4 * exponent_offset;

__device__ inline int exponent_of(double value) {
  if (value == 0) return 0;
  return isfinite(value) ? ilogb(value) + exponent_offset : not_finite;
}

__device__ inline double value_of(Layout layout, Word bits) {
  const int top = (1 << layout.exponent_bits) - 1;
  const int exponent = static_cast<int>(bits >> layout.fraction_bits) & top;
  if (exponent == top) return nan("");
  const Word hidden = Word{1} << layout.fraction_bits;
  const double size = ldexp(static_cast<double>((bits & (hidden - 1)) | (exponent == 0 ? 0 : hidden)),
                            max(exponent, 1) - (top / 2) - static_cast<int>(layout.fraction_bits));
  return ((bits >> (layout.exponent_bits + layout.fraction_bits)) & 1U) != 0 ? -size : size;
}

__device__ inline void widen(Spread& spread, unsigned format, Word one, Word other) {
  const Layout layout = layouts[format];
  const unsigned width = 1 + layout.exponent_bits + layout.fraction_bits;
  for (unsigned shift = 0; shift < 64; shift += width) {
    if (((one ^ other) >> shift) << (64 - width) == 0) continue;
    const double a = value_of(layout, one >> shift);
    const double b = value_of(layout, other >> shift);
    spread.gap[format] = max(spread.gap[format], max(exponent_of(a - b), 1));
    if (isfinite(a - b)) spread.size[format] = max(spread.size[format], exponent_of(fmax(fabs(a), fabs(b))));
  }
}

extern "C" __global__ void lastbit_spread(const SpreadJob job) {
  Spread own{};
  const Word threads = Word{gridDim.x} * threads_per_block;
  for (Word i = (Word{blockIdx.x} * threads_per_block) + threadIdx.x; 8 * i < job.first.size; i += threads) {
    const Word one = word_by_bytes(job.first, i);
    const Word other = word_by_bytes(job.latest, i);
    for (unsigned format = 0; format < spread_formats && one != other; ++format)
      widen(own, format, one, other);
  }
  for (unsigned format = 0; format < spread_formats; ++format) {
    if (own.gap[format] == 0) continue;
    atomicMax(&job.spread->gap[format], own.gap[format]);
    atomicMax(&job.spread->size[format], own.size[format]);
  }
}

extern "C" __global__ void lastbit_post_spread(const SpreadJob job) {
  Word notes = note::spread_measured;
  for (unsigned format = 0; format < spread_formats; ++format) {
    const int gap = job.spread->gap[format];
    if (gap != 0 && gap + layouts[format].shared_bits > job.spread->size[format])
      notes |= note::beyond_f32_rounding << format;
  }
  post(job.outbox, job.tag, notes);
}

}  // namespace lastbit::drift::hashing
