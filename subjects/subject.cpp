#include "subjects/subject.h"

#include <algorithm>

#include "subjects/adapter.h"
#include "support/hash.h"

namespace lastbit {

std::vector<Value> Rows::row(std::size_t index) const {
  std::vector<Value> values;
  values.reserve(formats.size());
  for (std::size_t column = 0; column < formats.size(); ++column) values.push_back(at(index, column));
  return values;
}

std::string short_hash_of(const std::vector<kernels::U64>& words) {
  return hash_of({reinterpret_cast<const char*>(words.data()), words.size() * sizeof(kernels::U64)})
      .substr(0, 16);
}

std::string digest_of(const Rows& rows) {
  return short_hash_of(rows.bits) + (rows.nans.empty() ? "" : "+" + rows.nans);
}

Rows Subject::run(const Rows& inputs) const {
  const auto& [in, out, lanes, block, is_one_table, shape, batch] = signature_;
  Rows outputs{out, inputs.count, std::vector<kernels::U64>(out.size() * inputs.count)};
  if (inputs.count == 0) return outputs;
  const auto bytes_of = [is_wide = is_one_table](const Format* format) {
    return is_wide ? 8U : static_cast<unsigned>(format->bytes());
  };

  // Each array has room for 8-byte elements, and the last row fills the last block.
  const std::size_t padded = (inputs.count + block - 1) / block * block;
  const std::size_t first_output = std::max<std::size_t>(in.size(), 3) * padded;
  std::vector<kernels::U64> table(first_output + (out.size() * padded));
  for (std::size_t column = 0; column < in.size(); ++column) {
    for (std::size_t row = 0; row < padded; ++row)
      kernels::store(&table[column * padded], bytes_of(in[column]), row,
                     inputs.at(std::min(row, inputs.count - 1), column).bits);
  }
  const Buffer buffer = device_.upload(table);
  auto* const base = static_cast<kernels::U64*>(buffer.get());
  const auto count = static_cast<std::uint32_t>(padded);
  const bool is_one_loop = device_.info().is_host && !is_one_table;
  launch(grid_for_rows(is_one_loop ? 1 : count),
         {{base, base + padded, base + (2 * padded)}, base + first_output, count});

  table = device_.download<kernels::U64>(base + first_output, out.size() * padded);
  for (std::size_t column = 0; column < out.size(); ++column) {
    for (std::size_t row = 0; row < inputs.count; ++row)
      outputs.bits[(column * inputs.count) + row] =
          kernels::load(&table[column * padded], bytes_of(out[column]), row);
  }
  return outputs;
}

}  // namespace lastbit
