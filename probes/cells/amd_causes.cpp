#include "probes/cells/cell_family.h"

#include <fmt/core.h>

#include <algorithm>

#include "listings/amdgpu/reader.h"

namespace lastbit {
namespace {

bool kept_a_signalling_nan(const Sample& sample) {
  return !sample.right && sample.inputs.size() == 2 && sample.got.is_nan() &&
         std::ranges::any_of(sample.inputs, &Value::is_signalling);
}

}  // namespace

void try_without_ieee_mode(CellTally& tally, Device& device, const CompiledSubject& compiled, unsigned lane,
                           const Samples& samples) {
  std::vector<Member*> members;
  std::vector<kernels::Operands> operands;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (!kept_a_signalling_nan(samples[i])) continue;
    members.push_back(&tally.members[i]);
    operands.push_back({samples[i].inputs[0].bits, samples[i].inputs[1].bits});
  }
  if (members.empty()) return;
  const std::string& binary = compiled.binary->bytes;
  const CompiledSubject without{std::make_shared<SharedBinary>(amdgpu::with_ieee_mode_off(binary)),
                                compiled.index, compiled.specification};
  if (without.binary->bytes == binary) return;
  const std::unique_ptr<Subject> subject = load_subject(device, without);
  subject->lane = lane;
  const auto got = results_on(*subject, operands);
  for (std::size_t i = 0; i < members.size(); ++i) members[i]->without_ieee_mode = got[i];
  tally.instruction = amdgpu::first_mnemonic(binary, compiled.kernel(),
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
  const proof::Intervention cleared{"the IEEE mode bit cleared", differed, inputs_where(wrong, is_wrong)};
  for (Cause& cause : result.causes) {
    if (cause.kind != CauseKind::nan_handling || cause.count != differed || !basis_of(cleared)) continue;
    cause.proof = cleared;
    cause.detail += fmt::format(
        ". The kernel runs with AMD's IEEE mode bit set, under which {} returns NaN for a signalling NaN, "
        "and the compiler did not quiet (canonicalise) its inputs first",
        mnemonic.empty() ? "the instruction" : mnemonic);
    cause.remedy =
        "canonicalise the inputs, as Clang does unless -fno-honor-nans or -ffast-math is given; or with one "
        "of those, add -mno-amdgpu-ieee";
  }
}

}  // namespace lastbit
