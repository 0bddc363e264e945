// How far apart two arrays of floats are, and whether one is the other in a narrower format.
#pragma once

#include <vector>

#include "reports/model/result.h"

namespace lastbit::drift {

double double_of(Value value);

class Magnitudes {
 public:
  explicit Magnitudes(const Format& format);

  // Some elements of each, in any order. The two may be the same memory.
  void add(const char* a, const char* b, std::size_t count);
  // Adds the errors to the result of a comparison that found differences. A pattern that explains all of
  // those replaces its causes.
  void describe(Result& result) const;

 private:
  enum class Way : std::uint8_t { to_even, ties_away, cut };
  // That one side is the other, narrowed.
  struct Narrowing {
    const Format* format;
    Way way;
    bool is_second;
    // Without these, a few round numbers would fit any format.
    bool uses_last_bit = false;
    bool loses_much = false;
  };

  void decode(const char* words, std::size_t count, std::vector<double>& values) const;
  void add_carefully(std::size_t count);
  static bool fits(Narrowing& narrowing, double wide, double narrow);
  [[nodiscard]] std::optional<Cause> narrowing_cause(std::uint64_t differing) const;

  const Format& format_;
  std::vector<double> table_;  // Each value of a format of at most 16 bits.
  std::vector<double> a_;
  std::vector<double> b_;
  std::vector<Narrowing> narrowings_;  // Those that still fit.
  long double squares_ = 0;
  long double squared_errors_ = 0;
  double largest_error_ = 0;
  std::uint64_t finite_pairs_ = 0;
  std::array<std::uint64_t, 2> lone_nans_{};  // Of each side, where the other has none.
  bool differs_without_nan_ = false;
};

}  // namespace lastbit::drift
