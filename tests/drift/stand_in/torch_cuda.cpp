// Stands in for libtorch_cuda.so and libc10_cuda.so: a pool that hands out the block that was freed last.
#include <cuda.h>

#include <bit>
#include <vector>

#include "tests/drift/stand_in/torch.h"

namespace lastbit::stand_in {
namespace {

constexpr std::int64_t block_bytes = 2048;
std::vector<void*> free_blocks;

void* allocate(std::size_t /*size*/) {
  if (CUdeviceptr pool = 0; free_blocks.empty()) {
    cuMemAlloc(&pool, 64 * block_bytes);
    for (int i = 64; i-- > 0;) free_blocks.push_back(std::bit_cast<void*>(pool + (i * block_bytes)));
  }
  void* block = free_blocks.back();
  free_blocks.pop_back();
  report_memory(block, block_bytes, 0, 0, 0);
  return block;
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(misc-use-internal-linkage)
std::array<std::int64_t, 2> current_stream() asm("_ZN3c104cuda20getCurrentCUDAStreamEa");
std::array<std::int64_t, 2> current_stream() { return {}; }
CUstream handle_of_stream() asm("_ZNK3c104cuda10CUDAStream6streamEv");
CUstream handle_of_stream() { return nullptr; }
// NOLINTEND(misc-use-internal-linkage)

// Of 8 by 32 floats.
extern "C" void* new_tensor() {
  constexpr std::int8_t f32 = 6;
  return empty_generic(std::to_array<std::int64_t>({8, 32}), allocate, 0, f32, 0).object->back();
}

extern "C" void* new_workspace() {
  constexpr std::int64_t bytes = 1 << 20;
  CUdeviceptr address = 0;
  cuMemAlloc(&address, bytes);
  report_memory(std::bit_cast<void*>(address), bytes, 0, 0, 0);
  return std::bit_cast<void*>(address);
}

extern "C" void free_tensor(void* block) {
  report_memory(block, -block_bytes, 0, 0, 0);
  free_blocks.push_back(block);
}
#pragma GCC visibility pop

}  // namespace lastbit::stand_in
