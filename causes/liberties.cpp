#include "causes/liberties.h"

#include <fmt/core.h>

namespace lastbit {
namespace {

struct Wording {
  CauseKind kind;
  const char* detail;
};

// In the order of Liberty.
constexpr std::array<Wording, 8> words{{
    {CauseKind::contraction,
     "a multiplication and an addition became one FMA, which rounds once instead of twice"},
    {CauseKind::flush_to_zero, "subnormal values are flushed to zero"},
    {CauseKind::approximate_division, "it multiplies by a rounded reciprocal instead of dividing"},
    {CauseKind::excess_precision, "intermediate results are kept in a wider format"},
    {CauseKind::reassociation, "the operations are done in another order"},
    {CauseKind::double_rounding, "a conversion goes through float, and so rounds twice"},
    {CauseKind::approximate_division, "a quotient is within the documented error of approximate division"},
    {CauseKind::approximate_function, "a function's result is not correctly rounded"},
}};

}  // namespace

CauseKind kind_of(Liberty liberty) { return words.at(static_cast<unsigned>(liberty)).kind; }

Cause cause_of(Liberty liberty, const Evaluation& evaluation, const proof::Prediction& prediction,
               Toolchain toolchain) {
  const Wording& own = words.at(static_cast<unsigned>(liberty));
  return {.kind = own.kind,
          .proof = prediction,
          .detail = fmt::format("{}: {}", own.detail, evaluation.text()),
          .remedy = remedy_for(own.kind, toolchain)};
}

}  // namespace lastbit
