// Changes to a launch's inputs, each of which takes away one way to make a NaN or an infinity.
#pragma once

#include <cstring>

#include "drift/recorder/values.h"
#include "drift/replay/stage.h"
#include "semantics/format.h"

namespace lastbit::drift {

// The elements of one buffer.
struct Floats {
  hashing::Element element;
  std::string bytes;

  [[nodiscard]] std::size_t width() const { return hashing::layout_of(element).bits / 8; }
  [[nodiscard]] std::size_t size() const { return bytes.size() / width(); }
  [[nodiscard]] std::uint64_t bits(std::size_t i) const {
    std::uint64_t own = 0;
    std::memcpy(&own, &bytes[i * width()], width());
    return own;
  }
  [[nodiscard]] double operator[](std::size_t i) const { return hashing::value_of(element, bits(i)); }
};

enum class InputChange : std::uint8_t {
  unchanged,
  without_nans,        // They become ones, as in the next two.
  without_infinities,  // Their signs stay.
  without_zeros,
  without_signs,
  negated,
  at_most_one,
  all_tiny,  // But for zeros.
  all_zero,
  // Zeros, ones and minus ones, where most functions have their poles, move into the open range between them.
  near_ends,
  far_from_ends,
  all_unlike,  // Among up to four buffers too, which `buffer` numbers.
};

Floats changed(Floats floats, InputChange change, std::size_t buffer = 0);

// The same bytes, with a one in each integer of that width that is zero.
std::string without_zero_integers(std::string bytes, std::size_t width);

// These change the numbers among a launch's arguments, and leave its addresses alone.
void make_arguments_finite(Stage& stage, const Format& result);
void make_arguments_small(Stage& stage);

}  // namespace lastbit::drift
