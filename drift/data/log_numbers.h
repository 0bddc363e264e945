// Sorts the differences between the numbers of two logs, each in the format that it was printed from.
#pragma once

#include "drift/data/differences.h"
#include "drift/data/number.h"

namespace lastbit::drift {

class NumberDifferences {
 public:
  // If `format` is null, a pair is of f32 where both could have been printed from one, and otherwise of f64.
  explicit NumberDifferences(const Format* format) : given_(format) {}

  // Two numbers that are not the same. `place` counts from 1 in the line.
  void add(const Number& before, const Number& after, std::uint64_t line, std::size_t place);

  [[nodiscard]] DifferenceCounts tally() const;
  // The format in which the largest difference was counted; null if no two floats differ.
  [[nodiscard]] const Format* format() const { return widest_; }

 private:
  [[nodiscard]] const Format& format_of(const Number& before, const Number& after) const;
  void note_gap(const Format& format, std::uint64_t steps);

  const Format* given_;
  const Format* widest_ = nullptr;
  DifferenceCounts tally_;
  DifferenceCounts::Group f32_noise_in_f64_;
  bool has_f32_noise_ = false;
};

}  // namespace lastbit::drift
