// Computes a sum or a dot product as an order and an accumulator say.
#pragma once

#include <span>

#include "include/lastbit/matrix_unit.h"
#include "semantics/accumulator.h"
#include "semantics/format.h"
#include "semantics/sum_order.h"

namespace lastbit {

// Those of an Accumulator.
namespace traits {
inline constexpr const char* flushes_operands = "flushes-operands";
inline constexpr const char* flushes_sums = "flushes-sums";
inline constexpr const char* keeps_minus_zero = "keeps-minus-zero";
inline constexpr const char* adds_zero = "adds-result-to-zero";
inline constexpr const char* fuses_first = "fuses-first-product";
inline constexpr const char* narrow_products = "rounds-products-to-input";
inline constexpr const char* rounds_twice = "rounds-twice";
inline constexpr const char* normalises_factors = "normalises-factors";
inline constexpr const char* normalises_products = "normalises-products";
inline constexpr const char* saturates = "saturates";
}  // namespace traits

matrix_unit::format range_of(const Format& format);

// One addition, rounded once.
long double rounded_sum(long double a, long double b, matrix_unit::format to,
                        matrix_unit::mode how = matrix_unit::mode::rn);

// A copy serves one thread. The order must outlive it.
class SumModel {
 public:
  // Throws InputError if the accumulator names something unknown.
  SumModel(const SumOrder& order, const Accumulator& accumulator, const Format& in, const Format& out);

  // `b` is empty for a plain sum. The result is a value of `out`.
  double operator()(std::span<const double> a, std::span<const double> b);

 private:
  [[nodiscard]] double operand(double x) const;
  [[nodiscard]] long double plain_step(std::size_t index, std::span<const double> a,
                                       std::span<const double> b) const;
  long double unit_step(const std::vector<SumOrder::Part>& step, std::span<const double> a,
                        std::span<const double> b);

  const SumOrder& order_;
  matrix_unit::format in_;
  matrix_unit::format out_;
  matrix_unit::model unit_{};
  std::vector<matrix_unit::format> formats_;  // Of each step.
  std::optional<matrix_unit::format> factors_;
  matrix_unit::mode narrowing_ = matrix_unit::mode::rn;
  std::optional<matrix_unit::format> promoted_;
  std::optional<matrix_unit::format> parts_;
  bool is_unit_;
  bool is_fused_;
  bool fuses_first_;
  bool has_narrow_products_;
  bool rounds_twice_;
  bool flushes_operands_;
  bool flushes_sums_;
  bool adds_zero_;
  std::vector<long double> sums_;
  std::vector<matrix_unit::term> terms_;
};

// "32 strided lanes, then a tree that folds in half"
std::string words_for(const SumOrder& order);
// "each sum rounded to f32"
std::string words_for(const Accumulator& accumulator);

// The length of the runs of products that a matrix unit adds before another sum takes over, if there are
// such.
std::optional<std::uint64_t> promotion_in(const SumOrder& order);

// "term 0 meets term 1 before term 2 in the first, but ...". Empty for equal orders.
std::string difference_between(const SumOrder& first, const SumOrder& second);

}  // namespace lastbit
