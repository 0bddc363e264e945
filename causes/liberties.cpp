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
    {CauseKind::contraction, "a product is fused into a sum, and so not rounded"},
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

std::string remedy_for(CauseKind kind) {
  switch (kind) {
    case CauseKind::contraction:
      return "write it with lastbit::mul, add and fma, or sum_of_products, from <lastbit/lastbit.h>; or "
             "build with -fmad=false or -ffp-contract=off";
    case CauseKind::flush_to_zero: return "use -ftz=false; on a host, do not link with -ffast-math";
    case CauseKind::approximate_division:
      return "use lastbit::div, __fdiv_rn or -prec-div=true; on a host, -fno-reciprocal-math";
    case CauseKind::approximate_function:
      return "use -prec-sqrt=true and drop fast-math; other functions differ between libraries, so ship your "
             "own";
    case CauseKind::excess_precision:
      return "round each step with lastbit::add and mul, or use -fexcess-precision=standard or =16";
    case CauseKind::reassociation: return "fix the order with lastbit::add, or use -fno-associative-math";
    case CauseKind::double_rounding: return "convert in one step, with lastbit::cast";
    case CauseKind::nan_handling: return "use -fno-finite-math-only, or lastbit::fmin, fmax and is_nan";
    case CauseKind::signed_zero: return "use -fsigned-zeros";
    case CauseKind::atomic_order:
      return "sum each output in a fixed order, or add into a lastbit::exact_sum, whose order does not "
             "matter";
    case CauseKind::launch_shape: return "divide the sums into parts of a fixed size, whatever the launch";
    case CauseKind::uninitialised_memory: return "write every element before it is read";
    case CauseKind::data_race:
      return "put a barrier between the write and the read, or give each output one writer";
    default: return "";
  }
}

Cause cause_of(Liberty liberty, const Evaluation& evaluation, const proof::Prediction& prediction) {
  const Wording& own = words.at(static_cast<unsigned>(liberty));
  return {.kind = own.kind,
          .proof = prediction,
          .detail = fmt::format("{}: {}", own.detail, evaluation.text()),
          .remedy = remedy_for(own.kind)};
}

}  // namespace lastbit
