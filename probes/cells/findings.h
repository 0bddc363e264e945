// What can be learned from a sweep's cells: the rule that the subject follows, and why each wrong cell is
// wrong.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "probes/kernels/problem.h"
#include "reports/model/result.h"
#include "semantics/specification.h"

namespace lastbit {

// The least member of a cell, which stands for all `count` of them.
struct Sample {
  kernels::Cell cell = 0;
  std::uint64_t count = 0;
  std::vector<Value> inputs;
  Value got;
  // From MPFR.
  Value expected;
  bool right = true;
  bool out_of_range = false;
  std::optional<std::uint64_t> without_ieee_mode;  // What an AMD kernel gives with that bit clear.
};
using Samples = std::vector<Sample>;

// Fills in the fields that come from MPFR.
Sample judged(const Specification& specification, Sample sample);

template <class Predicate>
std::uint64_t inputs_where(const Samples& samples, Predicate predicate) {
  std::uint64_t count = 0;
  for (const Sample& sample : samples) count += predicate(sample) ? sample.count : 0;
  return count;
}

// Samples with equal `kind` and `fault` are reported as one cause, with their phrases joined.
struct Diagnosis {
  CauseKind kind = CauseKind::unknown;
  std::string fault;
  std::string phrase;
  std::string remedy;
};

struct Behaviour {
  Strings clauses;  // The rule that all the samples follow, then its policies. There may be none.
  bool is_another_cast = false;
  bool has_exception = false;  // The first clause names a rule, and where it is not followed.
};

}  // namespace lastbit
