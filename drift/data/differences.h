// Sorts the differences between two runs of numbers by what they look like, and says what that suggests.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "reports/model/result.h"

namespace lastbit::drift {

enum class DifferenceKind : std::uint8_t {
  same,
  one_step,
  few_steps,
  gross,
  flushed,  // A subnormal and a zero.
  zero_sign,
  nan_payload,
  lost,        // A NaN or an infinity, and something else.
  small,       // Many steps, but little beside the values around it, as after cancellation or in a checksum.
  last_digit,  // In a log: as little as its printed digits can show.
  other,       // Integers or bytes.
  words,       // In a log: a line with other words, or with no partner.
};
inline constexpr std::size_t difference_kinds = 12;

// The most steps that pass for rounding noise: the last third of the significand.
inline std::uint64_t noise_limit(const Format& format) {
  return std::uint64_t{1} << (format.precision() / 3);
}

// Writes the kind of difference of each pair of encodings, and returns the most steps between two finite
// ones.
std::uint64_t sort_floats(const Format& format, const char* a, const char* b, std::size_t count,
                          DifferenceKind* kinds);

void sort_integers(unsigned bytes, const char* a, const char* b, std::size_t count, DifferenceKind* kinds);
// How many of the kinds are the wanted one. `count` must be under 2^16.
std::size_t count_of_kind(const DifferenceKind* kinds, std::size_t count, DifferenceKind wanted);

struct DifferenceCounts {
  struct Group {
    std::uint64_t count = 0;
    std::uint64_t first = 0;  // An index or a line.
    Witness witness;
  };
  std::uint64_t checked = 0;
  std::optional<std::uint64_t> max_steps;
  std::array<Group, difference_kinds> groups;

  Group& operator[](DifferenceKind kind) { return groups.at(static_cast<std::size_t>(kind)); }
  const Group& operator[](DifferenceKind kind) const { return groups.at(static_cast<std::size_t>(kind)); }
  [[nodiscard]] std::uint64_t differing() const;
};

// What one side of a comparison holds.
struct Content {
  static constexpr std::size_t most_listed = 8;

  std::string digest;  // Of all that was compared. Two ways to write a number have the same one.
  std::uint64_t reals = 0;
  std::uint64_t integers = 0;    // With hashes.
  std::uint64_t bytes = 0;       // Of no known type.
  std::uint64_t incidental = 0;  // Timings, dates and progress, which the counts above leave out.
  Strings first_reals;
  Strings first_integers;

  // These are set only for a log.
  std::uint64_t lines = 0;
  std::string reals_digest;
  std::string integers_digest;
  std::string incidental_digest;
  std::uint64_t checksums = 0;  // Among the integers, with bit patterns.
  std::string checksums_digest;
  bool hides_numbers = false;  // --ignore or --mask does.
  bool hides_reals = false;    // The same, of reals that are not incidental.
  bool hides_incidental = false;

  [[nodiscard]] std::uint64_t numbers() const { return reals + integers + incidental; }
  // No number is left, or what was meant to hide timings has taken every real number too.
  [[nodiscard]] bool lost_its_results() const {
    return bytes == 0 &&
           ((hides_numbers && numbers() == 0) || (hides_incidental && hides_reals && reals == 0));
  }
  // Adds the counts and the first numbers.
  void add(const Content& more);
  [[nodiscard]] Strings first_numbers() const;
};

inline constexpr std::string_view hidden_results_text =
    "--ignore or --mask hides all the numbers that look like results. To hide a time stamp and keep the rest "
    "of its line, use --mask.";

// The outcome of comparing one pair of arrays or logs.
struct Comparison {
  Result result;
  DifferenceCounts tally;
  bool numbers_differ = false;  // Rather than only words, or lines that one log lacks.
  std::array<Content, 2> sides;
  bool is_ambiguous = false;  // Whether some lines differ depends on how they are read.
};

// `noun` is what was counted, and `place` what `first` is: "index" or "line".
Result result_of(const DifferenceCounts& tally, std::string_view noun, std::string_view place);

}  // namespace lastbit::drift
