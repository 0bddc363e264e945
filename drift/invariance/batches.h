// Runs a Python function on batches that are made from one input, and compares their rows.
#pragma once

#include "drift/data/arrays.h"
#include "drift/invariance/invariance.h"
#include "subjects/user_function.h"

namespace lastbit::drift {

struct Batch {
  std::size_t rows = 0;    // The input's first so many.
  std::size_t shift = 0;   // Row i stands at place i + shift, and the last come first.
  std::vector<bool> kept;  // The other rows hold `fill`. Empty for all.
  std::string fill;        // One of Batches::fills, or "zeros".
  bool is_padded = false;  // The memory before and after the batch holds `fill`.
};

// One array of the function's result, with its rows in the order of the input's.
struct BatchResult {
  ElementType type;
  std::size_t row_bytes = 0;
  std::string bytes;

  [[nodiscard]] std::string_view row(std::size_t i) const { return {&bytes[i * row_bytes], row_bytes}; }
};
using BatchResults = std::vector<BatchResult>;

// Where two runs first compute differently.
struct Start {
  DriftDetails place;
  std::string kernel;
  Cause cause;  // Of the kind `unknown` if no launch shows it.
};

class Batches {
 public:
  Batches(const InvarianceRequest& request, const std::string& device, std::uint64_t seed,
          Heartbeat& heartbeat);

  // Throws Raised if the function does.
  [[nodiscard]] BatchResults run(const Batch& batch) const;
  // Runs both again, and compares the rows of the first after each module and operation.
  [[nodiscard]] Start start_between(const Batch& first, const Batch& second) const;

  std::size_t rows = 0;
  TargetRecord machine;
  std::size_t unbatched = 0;  // Arrays of the result that have no row for each of the input's.
  Strings fills;              // "NaN" and "huge values" or, for integers, "other values".

 private:
  Heartbeat& heartbeat_;
};

// Among those that `kept` has; all that both have, if it is empty.
std::vector<std::size_t> differing_rows(const BatchResults& a, const BatchResults& b,
                                        const std::vector<bool>& kept = {});

// As `diff` gives it for those rows of the first array in which they differ.
Result difference_in(const BatchResults& a, const BatchResults& b, const std::vector<std::size_t>& rows);

}  // namespace lastbit::drift
