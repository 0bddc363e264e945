// Turns what the search for causes and the reference found into a result.
#pragma once

#include "causes/search.h"
#include "sparse/running/routine_experiment.h"

namespace lastbit::sparse {

// A routine under one list of flags.
struct TableCell {
  Trace trace;
  Accuracy accuracy;
  std::string flushing_allowed_by;  // Empty if nothing lets it flush subnormals.
  bool twin_keeps_subnormals = false;
  proof::Intervention narrow_inputs;

  // Whether the routine breaks its bound, but not on inputs that are exact in tf32.
  [[nodiscard]] bool narrows() const { return basis_of(narrow_inputs).has_value(); }
};

// Runs and traces `base` with `more` flags. The findings about flags come after the others.
TableCell examine(RoutineExperiment& trial, const Routine& routine, const Target& target, const Strings& base,
                  const Strings& more, unsigned runs);

// Fills in the verdict, the summary, the counts, the causes and the witnesses.
void judge(Result& result, const TableCell& cell, const Routine& routine, const Reference& reference,
           const Target& target);

// The cause of entries that lie outside their bound, or within it only if subnormals are flushed.
Cause outside_cause(const CountedEntries& outside, const Reference& reference);

// "the largest error is 31% of its rounding bound"
std::string bound_text(const Accuracy& accuracy);

}  // namespace lastbit::sparse
