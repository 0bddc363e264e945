// What the code of a launch that varies suggests, where no experiment has found the cause.
#include "drift/recording/kernel_code.h"

#include <fmt/core.h>
#include "causes/kernel_experiment.h"

namespace lastbit::drift {
namespace {

std::string site_text(const SassSite& site) {
  const std::string line = users_line(site.locations);
  return line.empty() ? site.mnemonic : fmt::format("{} at {}", site.mnemonic, line);
}

Strings suspects_in(const SassEffects& effects) {
  Strings suspects;
  if (!effects.float_atomics.empty())
    suspects.push_back("a float atomic, " + site_text(effects.float_atomics.front()));
  if (!effects.ordering_atomics.empty())
    suspects.push_back("an atomic whose old value is used, " + site_text(effects.ordering_atomics.front()));
  if (!effects.clock_reads.empty())
    suspects.push_back("a reading of the clock, " + site_text(effects.clock_reads.front()));
  if (!effects.shared_loads.empty()) suspects.emplace_back("reads of shared memory");
  return suspects;
}

}  // namespace

Cause atomic_risk(const std::string& mnemonic, const std::string& location) {
  return {.kind = CauseKind::atomic_order,
          .proof = proof::Reading{mnemonic},
          .detail = float_atomic_text(mnemonic),
          .location = location};
}

std::optional<Cause> suspected_cause(const KernelCode& code) {
  if (code.effects.float_atomics.empty()) return std::nullopt;
  const SassSite& site = code.effects.float_atomics.front();
  return atomic_risk(site.mnemonic, users_line(site.locations));
}

std::string findings_on(const KernelCode& code, const Replay& replay) {
  if (replay.is_steady() && replay.problem.empty()) {
    return fmt::format(
        "{} replays of this launch on identical inputs agreed, so look at what the host gives it, such as "
        "the order of its operands",
        replay.runs);
  }
  Strings parts;
  if (replay.varies())
    parts.push_back(fmt::format("{} replays of this launch on identical inputs gave {} results", replay.runs,
                                replay.distinct));
  if (!replay.problem.empty()) parts.push_back("no experiment could be made on it, as " + replay.problem);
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
