// Sweeps arithmetic and math functions. MPFR judges every input of a listed set; of 2^32 inputs it judges
// those that the filter doubts, and every one that the result names.
#pragma once

#include "probes/functions/bounds.h"
#include "probes/functions/filters.h"
#include "probes/functions/function_inputs.h"
#include "probes/functions/measurement.h"

namespace lastbit {

struct FunctionFindings {
  Errors errors;
  std::optional<std::uint64_t> by_mpfr;  // If there was a filter.
  std::vector<Measurement> edges;
  std::string doubt;  // Why the counts cannot be trusted; empty if they can.
};

class FunctionSweeper {
 public:
  FunctionSweeper(Target& target, Pulse& pulse) : target_(target), pulse_(pulse) {}

  FunctionFindings sweep(const Subject& subject, const FunctionRule& rule, const kernels::Bound& bound,
                         const FunctionInputs& inputs);

  // Part of the 2^32 inputs, with the filter or with MPFR alone. The two must agree.
  FunctionFindings filtered(const Subject& subject, FilterJob job);
  Errors unfiltered(const Subject& subject, const FunctionRule& rule, const kernels::Bound& bound,
                    const FunctionInputs& inputs, std::uint64_t begin, std::uint64_t end);

 private:
  std::vector<Measurement> measured(const Subject& subject, const FunctionRule& rule,
                                    const kernels::Bound& bound,
                                    const std::vector<kernels::Operands>& operands);
  void confirm(const Subject& subject, const FilterJob& job, const kernels::FilterTotals& totals,
               FunctionFindings& findings);

  Target& target_;
  Pulse& pulse_;
  std::unique_ptr<Filter> filter_;
};

}  // namespace lastbit
