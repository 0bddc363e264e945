// Compiles formulas, and runs one on rows of numbers.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "probes/contraction/formula.h"
#include "probes/kernels/formula_parameters.h"
#include "targets/device.h"

namespace lastbit {

// A table of numbers, stored column by column as the kernels want it.
struct Rows {
  std::vector<const Format*> formats;
  std::size_t count = 0;
  std::vector<kernels::U64> bits;
  std::string nans;                 // Of results: a hash of which NaN each one was. Empty if there are none.
  std::vector<std::size_t> thrown;  // The rows on which the function threw, which hold kernels::thrown_mark.
  std::string exception;            // What became of the first.

  [[nodiscard]] Value at(std::size_t row, std::size_t column) const {
    return {formats[column], bits[(column * count) + row]};
  }
  [[nodiscard]] std::vector<Value> row(std::size_t index) const;
};

// Of all the bits of a table of results. Where there are NaNs, a "+" parts the hash that takes them all as
// one from the hash of which they were.
std::string digest_of(const Rows& rows);

// One binary for them all. Throws CompileError, or for the user's function InputError.
std::string compile_formulas(Compiler& compiler, const std::vector<Formula>& formulas, const Strings& flags);

class FormulaSubject {
 public:
  // `index` is the formula's place in the list that the module was compiled from.
  FormulaSubject(Device& device, const Module& module, std::size_t index);

  [[nodiscard]] std::vector<const Format*> input_formats() const;
  // Every NaN comes back as the same one.
  [[nodiscard]] Rows run(const Rows& inputs) const;
  // For rows that are on the device.
  void launch(const void* inputs, void* outputs, std::uint32_t count, bool rethrows = false) const;

 private:
  [[nodiscard]] std::string exception_on(const std::vector<Value>& row) const;

  Device& device_;
  Kernel kernel_;
  kernels::FormulaShape shape_{};
};

// The grid for a kernel that uses LASTBIT_FOR_EACH.
inline Grid grid_for_rows(std::uint32_t count) { return {count / kernels::formula_block, 256}; }

}  // namespace lastbit
