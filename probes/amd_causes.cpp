#include "probes/amd_causes.h"

#include <fmt/core.h>

#include <algorithm>

#include "listings/amdgpu/reader.h"
#include "probes/problem.h"

namespace lastbit {
namespace {

// The first such instruction in the kernel or in a function that it might call. Empty if there is none, or no
// LLVM.
template <class Predicate>
std::string mnemonic_in(const std::string& binary, const std::string& kernel, Predicate wanted) {
  amdgpu::Reader reader;
  reader.names_values = false;
  reader.wanted = [&](const std::string& name) { return name == kernel || !name.starts_with("lastbit_"); };
  try {
    for (const Routine& routine : reader.read(binary)) {
      const auto found = std::ranges::find_if(routine.instructions, wanted);
      if (found != routine.instructions.end()) return found->mnemonic;
    }
  } catch (const Unavailable&) {
    return "";
  }
  return "";
}

}  // namespace

void blame_ieee_mode(Result& result, Device& device, const CompiledProbe& compiled, unsigned lane,
                     const Specification& specification, const Samples& samples) {
  Samples wrong = samples;
  std::erase_if(wrong, [](const Sample& s) {
    return s.right || !s.got.is_nan() || std::ranges::none_of(s.inputs, &Value::is_signalling);
  });
  if (wrong.empty() || operand_count(specification) != 2) return;
  const std::string& binary = compiled.binary->bytes;
  const CompiledProbe without{std::make_shared<SharedBinary>(amdgpu::with_ieee_mode_off(binary)),
                              compiled.index};
  if (without.binary->bytes == binary) return;

  Subject subject = load_subject(device, without);
  subject.lane = lane;
  std::vector<kernels::Operands> operands;
  for (const Sample& sample : wrong) operands.push_back({sample.inputs[0].bits, sample.inputs[1].bits});
  const std::vector<std::uint64_t> got = run_subject(device, subject, problem_of(specification), operands);
  for (std::size_t i = 0; i < wrong.size(); ++i) {
    wrong[i].got.bits = got[i];
    if (!judged(specification, wrong[i]).right) return;
  }

  const std::string mnemonic = mnemonic_in(binary, fmt::format("lastbit_map_{}", compiled.index),
                                           [](const Instruction& i) { return i.returns_signalling; });
  for (Cause& cause : result.causes) {
    if (cause.kind != CauseKind::nan_handling ||
        cause.count != inputs_where(wrong, [](const Sample&) { return true; }))
      continue;
    cause.basis = Basis::removed;
    cause.detail += fmt::format(
        ": the kernel runs with the IEEE mode bit set, under which {} returns a signalling operand quieted, "
        "and its inputs are not "
        "canonicalised first; with the bit cleared, it gives the number",
        mnemonic.empty() ? "the instruction" : mnemonic);
    cause.remedy =
        "canonicalise the inputs, as Clang does unless -fno-honor-nans or -ffast-math is given; or with one "
        "of those, add -mno-amdgpu-ieee";
  }
}

void blame_mixed_fma(Result& result, const std::string& binary, const std::string& kernel) {
  const auto cause = std::ranges::find(result.causes, CauseKind::signed_zero, &Cause::kind);
  if (cause == result.causes.end()) return;
  const std::string mnemonic =
      mnemonic_in(binary, kernel, [](const Instruction& i) { return contains(i.mnemonic, "_mix"); });
  if (mnemonic.empty()) return;
  cause->detail +=
      fmt::format(": the compiler made the product and the conversion one {}, which adds +0", mnemonic);
  if (cause->allowed_by.empty())
    cause->remedy =
        R"(keep the two apart, with asm("" : "+v"(product)) between them; -ffp-contract=off does not)";
}

}  // namespace lastbit
