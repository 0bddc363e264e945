// Runs two subjects on the same inputs, and counts how their results differ.
#pragma once

#include "probes/functions/function_inputs.h"
#include "probes/inputs/input_set.h"
#include "probes/kernels/differences.h"
#include "subjects/compile.h"

namespace lastbit {

// One function of a comparison, as it was built.
struct Contender {
  Target& target;
  SubjectSource source;
  Strings flags;
  const Subject& subject;
};

kernels::DifferenceProblem difference_problem(const ComparisonRule& rule, const kernels::Limit& limit);
Source differences_source();

class Comparer {
 public:
  Comparer(const Contender& own, const Contender& other, const kernels::DifferenceProblem& problem,
           Heartbeat& heartbeat)
      : sides_{&own, &other}, problem_(problem), heartbeat_(heartbeat) {}

  // Its indices are those of the set, and its binades are groups. Advances the heartbeat by one an input.
  kernels::FilterTotals compare(const FunctionInputs& inputs, IndexRange range);
  // The same by way of the host's memory, which any subject and any target allow.
  kernels::FilterTotals compare_on_host(const FunctionInputs& inputs, IndexRange range);

 private:
  kernels::FilterTotals compare_tiles(std::uint32_t start, IndexRange range);

  std::array<const Contender*, 2> sides_;
  kernels::DifferenceProblem problem_;
  Heartbeat& heartbeat_;
  std::unique_ptr<Module> counter_;
  std::vector<Buffer> buffers_;
};

}  // namespace lastbit
