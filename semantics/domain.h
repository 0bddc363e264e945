// The inputs that --range leaves.
#pragma once

#include <vector>

#include "semantics/specification.h"
#include "support/text.h"

namespace lastbit {

// Encodings, with both ends.
struct Span {
  std::uint64_t first;
  std::uint64_t last;
};

// The numbers from `low` to `high`, with both zeros if it has either, and no NaN.
struct ValueRange {
  Value low;
  Value high;

  // In rising order: one for each sign that it has.
  [[nodiscard]] std::vector<Span> spans() const;
  [[nodiscard]] bool holds(std::uint64_t bits) const;
  [[nodiscard]] std::uint64_t size() const;
  // In the order of the encodings.
  [[nodiscard]] std::uint64_t operator[](std::uint64_t index) const;
  // Half of the draws are spread evenly over its encodings, and half over its values.
  [[nodiscard]] std::uint64_t drawn(std::uint64_t random) const;
};

// A range for each operand. If it is empty, every encoding is in.
using Domain = std::vector<ValueRange>;

// "LOW:HIGH" once, or once for each operand. Throws InputError.
Domain parse_domain(const Strings& ranges, const Specification& specification);
// "-126:127.5", which reads back as the same range.
std::string range_text(const ValueRange& range);

// How many inputs it has; the largest count stands for that many or more.
std::uint64_t size_of(const Domain& domain, const Specification& specification);

}  // namespace lastbit
