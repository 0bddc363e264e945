// The value of a definition, by interval arithmetic in MPFR at a precision that rises until it is known.
#pragma once

#include <optional>

#include "semantics/definition.h"

namespace lastbit {

// Either one exact number, which may be an infinity or a NaN, or a finite number strictly between two ends.
// So 1 + erf(x) is known to be positive where no precision could hold it.
struct Enclosure {
  Real low;
  Real high;
  bool is_point = true;
};

// Nothing if this precision is too little to say.
std::optional<Enclosure> enclose(const Terms& terms, int index, std::span<const Real> operands,
                                 mpfr_prec_t precision);

// Rounded to odd, 40 bits beyond the format. A value far outside the format's range is replaced by a nearer
// one. Throws Undecided if no precision settles it.
Real exact_value(const Definition& definition, std::span<const Real> operands, const Format& format);

}  // namespace lastbit
