// A code object, decoded and lowered to steps. An instruction that the evaluator lacks becomes a step that
// throws Undecided, so it matters only if a wave reaches it.
#pragma once

#include <string>
#include <string_view>
#include <vector>
#include "targets/amdgpu/image.h"
#include "targets/amdgpu/wave.h"
#include "targets/device.h"

namespace lastbit::amdgpu {

class Program {
 public:
  explicit Program(std::string binary);

  [[nodiscard]] const CodeObject& object() const { return object_; }
  [[nodiscard]] const Step* entry_of(const Function& function) const {
    return step_at(image_.address_of(function));
  }
  // Throws if no instruction starts there.
  [[nodiscard]] const Step* step_at(U64 address) const {
    const U64 word = (address - image_.start()) / 4;
    if (word >= first_steps_.size() || first_steps_[word] == no_step) refuse_jump(address);
    return &steps_[first_steps_[word]];
  }

  bool has_estimates = false;
  bool has_atomics = false;

 private:
  static constexpr U32 no_step = ~0U;
  [[noreturn]] void refuse_jump(U64 address) const;

  std::string binary_;
  CodeObject object_{binary_};
  Image image_{object_};
  std::vector<Step> steps_;
  std::vector<U32> first_steps_;  // For each word of the image.
};

// Runs a kernel's work-groups, each from the state that the hardware would give its waves.
// Throws Undecided if what it stores depends on the bits of an estimate. Any thread may call it.
void launch(const Program& program, const Function& kernel, Grid grid, std::string_view arguments,
            unsigned threads);

}  // namespace lastbit::amdgpu
