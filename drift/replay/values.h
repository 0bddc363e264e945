// What the bytes that replays leave in a buffer say. Their type is not known, only the kernel's formats.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/text.h"

namespace lastbit::drift {

// Whether in one of the formats, the two agree in about the first half of their digits, or if strictly, in
// two thirds.
bool differ_by_rounding(std::string_view one, std::string_view other, const Strings& formats,
                        bool is_strict = false);

// Whether `filled` differs from `zeroed` in a byte that is not zero there; or if `only_to_nan`, is a NaN
// there.
bool changes_written_bytes(std::string_view zeroed, std::string_view filled, bool only_to_nan);

// Whether the 32-bit words of one are those of the other, in any order.
bool hold_same_words(std::string_view one, std::string_view other);

// Whether in one of the formats, `filled` has clearly more NaNs.
bool has_more_nans(std::string_view filled, std::string_view zeroed, const Strings& formats);

// The terms that float atomics add to one element, their bits taken as unsigned integers.
struct Terms {
  std::uint64_t start;   // The element without them.
  std::uint64_t result;  // And with them, as floats.
  std::uint64_t sum;     // It wraps at the element's width.
  std::uint64_t least;
  std::uint64_t most;
  std::uint64_t any;  // The bits that any of them has.
};

// Whether every order of the terms provably gives the same result.
bool is_free_of_order(const Terms& terms, const std::string& format);

}  // namespace lastbit::drift
