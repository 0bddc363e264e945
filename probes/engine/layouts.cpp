// Array libraries have other code for the end of an array, and for one that is strided or not aligned.
#include <fmt/core.h>

#include "probes/engine/counter.h"

namespace lastbit {
namespace {

constexpr std::uint64_t places = 1024;

// Evenly spaced inputs of a set of all encodings include the zeros, the infinities and both kinds of NaN.
void add_sample(std::vector<kernels::Operands>& sample, const Counter& counter, std::uint64_t seed) {
  const std::uint64_t step = std::max<std::uint64_t>(counter.size() / (places / 2), 1);
  for (std::uint64_t index = 0; index < counter.size(); index += step) {
    sample.push_back(counter.input(index));
    const std::uint64_t offset = index / step % 4 == 3 ? 1 : kernels::random_bits(seed, index) % step;
    if (step > 1) sample.push_back(counter.input(std::min(index + offset, counter.size() - 1)));
  }
}

}  // namespace

Result Counter::compare_layouts(Result result, const std::vector<const Counter*>& sets) {
  std::vector<kernels::Operands> sample;
  for (const Counter* set : sets) add_sample(sample, *set, terms_.seed);
  const TimeoutScope timed(with_.heartbeat);
  const Format& out = output_format(probe_.specification);
  const std::vector<kernels::U64> usual = results_on(*subject_, sample);
  std::vector<bool> is_wrong_somehow(sample.size());
  Strings same;
  result.verdict = Verdict::pass;
  for (const std::string& layout : subject_->other_layouts()) {
    subject_->layout = layout;
    ++with_.heartbeat.beats;
    std::vector<kernels::U64> got;
    try {
      got = results_on(*subject_, sample);
    } catch (const Raised& error) {
      result.warnings.push_back(fmt::format("It does not take {}: it raised {}", layout, error.what()));
      continue;
    }
    std::vector<std::size_t> differing;
    std::vector<std::size_t> wrong;
    for (std::size_t i = 0; i < sample.size(); ++i) {
      if (got[i] == usual[i] || (Value{&out, got[i]}.is_nan() && Value{&out, usual[i]}.is_nan())) continue;
      differing.push_back(i);
      if (!is_wrong(sample[i], got[i], usual[i])) continue;
      wrong.push_back(i);
      is_wrong_somehow[i] = true;
    }
    if (differing.empty()) {
      same.push_back(layout);
      continue;
    }
    const std::vector<std::size_t>& shown = wrong.empty() ? differing : wrong;
    Witness witness = make_witness(values_of(probe_.specification, sample[shown[0]]), {&out, got[shown[0]]},
                                   {&out, usual[shown[0]]});
    witness.text = replaced(witness.text, ", expected ", ", and in a long array ");
    result.causes.push_back(
        {.kind = CauseKind::changed_kernel,
         .proof = proof::Intervention{"the same inputs in a long, contiguous array", differing.size(), 0},
         .count = shown.size(),
         .detail = fmt::format("it computes {} values for {}", wrong.empty() ? "other" : "wrong", layout),
         .remedy = wrong.empty()
                       ? ""
                       : "look at how it indexes and masks its arrays, and at its code for their ends",
         .allowed_by = wrong.empty() ? "each of those results is acceptable too" : "",
         .witness = witness});
    result.witnesses.push_back(witness);
    result.verdict = std::max(result.verdict, wrong.empty() ? Verdict::allowed : Verdict::fail);
  }
  subject_->layout.clear();
  result.checked = sample.size();
  result.mismatches = std::ranges::count(is_wrong_somehow, true);
  const std::string inputs = plural(sample.size(), "sampled input");
  if (result.verdict != Verdict::pass) {
    result.summary =
        fmt::format("Its results depend on the length or the layout of the array, among {}.", inputs);
  } else if (!same.empty()) {
    result.summary =
        fmt::format("A sample of {} gives the same in {}.", plural(sample.size(), "input"), join(same, "; "));
  }
  return result;
}

}  // namespace lastbit
