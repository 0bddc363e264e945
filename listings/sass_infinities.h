// The infinite constants in a kernel's SASS. A replay with finite numbers in their place tells a mask, which
// the kernel only selects, from an infinity that it computes.
#pragma once

#include <span>

#include "listings/sass_patch.h"
#include "semantics/format.h"

namespace lastbit {

struct SassInfinities {
  std::vector<SassSite> meant;            // The kernel's own, as in `keep ? x : -INFINITY`.
  std::vector<SassSite> logarithm_poles;  // What CUDA's logarithms return for zero.
  // Those that may also be a bit mask, or what a math function returns on overflow.
  std::vector<SassSite> doubtful;
};

// Takes the same text as read_sass, and the code that it was printed from. `result` is the format that the
// kernel stores, in which it may hold constants too.
SassInfinities read_sass_infinities(std::string_view text, const SassPatch& code, const Format& result);

// A large number for each infinity in 32 bits, which hold an f32, the top of an f64, or values of `result`.
// It keeps its sign, and is finite in `result`. Other words are returned as they are.
std::uint32_t made_finite(std::uint32_t word, const Format& result);
void make_finite(SassPatch& code, std::span<const SassSite> sites, const Format& result);

}  // namespace lastbit
