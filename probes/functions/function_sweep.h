// Sweeps arithmetic and math functions. MPFR judges every input of a listed set; of 2^32 inputs it judges
// those that the filter doubts, and every one that the result names.
#pragma once

#include <optional>
#include "probes/engine/counter.h"
#include "probes/engine/probe.h"
#include "probes/functions/error_tally.h"
#include "probes/functions/filters.h"
#include "probes/functions/function_inputs.h"
#include "probes/inputs/input_set.h"
#include "probes/kernels/errors.h"
#include "targets/target.h"

namespace lastbit {

// The user's own bounds overrule any other. Without one, the user's function must round correctly.
Promise promise_of(const Probe& probe, const Backend& backend, const ErrorBounds& bounds);

// A bound that every result meets, for a sweep that only measures.
Promise no_promise();

std::vector<Probe> function_probes();

// For part of an exhaustive set. It does nothing with its doubts.
FilterJob filter_job(const FunctionRule& rule, const kernels::Bound& bound, const FunctionInputs& inputs,
                     IndexRange range);

class FunctionSweeper {
 public:
  FunctionSweeper(Target& target, Heartbeat& heartbeat) : target_(target), heartbeat_(heartbeat) {}

  ErrorTally sweep(const Subject& subject, const FunctionRule& rule, const kernels::Bound& bound,
                   const FunctionInputs& inputs, IndexRange range);
  std::vector<Measurement> edges(const Subject& subject, const FunctionRule& rule,
                                 const kernels::Bound& bound, const Domain& domain);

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

// Finds out why a function is wrong on an input by running it there in the other rounding modes, and reading
// IEEE 754's exception flags. Only the cpu has either, so a GPU's function is built for the cpu too, and
// counts only on inputs for which both give the same result.
// Sets the mechanism of each wrong input that the tally keeps. A function may crash or hang in a mode that it
// was not written for, so that happens in a worker; the inputs that were not reached stay as they are.
void try_mechanisms(ErrorTally& tally, const Instruments& with, const Probe& probe,
                    const CompiledSubject& compiled, unsigned lane);

}  // namespace lastbit
