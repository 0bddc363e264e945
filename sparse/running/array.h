// Typed views of device memory.
#pragma once

#include <cstddef>
#include <memory>

#include "sparse/kernels/parameters.h"

namespace lastbit::sparse {

// Copies share the memory.
struct Array {
  std::shared_ptr<void> memory;
  int count = 0;
  int item_bytes = 0;

  [[nodiscard]] void* data() const { return memory.get(); }
  [[nodiscard]] int* ints() const { return static_cast<int*>(data()); }
  [[nodiscard]] std::size_t bytes() const { return static_cast<std::size_t>(count) * item_bytes; }
  [[nodiscard]] Array part(int first, int length) const {
    return {{memory, static_cast<char*>(data()) + (static_cast<std::size_t>(first) * item_bytes)},
            length,
            item_bytes};
  }
};

struct DeviceCsr {
  int rows = 0;
  int columns = 0;
  Array offsets;
  Array indices;
  Array values;

  [[nodiscard]] int entries() const { return indices.count; }
  [[nodiscard]] Csr<void> view() const {
    return {rows, columns, entries(), offsets.ints(), indices.ints(), values.data()};
  }
};

struct DeviceCoo {
  Array rows;
  Array columns;
  Array values;

  [[nodiscard]] Coo<void> view() const { return {rows.count, rows.ints(), columns.ints(), values.data()}; }
};

// The blocks that a launch needs for this many items.
inline int blocks_for(int items, int per_block = tile) { return (items + per_block - 1) / per_block; }

}  // namespace lastbit::sparse
