#include "drift/replay/input_changes.h"

#include <bit>
#include <cmath>

#include "drift/recording/values.h"
#include "listings/sass_infinities.h"

namespace lastbit::drift {

Floats changed(Floats floats, InputChange change, std::size_t buffer) {
  const Format& format = format_of(floats.element);
  const std::uint64_t one = lastbit::one(format).bits;
  // The bits of that power of two, or of the least normal number if the power is below that.
  const auto two_to = [&](int exponent) {
    return static_cast<std::uint64_t>(std::max(format.bias + exponent, 1)) << format.fraction_bits;
  };
  const auto new_bits = [&](std::size_t i) -> std::uint64_t {
    const std::uint64_t bits = floats.bits(i);
    const std::uint64_t sign = bits & format.sign_bit();
    switch (change) {
      case InputChange::unchanged: break;
      case InputChange::without_nans: return std::isnan(floats[i]) ? one : bits;
      case InputChange::without_infinities: return std::isinf(floats[i]) ? one | sign : bits;
      case InputChange::without_zeros: return floats[i] == 0 ? one : bits;
      case InputChange::without_signs: return bits - sign;
      case InputChange::negated: return bits ^ format.sign_bit();
      case InputChange::at_most_one: return std::abs(floats[i]) > 1 ? one | sign : bits;
      case InputChange::all_tiny: return floats[i] == 0 ? bits : two_to(-12) | sign;
      case InputChange::all_zero: return 0;
      case InputChange::near_ends:
        return bits == sign ? sign | two_to(-24) : bits - (bits == (sign | one) ? 1 : 0);
      case InputChange::far_from_ends:
        if (bits == sign) return sign | two_to(-3);
        return bits == (sign | one) ? bits - (std::uint64_t{1} << (format.fraction_bits - 2)) : bits;  // 7/8
      case InputChange::all_unlike:
        return sign | (one + (buffer % 4 << format.fraction_bits)) |
               (hashing::mixed((4 * i) + (buffer % 4)) >> (64 - format.fraction_bits));
    }
    return bits;
  };
  for (std::size_t i = 0; change != InputChange::unchanged && i < floats.size(); ++i) {
    const std::uint64_t bits = new_bits(i);
    std::memcpy(&floats.bytes[i * floats.width()], &bits, floats.width());
  }
  return floats;
}

std::string without_zero_integers(std::string bytes, std::size_t width) {
  for (std::size_t at = 0; at + width <= bytes.size(); at += width) {
    if (std::string_view(bytes).substr(at, width).find_first_not_of('\0') == std::string::npos) bytes[at] = 1;
  }
  return bytes;
}

void make_arguments_finite(Stage& stage, const Format& result) {
  stage.change_arguments([&](std::uint32_t word, std::size_t /*parameter_size*/) {
    if (const std::uint32_t own = made_finite(word, result); own != word || result.width() != 16) return own;
    // In a structure, each half may be a number of its own.
    return (made_finite(word >> 16U, result) << 16U) | made_finite(word & 0xffffU, result);
  });
}

void make_arguments_small(Stage& stage) {
  // Larger structures hold the multipliers that divide indices, which look like large floats. As an integer,
  // an f32 above 256 is over a billion. It may also be the top of an f64 above 2^57.
  stage.change_arguments([](std::uint32_t word, std::size_t parameter_size) {
    const auto value = std::bit_cast<float>(word);
    const bool is_large = parameter_size <= 16 && std::isfinite(value) && std::abs(value) > 256;
    return is_large ? std::bit_cast<std::uint32_t>(std::copysign(1.0F, value)) : word;
  });
}

}  // namespace lastbit::drift
