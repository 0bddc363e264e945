// The inputs of arithmetic and math functions. docs/commands.md says what each set holds.
#pragma once

#include <vector>

#include "probes/kernels/inputs.h"
#include "semantics/function_rule.h"
#include "support/text.h"

namespace lastbit {

Strings default_input_sets(const FunctionRule& rule);
Strings all_input_sets(const FunctionRule& rule);

// The set "all" is counted out, and the others are listed.
class FunctionInputs {
 public:
  FunctionInputs(const FunctionRule& rule, const std::string& name, std::uint64_t seed);

  [[nodiscard]] bool is_exhaustive() const { return listed_.empty(); }
  [[nodiscard]] std::uint64_t size() const {
    return listed_.empty() ? std::uint64_t{1} << (width_ * arity_) : listed_.size();
  }
  [[nodiscard]] kernels::Operands operator[](std::uint64_t index) const;
  // At most `count` of them.
  [[nodiscard]] std::vector<kernels::Operands> part(std::uint64_t first, std::uint64_t count) const;

 private:
  int width_;
  int arity_;
  std::vector<kernels::Operands> listed_;
};

// Both signs of zero, the least subnormal, one, the largest number and infinity, and a NaN.
std::vector<std::uint64_t> special_values(const Format& format);

}  // namespace lastbit
