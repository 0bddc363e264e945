#include "probes/engine/counter.h"

#include "probes/engine/host_digest.h"

namespace lastbit {

Counter::Counter(Instruments& instruments, Probe probe, CompiledSubject compiled)
    : with_(instruments),
      probe_(std::move(probe)),
      compiled_(std::move(compiled)),
      terms_{with_.options.seed} {
  const TimeoutScope timed(with_.heartbeat);
  subject_ = load_subject(*with_.target.device, compiled_);
  if (!probe_.is_built_in()) return;
  const Compiler& compiler = *with_.target.compiler;
  terms_.permits = probe_.permits;
  append(terms_.permits,
         permits_of(with_implied(compiler, flags_in_force(with_.options, compiler.family()))));
  if (compiler.family() == CompilerFamily::clang_cuda)
    terms_.permits.push_back(
        {Situation::approximate_root, "Clang's sqrtf for CUDA is approximate by default"});
}

Tally Counter::count(IndexRange range) {
  const TimeoutScope timed(with_.heartbeat);
  Tally tally = terms_;
  for (subject_->lane = 0; subject_->lane < lanes(); ++subject_->lane)
    tally.lanes.push_back(count_lane(range, !has_counted_));
  has_counted_ = true;
  return tally;
}

std::uint64_t Counter::digest_of(IndexRange range) {
  const auto one_at_a_time = [&] {
    std::vector<kernels::Operands> operands;
    for (std::uint64_t index = range.begin; index < range.end; ++index) operands.push_back(input(index));
    const auto got = results_on(*subject_, operands);
    return digest_of_results(range.begin, got.data(), sizeof got[0], got.size());
  };
  const TimeoutScope timed(with_.heartbeat);
  std::uint64_t digest = 0;
  for (subject_->lane = 0; subject_->lane < lanes(); ++subject_->lane, ++with_.heartbeat.beats) {
    const std::optional<std::uint64_t> quick =
        range.size() > longest_listed() ? quick_digest(range) : std::nullopt;
    digest += ((2 * subject_->lane) + 1) * (quick ? *quick : one_at_a_time());
  }
  return digest;
}

}  // namespace lastbit
