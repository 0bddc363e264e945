#include "drift/recording/nan_trails.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <bit>
#include "drift/recording/counterparts.h"
#include "listings/elf_file.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_hops_in_pool = 4096;
// In bytes. A library passes limits and leftovers that have nothing to do with its result.
constexpr std::size_t most_plain_arguments = 128;

bool has_float_inputs(const Recording& recording, const Event& event) {
  return std::ranges::any_of(recording.slots_of(event), [&](const Slot& slot) {
    return !slot.is_written() && values_before(recording, slot);
  });
}

bool writes_in_place(const Recording& recording, const Event& event) {
  const Site& site = recording.sites[event.site];
  return site.phase != wire::Phase::backward && site.operation.ends_with('_') &&
         site.operation != "aten::copy_";
}

class TrailFinder {
 public:
  explicit TrailFinder(const Recording& recording) : recording_(recording) {}

  std::vector<Trail> run() {
    if (std::ranges::none_of(recording_.values,
                             [](const auto& entry) { return entry.second.size() > sizeof(wire::Values); }))
      return {};
    find_ends();
    // An infinity that becomes a NaN is best told by that trail.
    std::ranges::stable_sort(ends_, {}, [](const End& end) { return end.stop.special; });
    for (const End& end : ends_) walk_back(end);
    std::ranges::stable_sort(starts_);
    std::vector<Trail> trails;
    std::set<std::tuple<Index, Index, Special>> places;
    for (const Stop& start : starts_) {
      const Event& event = recording_.events[start.event];
      if (event.kernel != none && !places.emplace(event.kernel, event.site, start.special).second) continue;
      Trail& trail = trails.emplace_back();
      for (Stop stop = start; stop.event != none; stop = links_.at(stop).next) trail.stops.push_back(stop);
      trail.harm = links_.at(start).end->harm;
      trail.harm_launch = recording_.events[links_.at(start).end->event].launch;
    }
    return trails;
  }

 private:
  struct End {
    Stop stop;
    Harm harm;
    Index event;
  };
  struct Link {
    Stop next;
    const End* end;
  };

  [[nodiscard]] bool holds_floats(const Slot& slot) const {
    return hashing::is_float(slot.element) || values_after(recording_, slot);
  }

  // For each event, whether the CPU reads integers that follow from its own with no float between.
  [[nodiscard]] std::vector<bool> deciding_events() const {
    std::vector<bool> decides(recording_.events.size());
    for (Index e = decides.size(); e-- > 0;) {
      const Event& event = recording_.events[e];
      for (const Slot& slot : recording_.slots_of(event)) {
        if (slot.element != hashing::Element::other && slot.element != hashing::Element::index) continue;
        if (recording_.is_result(event, slot)) decides[e] = true;

        if ((decides[e] || slot.is_payload()) && slot.writer != none && !slot.is_written())
          decides[slot.writer] = true;
      }
      if (decides[e] && std::ranges::any_of(recording_.slots_of(event), [&](const Slot& slot) {
            return slot.is_written() && holds_floats(slot);
          }))
        decides[e] = false;
    }
    return decides;
  }

  void find_ends() {
    const std::vector<bool> decides = deciding_events();
    bool has_results = false;
    std::vector<End> all;
    for (Index e = 0; e < recording_.events.size(); ++e) {
      const Event& event = recording_.events[e];
      for (Index s = event.first_slot; s < event.first_slot + event.slot_count; ++s) {
        const Slot& slot = recording_.slots[s];
        const bool is_result = recording_.is_result(event, slot);
        has_results = has_results || is_result;
        const std::optional<Values> values = values_after(recording_, slot);
        for (const Special special : {Special::nan, Special::infinity}) {
          if (count_of(values, special) == 0) continue;
          const Stop stop{e, s, special};
          if (is_result) {
            ends_.push_back({stop, Harm::reaches_host, e});
          } else if (slot.is_written() && recording_.allocations[slot.allocation].owner &&
                     recording_.sites[event.site].phase == wire::Phase::optimizer) {
            ends_.push_back({stop, Harm::spoils_weights, e});
          } else if (const Stop source = decides[e] && special == Special::nan && event.kernel != none
                                             ? source_of(e, s, special)
                                             : Stop{};
                     source.event != none) {
            ends_.push_back({source, Harm::decides_integers, e});
          } else if (!has_results && slot.is_written() && special == Special::nan) {
            all.push_back({stop, Harm::unknown, e});
          }
        }
      }
    }
    if (!has_results) append(ends_, all);
  }

  // Where the specials that an event finds in a slot were put there. It is the event itself if the host wrote
  // them.
  [[nodiscard]] Stop source_of(Index e, Index s, Special special) const {
    const Slot* slot = &recording_.slots[s];
    if (count_of(values_before(recording_, *slot), special) == 0 ||
        is_leftover(recording_, recording_.events[e], *slot))
      return {};
    for (std::size_t hop = 0;
         hop < most_hops_in_pool && slot->writer != none && (hop > 0 || slot->origin == Origin::event);
         ++hop) {
      const Event& writer = recording_.events[slot->writer];
      const Slot* earlier = nullptr;
      for (Index w = writer.first_slot; w < writer.first_slot + writer.slot_count; ++w) {
        const Slot& own = recording_.slots[w];
        if (own.allocation != slot->allocation || !own.is_written() || own.is_payload() ||
            !own.overlaps(*slot))
          continue;
        // A window also holds other buffers, so only new specials are the writer's.
        const std::uint64_t had =
            own.extent == wire::Extent::window ? count_of(values_before(recording_, own), special) : 0;
        const std::optional<Values> left = values_after(recording_, own);
        if (count_of(left, special) > had || (!left && !slot->is_part())) return {slot->writer, w, special};
        if (had > 0) earlier = &own;
      }
      if (earlier == nullptr) return {};
      slot = earlier;
    }
    return slot->is_part() ? Stop{} : Stop{e, s, special};
  }

  // A buffer is often filled with NaNs on purpose, and then overwritten. NaNs that arithmetic makes have
  // other bits.
  [[nodiscard]] bool has_overwritten(const Stop& stop, const Stop& source) const {
    const Slot& slot = recording_.slots[stop.slot];
    const Event& event = recording_.events[stop.event];
    const Event& filler = recording_.events[source.event];
    if (event.kernel == none ||
        (filler.action != Action::fill && (filler.kernel == none || has_float_inputs(recording_, filler) ||
                                           values_before(recording_, recording_.slots[source.slot]))))
      return false;
    if (event.operation != 0 && filler.operation == event.operation &&
        recording_.sites[event.site].operation.starts_with("aten::"))
      return true;
    const std::optional<Values> before = values_before(recording_, slot);
    const std::optional<Values> after = values_after(recording_, slot);
    return stop.special == Special::nan && before && after &&
           before->first_nan_bits != after->first_nan_bits && !writes_in_place(recording_, event);
  }

  [[nodiscard]] std::vector<Stop> sources_of(const Stop& stop, Special special) const {
    const Event& event = recording_.events[stop.event];
    std::vector<Stop> sources;
    if (event.action == Action::fill ||
        (event.action == Action::to_device &&
         count_of(values_after(recording_, recording_.slots_of(event).back()), special) > 0))
      return sources;
    for (Index s = event.first_slot; s < event.first_slot + event.slot_count; ++s) {
      const Slot& slot = recording_.slots[s];
      const bool is_own = slot.region == recording_.slots[stop.slot].region;
      // What another result overwrites is no input, unless it is updated in place.
      if (slot.is_payload() || (!is_own && slot.is_written() && slot.extent == wire::Extent::window))
        continue;
      if (is_own && slot.extent == wire::Extent::window &&
          count_of(values_after(recording_, slot), special) >
              count_of(values_before(recording_, slot), special))
        continue;
      const Stop source = source_of(stop.event, s, special);
      if (source.event == none || source == stop ||
          (slot.is_written() && source.event != stop.event &&
           has_overwritten({stop.event, s, special}, source)))
        continue;
      sources.push_back(source);
    }
    return sources;
  }

  void walk_back(const End& end) {
    if (!links_.try_emplace(end.stop, Link{{}, &end}).second) return;
    for (std::vector waiting{end.stop}; !waiting.empty();) {
      const Stop stop = waiting.back();
      waiting.pop_back();
      const Slot& slot = recording_.slots[stop.slot];
      const bool is_from_host = slot.origin != Origin::event &&
                                count_of(values_before(recording_, slot), stop.special) > 0 &&
                                !slot.is_part() && !slot.is_payload();
      std::vector<Stop> sources = is_from_host ? std::vector<Stop>{} : sources_of(stop, stop.special);
      if (sources.empty() && recording_.events[stop.event].action != Action::to_host) {
        starts_.push_back(stop);
        if (stop.special == Special::nan && !is_from_host && recording_.events[stop.event].kernel != none)
          sources = sources_of(stop, Special::infinity);
      }
      for (const Stop& source : sources) {
        if (links_.try_emplace(source, Link{stop, &end}).second) waiting.push_back(source);
      }
    }
  }

  const Recording& recording_;
  std::vector<End> ends_;
  std::map<Stop, Link> links_;
  std::vector<Stop> starts_;
};

// Code that cannot be read is taken to.
bool computes(const KernelCode& code) {
  return !code.problem.empty() || !code.effects.formats.empty() || !code.effects.matrix_formats.empty() ||
         std::ranges::any_of(code.listing, [](const Routine& routine) {
           return std::ranges::any_of(routine.instructions,
                                      [](const Instruction& own) { return own.kind != Arithmetic::minmax; });
         });
}

bool is_among_arguments(const Event& event, Special special) {
  const auto is_wanted = [&](double value) {
    return special == Special::nan ? std::isnan(value) : std::isinf(value);
  };
  for (std::size_t at = 0; at + 4 <= event.arguments.size(); at += 4) {
    const auto word = record_at<std::uint32_t>(event.arguments, at);
    // A negative integer is a NaN too, but has bits in its low half.
    if (word % 0x10000 == 0 && (word >> 16U & 0x7fffU) <= 0x7fc0 && is_wanted(std::bit_cast<float>(word)))
      return true;
    if (at % 8 == 4 && word % 0x80000 == 0 && record_at<std::uint32_t>(event.arguments, at - 4) == 0 &&
        is_wanted(record_at<double>(event.arguments, at - 4)))
      return true;
  }
  return false;
}

}  // namespace

std::vector<Trail> trails_in(const Recording& recording) { return TrailFinder(recording).run(); }

Trail from_stop(Trail trail, std::size_t stop) {
  trail.stops.erase(trail.stops.begin(), trail.stops.begin() + static_cast<std::ptrdiff_t>(stop));
  return trail;
}

bool starts_with_constant(const Recording& recording, const Trail& trail, KernelCodes& codes) {
  const Stop& start = trail.stops.front();
  const Event& event = recording.events[start.event];
  const Slot& slot = recording.slots[start.slot];
  return event.kernel == none ||
         (slot.origin != Origin::event && count_of(values_before(recording, slot), start.special) > 0) ||
         ((event.arguments.size() <= most_plain_arguments || !has_float_inputs(recording, event)) &&
          is_among_arguments(event, start.special)) ||
         !computes(codes.of(event.kernel));
}

std::vector<std::size_t> computing_stops(const Recording& recording, const Trail& trail, KernelCodes& codes,
                                         std::size_t most) {
  std::vector<std::size_t> found;
  for (std::size_t i = 1; i < trail.stops.size() && found.size() < most; ++i) {
    const Stop& stop = trail.stops[i];
    const Index kernel = recording.events[stop.event].kernel;
    const std::optional<Values> before = values_before(recording, recording.slots[stop.slot]);
    const std::optional<Values> after = values_after(recording, recording.slots[stop.slot]);
    // It wrote another part of the buffer.
    const bool has_left_them =
        recording.slots[trail.stops[i - 1].slot].allocation == recording.slots[stop.slot].allocation &&
        before && after && count_of(after, stop.special) <= count_of(before, stop.special) &&
        before->first_nan_bits == after->first_nan_bits;
    if (kernel != none && !has_left_them && computes(codes.of(kernel))) found.push_back(i);
  }
  return found;
}

}  // namespace lastbit::drift
