#include "drift/recording/nan_trails.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <bit>
#include <ranges>
#include "drift/recording/counterparts.h"
#include "listings/elf_file.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_stops = 4096;  // Of a trail, beside the one where it turns into NaNs.
// In bytes. A library passes limits and leftovers that have nothing to do with its result.
constexpr std::size_t most_plain_arguments = 128;

bool writes_in_place(const Recording& recording, const Event& event) {
  const Site& site = recording.sites[event.site];
  return site.phase != wire::Phase::backward && site.operation.ends_with('_') &&
         site.operation != "aten::copy_";
}

// Bytes of 0xff in a window start to count as NaNs when floats are written in front of them, since that
// changes the guess of its type. Arithmetic makes no NaN of those bits, and the writer's own would come
// first.
bool uncovers_old_fill(const Recording& recording, const Slot& slot) {
  const std::optional<Values> before = values_before(recording, slot);
  const std::optional<Values> after = values_after(recording, slot);
  return slot.extent == wire::Extent::window && after && after->is_guessed() && after->nans > 0 &&
         after->first_nan_bits == after->format().mask() && (!before || before->element != after->element);
}

class TrailFinder {
 public:
  explicit TrailFinder(const Recording& recording) : recording_(recording) {}

  std::vector<Trail> run() {
    if (std::ranges::none_of(recording_.values,
                             [](const auto& entry) { return entry.second.size() > sizeof(wire::Values); }))
      return {};
    find_ends();
    for (const End& end : ends_) walk_back(end);
    choose_ways();
    std::map<std::tuple<Index, Action, Index, Special>, std::pair<Stop, Stop>> places;
    for (const auto& [stop, link] : links_) {
      if (!link.is_start) continue;
      const Event& event = recording_.events[stop.event];
      Stop& longest = places.try_emplace({event.kernel, event.action, event.site, stop.special}, stop, stop)
                          .first->second.second;
      if (link.worth > links_.at(longest).worth) longest = stop;
    }
    std::set<Stop> starts;
    for (const auto& [place, both] : places) starts.insert({both.first, both.second});
    std::vector<Trail> trails;
    trails.reserve(starts.size());
    for (const Stop& start : starts) trails.push_back(trail_from(start));
    return trails;
  }

 private:
  struct End {
    Stop stop;
    Harm harm;
    Index event;
  };
  struct Link {
    std::vector<Stop> nexts;
    const End* end = nullptr;  // The surest that it leads to, and of those the first.
    bool is_start = false;
    bool starts_on_others = false;
    // Along the best way on, which is the first of `nexts`: whether it comes to NaNs, and its length.
    std::pair<bool, std::uint64_t> worth;
    bool ends_in_scalar = false;
  };

  // A check for NaNs may take them to the host by a short way on which nothing computes, so the longest way
  // counts.
  void choose_ways() {
    const auto rank = [](const End* end) {
      return end == nullptr ? std::pair(Harm::unknown, none)
                            : std::pair(std::max(end->harm, Harm::picks_index), end->event);
    };
    for (auto& [stop, link] : std::views::reverse(links_)) {
      link.worth = {stop.special == Special::nan, 1};
      for (Stop& next : link.nexts) {
        const Link& later = links_.at(next);
        if (link.end == nullptr || rank(later.end) < rank(link.end)) link.end = later.end;
        link.ends_in_scalar = link.ends_in_scalar || later.ends_in_scalar;
        if (const std::pair worth{later.worth.first, later.worth.second + 1}; worth > link.worth) {
          link.worth = worth;
          std::swap(next, link.nexts.front());
        }
      }
    }
  }

  [[nodiscard]] Trail trail_from(const Stop& start) const {
    const Link& first = links_.at(start);
    Trail trail{{start},
                first.end->harm,
                recording_.events[first.end->event].launch,
                first.ends_in_scalar,
                first.starts_on_others};
    for (const Link* link = &first;
         !link->nexts.empty() &&
         (trail.stops.size() < most_stops || trail.stops.back().special == Special::infinity);) {
      const Stop& next = link->nexts.front();
      if (trail.stops.size() < most_stops || next.special == Special::nan) trail.stops.push_back(next);
      link = &links_.at(next);
    }
    return trail;
  }

  [[nodiscard]] bool holds_floats(const Slot& slot) const {
    return hashing::is_float(slot.element) || values_after(recording_, slot);
  }

  // For each event, whether the CPU reads an index or one truth value that follows from its own integers,
  // with no float between.
  [[nodiscard]] std::vector<bool> deciding_events() const {
    std::vector<bool> decides(recording_.events.size());
    for (Index e = decides.size(); e-- > 0;) {
      const std::span slots = recording_.slots_of(recording_.events[e]);
      decides[e] = (decides[e] &&
                    std::ranges::none_of(
                        slots, [&](const Slot& slot) { return slot.is_written() && holds_floats(slot); })) ||
                   std::ranges::any_of(slots, [&](const Slot& slot) {
                     return recording_.is_result(recording_.events[e], slot) &&
                            (slot.element == hashing::Element::index ||
                             (slot.element == hashing::Element::other && slot.size == 1));
                   });
      for (const Slot& slot : slots) {
        const bool is_integer =
            slot.element == hashing::Element::other || slot.element == hashing::Element::index;
        if (decides[e] && is_integer && slot.writer != none && !slot.is_made) decides[slot.writer] = true;
      }
    }
    return decides;
  }

  [[nodiscard]] Harm harm_of_deciding(const Event& event, const Slot& input, const Values& values) const {
    const bool picks = std::ranges::any_of(recording_.slots_of(event), [](const Slot& slot) {
      return slot.is_written() && slot.element == hashing::Element::index;
    });
    if (!picks) return Harm::is_noticed;
    return input.offset == 0 || values.nans == element_count(input, values.element) ? Harm::picks_index
                                                                                    : Harm::may_pick_index;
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
                     event.kernel != none) {
            ends_.push_back({stop, Harm::spoils_weights, e});
          } else if (const Stop source = decides[e] && special == Special::nan && event.kernel != none
                                             ? source_of(e, s, special)
                                             : Stop{};
                     source.event != none) {
            if (values) ends_.push_back({source, harm_of_deciding(event, slot, *values), e});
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
    const Slot& slot = recording_.slots[s];
    if (count_of(values_before(recording_, slot), special) == 0 ||
        is_leftover(recording_, recording_.events[e], slot))
      return {};
    if (slot.origin != Origin::event) return slot.is_part() ? Stop{} : Stop{e, s, special};
    std::vector<const Slot*> passed;
    const Stop source = writer_behind(&slot, special, passed);
    for (const Slot* own : passed) sources_in_pools_[{own, special}] = source;
    return source;
  }

  [[nodiscard]] Stop writer_behind(const Slot* slot, Special special,
                                   std::vector<const Slot*>& passed) const {
    while (slot->writer != none) {
      if (const auto known = sources_in_pools_.find({slot, special}); known != sources_in_pools_.end())
        return known->second;
      if (slot->is_part()) passed.push_back(slot);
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
        if (special == Special::nan && uncovers_old_fill(recording_, own)) continue;
        if (count_of(left, special) > had || (!left && !slot->is_part())) return {slot->writer, w, special};
        if (had > 0) earlier = &own;
      }
      if (earlier == nullptr) return {};
      slot = earlier;
    }
    return {};
  }

  // A buffer is often filled with NaNs on purpose, and then overwritten. NaNs that arithmetic makes have
  // other bits.
  [[nodiscard]] bool has_overwritten(const Stop& stop, const Stop& source) const {
    const Slot& slot = recording_.slots[stop.slot];
    const Event& event = recording_.events[stop.event];
    const Event& filler = recording_.events[source.event];
    if (event.kernel == none) return false;
    const std::optional<Values> before = values_before(recording_, slot);
    const std::optional<Values> after = values_after(recording_, slot);
    if (filler.action != Action::fill && (filler.kernel == none || has_float_inputs(recording_, filler) ||
                                          values_before(recording_, recording_.slots[source.slot]))) {
      // Arithmetic in place would have kept the first NaN where it was.
      return filler.kernel != none && stop.special == Special::nan && count_of(after, Special::nan) > 0 &&
             before && after && (after->first_nan > before->first_nan || after->nans < before->nans) &&
             has_float_inputs(recording_, event) && !writes_in_place(recording_, event);
    }
    if (event.operation != 0 && filler.operation == event.operation &&
        recording_.sites[event.site].operation.starts_with("aten::"))
      return true;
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

  // Whether the launch may have added some of its own to those that it found in its result's place.
  [[nodiscard]] bool may_have_added(const Stop& stop, const std::vector<Stop>& sources) const {
    const Slot& slot = recording_.slots[stop.slot];
    const std::optional<Values> before = values_before(recording_, slot);
    const std::optional<Values> after = values_after(recording_, slot);
    return recording_.events[stop.event].kernel != none && before && after && !slot.is_part() &&
           std::ranges::all_of(sources,
                               [&](const Stop& source) {
                                 return recording_.slots[source.slot].allocation == slot.allocation;
                               }) &&
           count_of(before, stop.special) != count_of(after, stop.special);
  }

  void walk_back(const End& end) {
    const auto [first, is_new] = links_.try_emplace(end.stop);
    if (first->second.end == nullptr || end.harm < first->second.end->harm) first->second.end = &end;
    const Slot& read = recording_.slots[end.stop.slot];
    if (const std::optional<Values> values = values_after(recording_, read);
        values && end.harm == Harm::reaches_host)
      first->second.ends_in_scalar = element_count(read, values->element) == 1;
    for (std::vector<Stop> waiting(is_new ? 1 : 0, end.stop); !waiting.empty();) {
      const Stop stop = waiting.back();
      waiting.pop_back();
      const Slot& slot = recording_.slots[stop.slot];
      const bool is_from_host = slot.origin != Origin::event &&
                                count_of(values_before(recording_, slot), stop.special) > 0 &&
                                !slot.is_part() && !slot.is_payload();
      std::vector<Stop> sources = is_from_host ? std::vector<Stop>{} : sources_of(stop, stop.special);
      Link& link = links_.at(stop);
      link.starts_on_others = !sources.empty() && may_have_added(stop, sources);
      link.is_start = sources.empty() || link.starts_on_others;
      if (sources.empty() && stop.special == Special::nan && !is_from_host &&
          recording_.events[stop.event].kernel != none)
        sources = sources_of(stop, Special::infinity);
      for (const Stop& source : sources) {
        const auto [earlier, is_unseen] = links_.try_emplace(source);
        earlier->second.nexts.push_back(stop);
        if (earlier->second.end == nullptr) earlier->second.end = &end;
        if (is_unseen) waiting.push_back(source);
      }
    }
  }

  const Recording& recording_;
  std::vector<End> ends_;
  std::map<Stop, Link> links_;
  mutable std::map<std::pair<const Slot*, Special>, Stop> sources_in_pools_;
};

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

bool computes(const KernelCode& code) {
  return !code.problem.empty() || !code.effects.formats.empty() || !code.effects.matrix_formats.empty() ||
         std::ranges::any_of(code.listing, [](const Routine& routine) {
           return std::ranges::any_of(routine.instructions,
                                      [](const Instruction& own) { return own.kind != Arithmetic::minmax; });
         });
}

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
