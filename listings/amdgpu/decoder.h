// Decodes AMD's machine code with the newest libLLVM that is installed. It is loaded at run time, through its
// stable C interface, so one build follows whichever Clang the machine has. Use it only inside a worker
// process: LLVM may crash on bytes that are not code.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "listings/amdgpu/architecture.h"
#include "listings/amdgpu/operation.h"

namespace lastbit::amdgpu {

struct Line {
  std::uint32_t offset = 0;  // In its function. The two lines of a dual-issue pair share one.
  std::uint32_t end = 0;
  const Operation* operation = nullptr;  // Bytes that do not decode have the name "undecodable".

  [[nodiscard]] std::int64_t branch_target() const { return end + operation->branch_distance(); }
};

class Decoder {
 public:
  // Throws Unavailable, saying what to install.
  Decoder(const Architecture& architecture, unsigned lanes);

  // The operations last until the next call.
  std::vector<Line> decode(std::string_view code);

 private:
  const std::vector<Operation>& decode_one(std::string_view code, std::size_t& size);

  std::unique_ptr<void, void (*)(void*)> context_;
  // By encoding. A library repeats a few of them millions of times.
  std::unordered_map<std::string, std::vector<Operation>> known_;
};

// "LLVM 22.1". Throws Unavailable as a Decoder does.
std::string decoder_name(const Architecture& architecture);

}  // namespace lastbit::amdgpu
