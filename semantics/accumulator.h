// How the additions of a sum round. With an order, it is all that is needed to compute that sum's bits.
// docs/json.md describes each field.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lastbit {

struct Accumulator {
  std::string format;
  std::optional<std::uint64_t> precision;  // If that is not the format's own.
  std::vector<std::uint64_t> precisions;   // Of each step, if they differ.
  std::string rounding;
  std::string factors;  // What the operands are narrowed to: "tf32.rna".
  std::optional<bool> fused;
  // Of a matrix unit.
  std::optional<std::uint64_t> products;
  std::optional<std::uint64_t> fraction_bits;
  std::string cut;
  std::optional<double> least_exponent;
  std::optional<std::uint64_t> promoted_every;
  std::string promoted_to;  // The format of each step that has no product of its own.
  std::string parts;        // What the operands of such a step are first rounded to.
  std::vector<std::string> traits;

  bool operator==(const Accumulator&) const = default;
};

}  // namespace lastbit
