// The ways in which a compiler may legally evaluate an expression, under one flag or another.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "semantics/expression.h"

namespace lastbit {

// In order of how often each turns out to be the answer. An approximation moves a quotient or a function's
// result by a few steps: it stands for bits that no rule fixes.
enum class Liberty : std::uint8_t {
  contraction,
  flush,
  reciprocal,
  wider,
  reassociation,
  double_rounding,
  approximate_division,
  approximate_function
};

class Liberties {
 public:
  Liberties() = default;
  Liberties(std::initializer_list<Liberty> list) {
    for (const Liberty liberty : list) bits_ |= 1U << static_cast<unsigned>(liberty);
  }
  [[nodiscard]] bool has(Liberty liberty) const { return includes({liberty}); }
  [[nodiscard]] bool includes(Liberties other) const { return (bits_ & other.bits_) == other.bits_; }
  [[nodiscard]] std::vector<Liberty> list() const;
  Liberties& operator|=(Liberties other) {
    bits_ |= other.bits_;
    return *this;
  }
  auto operator<=>(const Liberties&) const = default;

 private:
  unsigned bits_ = 0;
};

struct Evaluation {
  Expression tree;
  Liberties taken;
  int changes = 0;  // How many places take a liberty.

  // "fma(a, b, c*d)", or "ftz(a/2)" where subnormals are flushed.
  [[nodiscard]] std::string text() const;
};

struct Evaluations {
  std::vector<Evaluation> all;  // Simplest first, so the expression as written leads.
  bool cut = false;             // A bound stopped the search, and some are missing.
};

// How far an approximate quotient, and an approximate function, may be from the correctly rounded result. The
// first is NVIDIA's bound for f32 division without -prec-div. The second is a window, not anyone's promise.
inline constexpr int division_steps = 2;
inline constexpr int function_steps = 4;

// Each evaluation has the type of the expression, and its value on the expression's own inputs.
Evaluations enumerate_evaluations(const Expression& expression);
// The same with approximations, and without reassociation or wider intermediates.
Evaluations enumerate_approximations(const Expression& expression);

}  // namespace lastbit
