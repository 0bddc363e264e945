// Sweeps arithmetic and math functions. MPFR judges every input of a listed set; of 2^32 inputs it judges
// those that the filter doubts, and every one that the result names.
#pragma once

#include "probes/functions/bounds.h"
#include "probes/functions/error_tally.h"
#include "probes/functions/filters.h"
#include "probes/functions/function_inputs.h"
#include "probes/inputs/input_set.h"

namespace lastbit {

std::vector<Probe> function_probes();

class FunctionSweeper {
 public:
  FunctionSweeper(Target& target, Heartbeat& heartbeat) : target_(target), heartbeat_(heartbeat) {}

  ErrorTally sweep(const Subject& subject, const FunctionRule& rule, const kernels::Bound& bound,
                   const FunctionInputs& inputs, IndexRange range);
  std::vector<Measurement> edges(const Subject& subject, const FunctionRule& rule,
                                 const kernels::Bound& bound);

  Filter& filter() { return filter_ ? *filter_ : *(filter_ = make_filter(target_)); }
  // Part of the 2^32 inputs, with the filter or with MPFR alone. The two must agree.
  ErrorTally filtered(const Subject& subject, FilterJob job);
  ErrorTally unfiltered(const Subject& subject, const FunctionRule& rule, const kernels::Bound& bound,
                        const FunctionInputs& inputs, std::uint64_t begin, std::uint64_t end);

 private:
  std::vector<Measurement> measured(const Subject& subject, const FunctionRule& rule,
                                    const kernels::Bound& bound,
                                    const std::vector<kernels::Operands>& operands);

  Target& target_;
  Heartbeat& heartbeat_;
  std::unique_ptr<Filter> filter_;
};

}  // namespace lastbit
