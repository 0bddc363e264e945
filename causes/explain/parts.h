// What `explain` does besides matching evaluations.
#pragma once

#include <string>
#include <vector>
#include "reports/model/result.h"
#include "semantics/evaluations.h"
#include "semantics/expression.h"

namespace lastbit {

inline bool is_nan(const Real& x) { return mpfr_nan_p(x.get()) != 0; }
inline bool are_same(const Real& a, const Real& b) {
  return mpfr_equal_p(a.get(), b.get()) != 0 || (is_nan(a) && is_nan(b));
}

// Finds why an expression, evaluated just as written, is far from its exact value. A cause is named only if
// evaluating again without it brings the result back.
struct LostAccuracy {
  std::vector<Cause> causes;  // Overflow, underflow, cancellation or an invalid operation, without witnesses.
  std::string rounding;       // If there are none: a part whose own rounding decides the result, if one does.
};

// `exact` is the exact value, rounded to the format of the result. Empty if the result is within a few ULPs.
LostAccuracy find_lost_accuracy(const Expression& expression, Value exact);

// An evaluation in which hardware or a library follows another rule than C's, at one place or at all.
struct OtherRule {
  Expression tree;
  std::string behaviour;
  Cause cause;  // Without a witness.
  bool is_permitted = true;
};

// The likeliest first. Only those whose value is not that of the expression as written.
std::vector<OtherRule> under_other_rules(const Expression& expression, const Bindings& variables);

// Says what can be concluded when several evaluations give the same observed bits.
// `matches` all give one observed value, simplest first, and the expression as written is not among them. The
// causes have no witnesses.
std::vector<Cause> causes_among(const std::vector<Evaluation>& matches);

}  // namespace lastbit
