// A loaded cubin, saved to the recording a kernel at a time: a library's cubin holds hundreds that never run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "drift/recorder/journal.h"
#include "support/text.h"

namespace lastbit::drift::recorder {

class ModuleImage {
 public:
  // Throws InputError if it is not an ELF file.
  explicit ModuleImage(std::string_view cubin);

  [[nodiscard]] bool has_kernel(const std::string& symbol) const { return kernels_.contains(symbol); }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  // The names of its __device__ and __constant__ variables.
  [[nodiscard]] const Strings& variables() const { return variables_; }
  // Writes what is needed to disassemble the kernel, and returns a hash of its code.
  std::uint64_t save_kernel(const std::string& symbol, std::uint64_t module, Journal& journal);

 private:
  struct Range {
    std::uint64_t offset;
    std::uint64_t size;
  };

  std::string bytes_;
  std::map<std::string, Range, std::less<>> kernels_;
  std::vector<Range> functions_;  // Those that kernels call.
  std::vector<Range> left_out_;   // Of the part that all kernels share.
  Strings variables_;
  bool is_begun_ = false;
};

}  // namespace lastbit::drift::recorder
