// The inputs of sums and dot products, and a subject's results on them.
#pragma once

#include "semantics/sum_model.h"
#include "subjects/rows/row_subject.h"

namespace lastbit::sums {

// Between a format's bits and doubles, without MPFR. It rounds nothing.
class Codec {
 public:
  explicit Codec(const Format& own);

  [[nodiscard]] double value(std::uint64_t bits) const;
  // The fraction has 64 bits. Beyond the format's range, it gives the nearest end.
  [[nodiscard]] std::uint64_t bits(int exponent, std::uint64_t fraction = 0, bool is_negative = false) const;

  const Format& format;

 private:
  std::vector<double> table_;
  std::uint64_t largest_;
};

// Each row starts as zeros.
class TermRows {
 public:
  TermRows(const RowRule& rule, std::size_t count);

  [[nodiscard]] std::size_t size() const { return a_.size() / stride_; }
  [[nodiscard]] RowOperands operands() const { return {a_, b_, stride_}; }
  void set(std::size_t row, std::size_t term, std::uint64_t a, std::uint64_t b) {
    kernels::store(&a_[row * stride_], bytes_, term, a);
    if (!b_.empty()) kernels::store(&b_[row * stride_], bytes_, term, b);
  }
  [[nodiscard]] std::uint64_t at(std::size_t row, std::size_t term, bool is_second = false) const {
    return kernels::load(&(is_second ? b_ : a_)[row * stride_], bytes_, term);
  }

 private:
  std::uint32_t bytes_;
  std::uint32_t stride_;
  std::string a_;
  std::string b_;
};

// One row as numbers, with what the subject gave.
struct Trial {
  std::vector<double> a;
  std::vector<double> b;
  double got = 0;
};

inline bool are_same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

// A subject, and all that is needed to ask it.
class Bench {
 public:
  Bench(const RowRule& own, SumSubject& subject, unsigned thread_count, Heartbeat& heartbeat)
      : rule(own), threads(thread_count), subject_(subject), heartbeat_(heartbeat) {}

  // The bits of each result.
  [[nodiscard]] std::vector<std::uint64_t> run(const TermRows& rows) const;
  // Makes so many rows, some at a time, and gives their results. Any thread may be asked to make one.
  [[nodiscard]] std::vector<double> results(
      std::size_t count,
      const std::function<void(TermRows&, std::size_t row, std::size_t index)>& make) const;
  [[nodiscard]] std::size_t rows_at_once() const;

  // A term of that exponent, with both factors as near 1 as they can be.
  void set_power(TermRows& rows, std::size_t row, std::size_t term, int exponent,
                 bool is_negative = false) const;
  void read(const TermRows& rows, std::size_t row, Trial& trial) const;

  const RowRule rule;
  const unsigned threads;
  const Codec in{*rule.in};
  const Codec out{*rule.out};

 private:
  SumSubject& subject_;
  Heartbeat& heartbeat_;
};

// Random and hostile rows: dense and sparse, cancelling, tied, subnormal, overflowing, infinite and NaN. The
// index decides a row's kind, and with the seed its numbers.
TermRows hostile_rows(const Bench& bench, std::uint64_t seed, std::uint64_t first, std::size_t count);

}  // namespace lastbit::sums
