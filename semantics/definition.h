// A function that an expression defines, with no rounding but that of its casts.
#pragma once

#include <string>
#include <vector>

#include "semantics/format.h"
#include "semantics/operations.h"
#include "support/text.h"

namespace lastbit {

// One of: a call, a cast, one of the definition's operands, or else a number.
struct Term {
  const Function* function = nullptr;
  const Format* cast = nullptr;
  int operand = -1;
  double number = 0;
  std::vector<int> arguments;  // Earlier terms.
  bool is_constant = true;

  [[nodiscard]] bool is(std::string_view name) const { return function != nullptr && function->name == name; }
  [[nodiscard]] bool is_number() const { return arguments.empty() && operand < 0; }
};

// Each term is in it once.
class Terms {
 public:
  int add(Term term);
  int number(double value) { return add({.number = value}); }
  int call(std::string_view function, std::vector<int> arguments);

  [[nodiscard]] const Term& operator[](int index) const { return all_.at(index); }
  [[nodiscard]] int size() const { return static_cast<int>(all_.size()); }

 private:
  std::vector<Term> all_;
};

struct Definition {
  Strings operands;  // In order of first appearance.
  Terms terms;       // Not all of them need be used.
  int as_written = 0;
  int result = 0;  // The same value, in a form that has it for huge operands too.
};

// Of a function that has an `expression`. It lasts as long as the process.
const Definition& definition_of(const Function& function);
// The same text always gives the same function. Throws InputError.
const Function& function_defined_by(std::string_view expression);

// GELU, SiLU and the like.
std::span<const Function> activations();

// exp(x)/(1 + exp(x)) and log(1 + exp(x)) are ordinary numbers where exp(x) is too large even for MPFR. This
// returns a term of equal value in which such exponentials have been divided out.
int without_huge_exponentials(Terms& terms, int root);

}  // namespace lastbit
