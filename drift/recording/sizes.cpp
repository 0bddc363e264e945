#include "drift/recording/sizes.h"

#include <algorithm>
#include "drift/recording/names.h"
#include "drift/recording/values.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_modules = 4096;

std::pair<const Recording&, const Event&> better_named(const Recording& a, const Recording& b, Pair events) {
  const auto worth = [](const Site& site) {
    return site.module.empty() ? (site.stack.empty() ? 0 : 1) : (site.is_compiled ? 2 : 3);
  };
  if (worth(a.sites[a.events[events.a].site]) > worth(b.sites[b.events[events.b].site]))
    return {a, a.events[events.a]};
  return {b, b.events[events.b]};
}

// A sketch cannot see a difference below the rounding of its own sums.
std::optional<Distance> distance_of(const Recording& a, const Recording& b, Pair output) {
  std::optional<Distance> distance = distance_between(a, a.slots[output.a], b, b.slots[output.b]);
  return distance && !distance->largest && distance->relative < 1e-15 ? std::nullopt : distance;
}

// Whether later launches of the kernel, which the other run lacks, go on to fill the buffer.
bool is_split(const Recording& recording, const std::vector<Index>& extra, Index event, Index output) {
  return std::any_of(std::ranges::upper_bound(extra, event), extra.end(), [&](Index e) {
    return recording.events[e].kernel == recording.events[event].kernel &&
           std::ranges::any_of(recording.slots_of(recording.events[e]), [&](const Slot& slot) {
             return slot.is_written() && slot.allocation == recording.slots[output].allocation;
           });
  });
}

}  // namespace

void add_names_and_size(const Recording& a, const Recording& b, const Divergence& divergence,
                        const DifferenceSource& source, DriftDetails& details) {
  if (source.start == Start::extra_event) {
    source.other.a != none ? add_names(a, a.events[source.other.a], details)
                           : add_names(b, b.events[source.other.b], details);
  } else {
    const auto [recording, event] = better_named(a, b, source.event);
    add_names(recording, event, details);
  }
  Pair measured = source.measured.a == none ? source.output : source.measured;
  if (is_split(a, divergence.only_in_a, source.event.a, measured.a) ||
      is_split(b, divergence.only_in_b, source.event.b, measured.b)) {
    const Pair whole = divergence.first_result ? divergence.first_result->output : Pair{};
    if (whole.a == none || a.slots[whole.a].allocation != a.slots[measured.a].allocation) return;
    measured = whole;
  }
  if (const std::optional<Distance> distance = distance_of(a, b, measured)) {
    details.relative_error = distance->relative;
    details.max_abs_error = distance->largest;
    details.estimated = !distance->largest;
  }
}

std::vector<ModuleDrift> drift_by_module(const Recording& a, const Recording& b, const Divergence& divergence,
                                         const DifferenceSource& source) {
  std::vector<ModuleDrift> modules;
  const Event& start = a.events[source.event.a];
  for (const NamedLaunch& launch : divergence.named_launches) {
    const Event& own = a.events[launch.event.a];
    if (own.step != start.step || own.process != start.process) continue;
    const auto [recording, event] = better_named(a, b, launch.event);
    const Site& site = recording.sites[event.site];
    const std::string phase = phase_name(site.phase);
    const bool is_past_start = launch.event.a > source.event.a;
    if (modules.empty() || modules.back().module != site.module || modules.back().phase != phase) {
      if (modules.size() >= most_modules && is_past_start) break;
      if (modules.size() >= most_modules)
        modules.erase(modules.begin(), modules.begin() + (most_modules / 2));
      modules.push_back({site.module, phase, own.launch});
    }
    // Scratch memory may differ before the source does.
    if (launch.output.a == none || launch.event.a < source.event.a) continue;
    modules.back().differs = true;
    if (const std::optional<Distance> distance =
            distance_of(a, b, is_past_start ? launch.output : source.measured))
      modules.back().relative_error = distance->relative;
  }
  return modules;
}

}  // namespace lastbit::drift
