// The inputs of arithmetic and math functions. docs/commands.md says what each set holds.
#pragma once

#include <vector>

#include "probes/kernels/inputs.h"
#include "semantics/domain.h"
#include "semantics/function_rule.h"
#include "support/text.h"

namespace lastbit {

Strings default_input_sets(const FunctionRule& rule, const Domain& domain);
Strings all_input_sets(const FunctionRule& rule, const Domain& domain);
// Why an expression is sampled though it has no more than 2^32 inputs; empty if it is not.
std::string why_sampled(const FunctionRule& rule, const Domain& domain);

// The set "all" is counted out, and the others are listed.
class FunctionInputs {
 public:
  // Of a function, or of a comparison of two.
  FunctionInputs(const Specification& rule, const std::string& name, std::uint64_t seed, Domain domain = {});

  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] bool is_exhaustive() const { return listed_.empty(); }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] kernels::Operands operator[](std::uint64_t index) const;
  // Its operands side by side, with the last one lowest. They must fit.
  [[nodiscard]] std::uint64_t packed(std::uint64_t index) const;
  // How many inputs from this one on differ only in the last operand, which rises by one.
  [[nodiscard]] std::uint64_t run_from(std::uint64_t index) const;
  // At most `count` of them.
  [[nodiscard]] std::vector<kernels::Operands> part(std::uint64_t first, std::uint64_t count) const;

 private:
  // The encodings of one operand: `first_size` from the first start, and the rest from the second.
  struct Axis {
    std::array<std::uint64_t, 2> starts{};
    std::uint64_t first_size = 1;
    std::uint64_t size = 1;
  };

  const Format& format_;
  int arity_;
  Domain domain_;
  std::uint64_t size_;
  std::array<Axis, 3> axes_;
  std::vector<kernels::Operands> listed_;
};

// Both signs of zero, the least subnormal, one, the largest number and infinity, and a NaN.
std::vector<std::uint64_t> special_values(const Format& format);

}  // namespace lastbit
