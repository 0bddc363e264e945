#include "probes/engine/amd_causes.h"

#include <fmt/core.h>

#include <algorithm>

#include "listings/amdgpu/reader.h"
#include "probes/engine/problem.h"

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

bool kept_a_signalling_nan(const Sample& sample) {
  return !sample.right && sample.inputs.size() == 2 && sample.got.is_nan() &&
         std::ranges::any_of(sample.inputs, &Value::is_signalling);
}

}  // namespace

void try_without_ieee_mode(CellTally& tally, Device& device, const CompiledProbe& compiled, unsigned lane,
                           const Specification& specification, const Samples& samples) {
  std::vector<Member*> members;
  std::vector<kernels::Operands> operands;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (!kept_a_signalling_nan(samples[i])) continue;
    members.push_back(&tally.members[i]);
    operands.push_back({samples[i].inputs[0].bits, samples[i].inputs[1].bits});
  }
  if (members.empty()) return;
  const std::string& binary = compiled.binary->bytes;
  const CompiledProbe without{std::make_shared<SharedBinary>(amdgpu::with_ieee_mode_off(binary)),
                              compiled.index};
  if (without.binary->bytes == binary) return;

  Subject subject = load_subject(device, without);
  subject.lane = lane;
  const std::vector<std::uint64_t> got = run_subject(device, subject, problem_of(specification), operands);
  for (std::size_t i = 0; i < members.size(); ++i) members[i]->without_ieee_mode = got[i];
  tally.instruction = mnemonic_in(binary, fmt::format("lastbit_map_{}", compiled.index),
                                  [](const Instruction& i) { return i.returns_signalling; });
}

void blame_ieee_mode(Result& result, const Specification& specification, const Samples& samples,
                     const std::string& mnemonic) {
  Samples wrong = samples;
  std::erase_if(wrong, [](const Sample& sample) { return !kept_a_signalling_nan(sample); });
  const auto is_wrong = [](const Sample& sample) { return !sample.right; };
  const std::uint64_t differed = inputs_where(wrong, is_wrong);
  for (Sample& sample : wrong) {
    sample.got.bits = sample.without_ieee_mode.value_or(sample.got.bits);
    sample = judged(specification, sample);
  }
  const proof::Intervention cleared{"clearing the IEEE mode bit", differed, inputs_where(wrong, is_wrong)};
  for (Cause& cause : result.causes) {
    if (cause.kind != CauseKind::nan_handling || cause.count != differed || !basis_of(cleared)) continue;
    cause.proof = cleared;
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
