#include "drift/replay/values.h"

#include <bit>
#include <cmath>
#include <cstring>
#include "drift/recorder/hash_job.h"
#include "semantics/format.h"

namespace lastbit::drift {
namespace {

// The fields of a format's elements, read quickly enough for buffers of millions.
struct Layout {
  unsigned bytes;
  int fraction_bits;

  explicit Layout(const std::string& format) {
    const Format& own = *find_format(format);
    bytes = own.width() / 8;
    fraction_bits = own.fraction_bits;
  }

  [[nodiscard]] std::uint64_t at(std::string_view buffer, std::size_t offset) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &buffer[offset], bytes);
    return bits;
  }
  [[nodiscard]] std::uint64_t sign() const { return std::uint64_t{1} << ((8 * bytes) - 1); }
  [[nodiscard]] std::uint64_t one() const { return std::uint64_t{1} << fraction_bits; }
  [[nodiscard]] std::uint64_t infinity() const { return sign() - one(); }
  [[nodiscard]] int exponent(std::uint64_t bits) const {
    return static_cast<int>((bits & ~sign()) >> fraction_bits);
  }
  // Scaled by a constant.
  [[nodiscard]] long double value(std::uint64_t bits) const {
    const auto significand = static_cast<long double>((bits % one()) + (exponent(bits) == 0 ? 0 : one()));
    return std::ldexp((bits & sign()) != 0 ? -significand : significand, std::max(exponent(bits), 1));
  }
};

// A sum that cancels has lost its own leading digits, so the scale is that of the largest element that
// differs.
bool differ_by_rounding_in(std::string_view one, std::string_view other, const Layout& layout,
                           bool is_strict) {
  long double scale = 0;
  long double spread = 0;
  for (std::size_t at = 0; at + layout.bytes <= one.size(); at += layout.bytes) {
    const std::uint64_t a = layout.at(one, at);
    const std::uint64_t b = layout.at(other, at);
    if (a == b) continue;
    if ((a & ~layout.sign()) >= layout.infinity() || (b & ~layout.sign()) >= layout.infinity()) return false;
    // Small integers look like subnormals.
    if (layout.exponent(a) != 0) scale = std::max(scale, std::abs(layout.value(a)));
    spread = std::max(spread, std::abs(layout.value(a) - layout.value(b)));
  }
  return scale > 0 && spread <= std::ldexp(scale, is_strict ? -(2 * layout.fraction_bits / 3)
                                                            : 1 - (layout.fraction_bits / 2));
}

std::size_t nans_in(std::string_view buffer, const Layout& layout) {
  std::size_t count = 0;
  for (std::size_t at = 0; at + layout.bytes <= buffer.size(); at += layout.bytes)
    count += (layout.at(buffer, at) & ~layout.sign()) > layout.infinity() ? 1 : 0;
  return count;
}

std::uint64_t hash_of_words(std::string_view buffer) {
  std::uint64_t sum = 0;
  for (std::size_t at = 0; at + 4 <= buffer.size(); at += 4) {
    std::uint32_t word = 0;
    std::memcpy(&word, &buffer[at], sizeof word);
    sum += hashing::mixed(word);
  }
  return sum;
}

}  // namespace

bool differ_by_rounding(std::string_view one, std::string_view other, const Strings& formats,
                        bool is_strict) {
  return one == other || std::ranges::any_of(formats, [&](const std::string& format) {
           return differ_by_rounding_in(one, other, Layout(format), is_strict);
         });
}

// The NaN that a GPU makes of any format has ones where an f32 has its exponent.
bool changes_written_bytes(std::string_view zeroed, std::string_view filled, bool only_to_nan) {
  const Layout word("f32");
  const auto is_nan = [&](std::string_view bytes, std::size_t at) {
    return (word.at(bytes, at) & word.infinity()) == word.infinity();
  };
  for (std::size_t at = 0; at < zeroed.size(); ++at) {
    if (zeroed[at] == '\0' || zeroed[at] == filled[at]) continue;
    const std::size_t start = at / 4 * 4;
    if (!only_to_nan || (start + 4 <= zeroed.size() && is_nan(filled, start) && !is_nan(zeroed, start)))
      return true;
  }
  return false;
}

bool hold_same_words(std::string_view one, std::string_view other) {
  return hash_of_words(one) == hash_of_words(other);
}

// Half of a wider number looks like a 16-bit NaN now and then.
bool has_more_nans(std::string_view filled, std::string_view zeroed, const Strings& formats) {
  return std::ranges::any_of(formats, [&](const std::string& format) {
    const Layout layout(format);
    return nans_in(filled, layout) > (2 * nans_in(zeroed, layout)) + (layout.bytes == 2 ? 4 : 0);
  });
}

bool is_free_of_order(const Terms& terms, const std::string& format) {
  const Layout layout(format);
  // All are equal, or only one is not zero, or two are added to zero.
  if (terms.least >= terms.most || terms.sum == terms.most) return true;
  if (terms.start == 0 && terms.sum == ((terms.least + terms.most) & ((2 * layout.sign()) - 1))) return true;
  // Positive multiples of one power of two add exactly, for as long as the sum holds that power.
  if (((terms.any | terms.start) & layout.sign()) != 0 || layout.exponent(terms.least) == 0) return false;
  int last_bit = layout.exponent(terms.least) + std::countr_zero(terms.any | layout.one());
  if (terms.start != 0)
    last_bit =
        std::min(last_bit, layout.exponent(terms.start) + std::countr_zero(terms.start | layout.one()));
  return layout.exponent(terms.result) <= last_bit;
}

}  // namespace lastbit::drift
