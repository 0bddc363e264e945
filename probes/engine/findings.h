// What can be learned from a sweep's cells: the rule that the subject follows, and why each wrong cell is
// wrong.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "probes/kernels/words.h"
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

// One for each sample; those of right samples mean nothing.
std::vector<Diagnosis> diagnose(const CastRule& rule, const Samples& samples);
std::vector<Diagnosis> diagnose(const MinMaxRule& rule, const Samples& samples);

// The same samples, had the bits that the result's format does not use been zero.
Samples with_unused_bits_clear(const CastRule& rule, Samples samples);
// "the low 13 bits"
std::string unused_bits_text(const Format& format);

// Why no standard fixes this result; empty if one does.
std::string left_open(const CastRule& rule, const Sample& sample);

struct Behaviour {
  Strings clauses;  // The rule that all the samples follow, then its policies. There may be none.
  bool is_another_cast = false;
  bool has_exception = false;  // The first clause names a rule, and where it is not followed.
};

Behaviour behaviour_of(const CastRule& rule, const Samples& samples);
Behaviour behaviour_of(const MinMaxRule& rule, const Samples& samples);

}  // namespace lastbit
