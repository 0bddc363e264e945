// The functions of PyTorch that the recorder hooks or calls, under their real symbols. torch_cpu.cpp and
// torch_cuda.cpp make two libraries, since a hook sits in the table through which one calls the other.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#pragma GCC visibility push(default)
namespace lastbit::stand_in {

struct Tensor {
  std::array<void*, 3>* object;  // Its data take the place of its storage.

  ~Tensor() {}  // NOLINT(modernize-use-equals-default): so it is returned through memory.
};
using Allocate = void*(std::size_t);

void report_memory(void* address, std::int64_t size, std::size_t allocated, std::size_t reserved,
                   std::uint16_t device) asm("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
Tensor
empty_generic(std::span<const std::int64_t> sizes, Allocate* allocate, std::uint64_t keys, std::int8_t type, std::uint16_t format) asm(
    "_ZN2at6detail13empty_genericEN3c108ArrayRefIlEEPNS1_9AllocatorENS1_14DispatchKeySetENS1_"
    "10ScalarTypeESt8optionalINS1_12MemoryFormatEE");

}  // namespace lastbit::stand_in
#pragma GCC visibility pop
