#include "drift/recording/kernel_code.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/search.h"

namespace lastbit::drift {
namespace {

namespace note = hashing::note;

// The note that a region gets if it varies by more than this instruction's rounding.
constexpr auto formats_by_modifier =
    std::to_array<std::pair<std::string_view, hashing::Word>>({{".F32", note::beyond_f32_rounding},
                                                               {".F64", note::beyond_f64_rounding},
                                                               {".F16", note::beyond_f16_rounding},
                                                               {".BF16", note::beyond_bf16_rounding}});

// A compare-and-swap loop and a TMA reduction do not say their format.
hashing::Word formats_of(const SassSite& site) {
  hashing::Word any = 0;
  for (const auto& [modifier, bit] : formats_by_modifier) {
    if (contains(site.mnemonic, modifier)) return bit;
    any |= bit;
  }
  return any;
}

// An atomic addition that the hardware lacks is a loop around a compare-and-swap.
std::vector<SassSite> possible_additions(const SassEffects& effects) {
  std::vector<SassSite> sites = effects.float_atomics;
  std::ranges::copy_if(effects.ordering_atomics, std::back_inserter(sites),
                       [](const SassSite& site) { return contains(site.mnemonic, ".CAS"); });
  return sites;
}

// One launch, run again from a snapshot of its memory. All that it writes is one position.
class ReplayedLaunch final : public Experiment {
 public:
  ReplayedLaunch(const KernelCode& code, const Replay& replay)
      : sites(possible_additions(code.effects)), replay_(replay) {}

  const std::vector<SassSite> sites;

  [[nodiscard]] Interventions interventions() const override { return {}; }
  Observation observe(const Conditions& /*conditions*/, unsigned /*runs*/) override {
    return {replay_.runs, replay_.distinct};
  }
  [[nodiscard]] Positions compare(const Observation& one, const Observation& /*other*/) const override {
    return Positions(one.varies() ? 1 : 0);
  }
  std::optional<Strings> places(CauseKind /*kind*/, const Conditions& /*conditions*/) override {
    Strings lines;
    for (const SassSite& site : sites) append_once(lines, users_line(site.locations));
    return lines;
  }
  [[nodiscard]] bool only_rounds(const Observation& /*seen*/) const override {
    hashing::Word formats = 0;
    for (const SassSite& site : sites) formats |= formats_of(site);
    return std::ranges::all_of(replay_.notes, [&](std::uint8_t notes) {
      return (notes & note::spread_measured) != 0 && (notes & formats) != formats;
    });
  }

 private:
  const Replay& replay_;
};

std::string site_text(const SassSite& site) {
  const std::string line = users_line(site.locations);
  return line.empty() ? site.mnemonic : fmt::format("{} at {}", site.mnemonic, line);
}

Cause atomic_cause(const SassSite& site, Proof proof, const std::string& more) {
  return {.kind = CauseKind::atomic_order,
          .proof = std::move(proof),
          .detail = fmt::format(
              "the kernel adds floats atomically ({}), so its sums depend on which thread arrives first{}",
              site.mnemonic, more),
          .location = users_line(site.locations)};
}

Strings suspects_in(const SassEffects& effects) {
  Strings suspects;
  if (!effects.float_atomics.empty())
    suspects.push_back("a float atomic, " + site_text(effects.float_atomics.front()));
  if (!effects.ordering_atomics.empty())
    suspects.push_back("an atomic whose old value is used, " + site_text(effects.ordering_atomics.front()));
  if (!effects.clock_reads.empty())
    suspects.push_back("a reading of the clock, " + site_text(effects.clock_reads.front()));
  if (effects.reads_shared_memory) suspects.emplace_back("reads of shared memory");
  return suspects;
}

}  // namespace

std::optional<Cause> replayed_cause(const KernelCode& code, const Replay& replay) {
  ReplayedLaunch launch(code, replay);
  const Trace trace = find_causes(launch, launch.observe({}, replay.runs));
  if (trace.findings.empty() || trace.findings.front().cause.kind != CauseKind::atomic_order)
    return std::nullopt;
  Cause cause = atomic_cause(launch.sites.front(), trace.findings.front().cause.proof,
                             ". Replayed alone, it varies only by rounding");
  if (trace.atomics.size() > 1)
    cause.detail += fmt::format("; it has such atomics at {}", join(trace.atomics, ", "));
  return cause;
}

std::optional<Cause> suspected_cause(const KernelCode& code) {
  if (code.effects.float_atomics.empty()) return std::nullopt;
  const SassSite& site = code.effects.float_atomics.front();
  return atomic_cause(site, proof::Reading{site.mnemonic}, "");
}

std::string findings_on(const KernelCode& code, const Replay& replay) {
  if (replay.runs > 0 && !replay.varies()) {
    return fmt::format(
        "{} replays of this launch on identical inputs agreed, so look at what the host gives it, such as "
        "the "
        "order "
        "of its operands",
        replay.runs);
  }
  Strings parts;
  if (replay.varies()) {
    parts.push_back(fmt::format(
        "{} replays of this launch on identical inputs gave {} results{}", replay.runs, replay.distinct,
        code.effects.float_atomics.empty() ? "" : ", too far apart to come from the order of a sum"));
  }
  if (!code.problem.empty()) {
    parts.push_back("its code could not be read: " + code.problem);
  } else if (const Strings suspects = suspects_in(code.effects); !suspects.empty()) {
    parts.push_back(
        fmt::format("its code has {}, but nothing shows that to be the cause", join(suspects, ", and ")));
  }
  parts.emplace_back("compute-sanitizer --tool racecheck, or initcheck, may show more");
  return join(parts, "; ");
}

}  // namespace lastbit::drift
