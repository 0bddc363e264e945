#include "drift/recording/precision.h"

#include <fmt/core.h>

#include <cmath>

#include "drift/recording/values.h"

namespace lastbit::drift {
namespace {

// The narrowest that the launch or its helpers give to tensor cores. Null if they use none.
const Format* matrix_format_of(const LaunchInRecording& launch) {
  const Format* narrowest = nullptr;
  for (const Index kernel : launch.last_kernels()) {
    for (const std::string& name : launch.codes.of(kernel).effects.matrix_formats) {
      if (const Format* own = find_format(name);
          narrowest == nullptr || own->fraction_bits < narrowest->fraction_bits)
        narrowest = own;
    }
  }
  return narrowest;
}

// That of the buffers which it only reads. Null if that is not known.
const Format* narrowest_input_of(const LaunchInRecording& launch) {
  const Format* narrowest = nullptr;
  for (const Slot& slot : launch.recording.slots_of(launch.event)) {
    const std::optional<Values> values =
        slot.is_written() ? std::nullopt : values_before(launch.recording, slot);
    if (values && (narrowest == nullptr || values->format().fraction_bits < narrowest->fraction_bits))
      narrowest = &values->format();
  }
  return narrowest;
}

// `run` names the side of `narrow`.
std::optional<Cause> narrowing(const LaunchInRecording& wide, const LaunchInRecording& narrow,
                               const char* run, std::optional<Distance> distance) {
  const std::optional<Values> was = values_after(wide.recording, wide.output);
  const std::optional<Values> now = values_after(narrow.recording, narrow.output);
  const auto cause = [&](std::string_view found, const std::string& what) {
    return Cause{.kind = CauseKind::reduced_precision,
                 .proof = proof::Reading{std::string(found)},
                 .detail = fmt::format("in the {} run, {}", run, what)};
  };
  if (was && now && distance && distance->relative < 0.1) {
    const std::string_view name = now->format().name;
    if (now->format().fraction_bits < was->format().fraction_bits)
      return cause(
          name, fmt::format("the result is stored as {}, where the other has {}", name, was->format().name));
    const int used = now->fraction_bits_used();
    if (element_count(narrow.output, now->element) >= 16 && used + 8 <= was->fraction_bits_used() &&
        distance->relative < std::ldexp(4, -used))
      return cause(
          std::to_string(used),
          fmt::format(
              "no number in the result uses more than {} bits of its fraction, where the other uses {}", used,
              was->fraction_bits_used()));
  }
  const Format* operands = matrix_format_of(narrow);
  if (operands == nullptr || !wide.code().problem.empty()) return std::nullopt;
  const Format* others = matrix_format_of(wide);
  // Without tensor cores, a kernel works on its data as they are. Those for tf32 take f32.
  if (others == nullptr) others = narrowest_input_of(wide);
  if (others == nullptr && *operands == formats::tf32) others = &formats::f32;
  // Several narrow products can make up one wide one, and then the difference is far smaller.
  if (others == nullptr || others->fraction_bits <= operands->fraction_bits ||
      (distance && distance->relative < std::ldexp(1, -8 - operands->fraction_bits)))
    return std::nullopt;
  Cause found =
      cause(operands->name,
            fmt::format(
                "tensor cores multiply in {}, which has {} bits of fraction, where the other run's {} has {}",
                operands->name, operands->fraction_bits, others->name, others->fraction_bits));
  if (*operands == formats::tf32)
    found.remedy =
        "to keep f32, turn TF32 off: torch.backends.cuda.matmul.allow_tf32 and "
        "torch.backends.cudnn.allow_tf32 in PyTorch, "
        "input_precision=\"ieee\" in Triton, or NVIDIA_TF32_OVERRIDE=0 for cuBLAS and cuDNN";
  return found;
}

}  // namespace

std::optional<Cause> reduced_precision(const LaunchInRecording& a, const LaunchInRecording& b) {
  const std::optional<Distance> distance = distance_between(a.recording, a.output, b.recording, b.output);
  const std::optional<Cause> cause = narrowing(a, b, "second", distance);
  return cause ? cause : narrowing(b, a, "first", distance);
}

}  // namespace lastbit::drift
