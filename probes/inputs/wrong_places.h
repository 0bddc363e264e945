// Where a function of one operand is wrong, and so where it is not.
#pragma once

#include <map>

#include "semantics/domain.h"

namespace lastbit {

struct WrongPlaces {
  std::map<std::uint64_t, Span> by_binade;  // From its first wrong encoding to its last.
  bool are_known = true;                    // Release 0.1 did not keep them.

  void add(const Format& format, Span span);
  void add(const Format& format, const WrongPlaces& more);

  // The few widest ranges of the domain that have none, widest first. None is narrower than a binade.
  [[nodiscard]] Strings gaps(const Format& format, const Domain& domain) const;
};

}  // namespace lastbit
