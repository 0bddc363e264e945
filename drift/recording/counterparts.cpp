#include "drift/recording/counterparts.h"

#include <algorithm>
#include <map>

#include "drift/recording/values.h"
#include "listings/listing.h"

namespace lastbit::drift {
namespace {

// Relative distances. Unrelated buffers lie about 1.4 apart.
constexpr double surely_alike = 0.1;
constexpr double surely_unlike = 0.5;
// A sketch's sums round, so the same numbers in two formats lie this far apart.
constexpr double rounding_of_sketch = 1e-6;
constexpr std::ptrdiff_t most_candidates = 128;

bool has_written(const Recording& recording, const Slot& input) {
  return input.writer != none && recording.events[input.writer].kernel != none &&
         std::ranges::any_of(recording.slots_of(recording.events[input.writer]), [&](const Slot& own) {
           return own.is_written() && own.allocation == input.allocation &&
                  (!input.is_part() || own.offset - input.offset < input.size);
         });
}

// A model that is wrapped in another has longer names.
bool may_be_one_place(const Recording& a, const Event& one, const Recording& b, const Event& other) {
  const Site& own = a.sites[one.site];
  const Site& theirs = b.sites[other.site];
  return own.is_compiled || theirs.is_compiled || own.module.ends_with(theirs.module) ||
         theirs.module.ends_with(own.module) || own.module.starts_with(theirs.module + ".") ||
         theirs.module.starts_with(own.module + ".");
}

// For each event, whether anything takes its result, other than a launch of the same kernel that overwrites
// it.
std::vector<bool> used_events(const Recording& recording) {
  std::vector<bool> is_used(recording.events.size());
  const auto symbol_of = [&](const Event& event) {
    return event.kernel == none ? std::string_view()
                                : std::string_view(recording.kernels[event.kernel].symbol);
  };
  for (const Event& event : recording.events) {
    for (const Slot& slot : recording.slots_of(event)) {
      if (slot.writer != none &&
          (!slot.is_written() || symbol_of(event) != symbol_of(recording.events[slot.writer])))
        is_used[slot.writer] = true;
    }
  }
  return is_used;
}

std::string family_of(const Recording& recording, Index event) {
  const Index kernel = recording.events[event].kernel;
  return kernel == none ? "" : bare_name(recording.kernels[kernel].symbol);
}

}  // namespace

bool is_leftover(const Recording& recording, const Event& event, const Slot& slot) {
  return slot.is_workspace && event.operation != 0 && slot.writer != none &&
         recording.events[slot.writer].operation != event.operation;
}

Counterparts::Counterparts(const Recording& a, const Recording& b) : a_(a), b_(b), aligned_(align(a, b)) {
  part_doubtful_pairs();
  pair_by_values();
  pair_writers();
}

// A tensor of unknown type gets the rest of a block that is too small to split, and a pool's window ends at
// the next pointer. Neither size says what the program does.
bool Counterparts::have_same_size(Pair slots) const {
  const Slot& one = a_.slots[slots.a];
  const Slot& other = b_.slots[slots.b];
  if (one.size == other.size || (one.extent == wire::Extent::window && other.extent == wire::Extent::window))
    return true;
  return !one.is_payload() &&
         (one.element == hashing::Element::unknown || other.element == hashing::Element::unknown) &&
         a_.allocations[one.allocation].memory == Memory::tensor &&
         b_.allocations[other.allocation].memory == Memory::tensor &&
         std::max(one.size, other.size) - std::min(one.size, other.size) <= mebibyte;
}

// An autotuner gives one name to kernels with different parameters.
bool Counterparts::run_other_kernels(Pair events) const {
  const Index one = a_.events[events.a].kernel;
  const Index other = b_.events[events.b].kernel;
  if (one == none || other == none) return one != other;
  return a_.kernels[one].symbol != b_.kernels[other].symbol ||
         a_.kernels[one].parameters != b_.kernels[other].parameters;
}

bool Counterparts::is_shared(Side side, std::uint64_t hash) const {
  std::vector<std::uint64_t>& others = hashes_.at(1 - side);
  if (others.empty()) {
    others.push_back(0);
    for (const Slot& slot : recording(1 - side).slots) {
      if (slot.origin != Origin::event) others.push_back(slot.before);
      if (slot.is_written()) others.push_back(slot.after);
    }
    std::ranges::sort(others);
  }
  return std::ranges::binary_search(others, hash);
}

// A structure among the arguments often holds stale pointers, which only one of them has, or which lead to
// memory of another size.
void Counterparts::common_slots(Pair events, std::vector<Pair>& slots) const {
  slots.clear();
  if (run_other_kernels(events)) return match_slots(events, slots);
  const Event& one = a_.events[events.a];
  const Event& other = b_.events[events.b];
  const std::span own = a_.slots_of(one);
  const std::span others = b_.slots_of(other);
  const auto is_plain = [&](std::uint32_t key) {
    return one.kernel == none ||
           std::ranges::any_of(a_.kernels[one.kernel].parameters,
                               [&](wire::Parameter p) { return p.offset == key && p.size == 8; });
  };
  for (Index i = 0; i < own.size(); ++i) {
    const auto found = i < others.size() && others[i].key == own[i].key
                           ? others.begin() + i
                           : std::ranges::find(others, own[i].key, &Slot::key);
    if (found == others.end()) continue;
    const Pair pair{one.first_slot + i, other.first_slot + static_cast<Index>(found - others.begin())};
    if (have_same_size(pair) || is_plain(own[i].key) || (found->is_written() && own[i].is_written()))
      slots.push_back(pair);
  }
}

// How unlike two slots of different kernels are, as what they found or what they left. Nothing if they cannot
// be the same buffer.
std::optional<double> Counterparts::gap_between(Pair slots, bool is_input) const {
  const Slot& one = a_.slots[slots.a];
  const Slot& other = b_.slots[slots.b];
  const bool is_as_large = have_same_size(slots);
  if (one.is_part() && one.offset != other.offset) return std::nullopt;
  if (is_as_large && one.after == other.after) return 0;
  // An input that the other run has too is not what became of this one.
  if (is_input && !one.is_part() && (is_shared(0, one.before) || is_shared(1, other.before)))
    return std::nullopt;
  if (const std::optional<Distance> distance = distance_between(a_, one, b_, other))
    return is_input && distance->relative > surely_unlike
               ? std::nullopt
               : std::optional(distance->relative + (is_as_large ? 0 : surely_alike / 2));
  return is_as_large ? std::optional(surely_unlike) : std::nullopt;
}

void Counterparts::match_slots(Pair events, std::vector<Pair>& slots) const {
  const Event& one = a_.events[events.a];
  const Event& other = b_.events[events.b];
  std::vector<std::pair<double, Pair>> gaps;
  for (Index i = one.first_slot; i < one.first_slot + one.slot_count; ++i) {
    for (Index j = other.first_slot; j < other.first_slot + other.slot_count; ++j) {
      if (a_.slots[i].is_written() != b_.slots[j].is_written()) continue;
      if (const std::optional<double> gap = gap_between({i, j}, !a_.slots[i].is_written()))
        gaps.emplace_back(*gap, Pair{i, j});
    }
  }
  std::ranges::stable_sort(gaps, {}, [](const auto& entry) { return entry.first; });
  const auto is_same_buffer = [](const Slot& x, const Slot& y) { return x.region == y.region; };
  for (const auto& [gap, pair] : gaps) {
    if (std::ranges::none_of(slots, [&, own = pair](Pair taken) {
          return is_same_buffer(a_.slots[taken.a], a_.slots[own.a]) ||
                 is_same_buffer(b_.slots[taken.b], b_.slots[own.b]);
        }))
      slots.push_back(pair);
  }
}

void Counterparts::pair(Pair events) {
  if (const Index old = aligned_.in_b[events.a]; old != none) aligned_.in_a[old] = none;
  if (const Index old = aligned_.in_a[events.b]; old != none) aligned_.in_b[old] = none;
  aligned_.in_b[events.a] = events.b;
  aligned_.in_a[events.b] = events.a;
}

// A framework uses one kernel for many jobs. Beside launches that only one run has, two of the same name may
// have nothing to do with each other.
void Counterparts::part_doubtful_pairs() {
  if (a_.values.empty() || b_.values.empty()) return;
  const auto is_beside_gap = [&](Side side, Index e) {
    return (e > 0 && partner_of(side, e - 1) == none) ||
           (e + 1 < recording(side).events.size() && partner_of(side, e + 1) == none);
  };
  std::vector<Pair> doubtful;
  std::vector<Pair> slots;
  for (Index e = 0; e < a_.events.size(); ++e) {
    const Pair events{e, aligned_.in_b[e]};
    if (events.b == none || a_.events[e].kernel == none ||
        (!is_beside_gap(0, e) && !is_beside_gap(1, events.b)))
      continue;
    common_slots(events, slots);
    bool has_other_inputs = run_other_kernels(events);
    bool has_like_outputs = false;
    for (const Pair slot : slots) {
      const Slot& own = a_.slots[slot.a];
      const bool is_output = own.is_written() || b_.slots[slot.b].is_written();
      has_other_inputs = has_other_inputs || own.before != b_.slots[slot.b].before;
      has_like_outputs = has_like_outputs || own.is_part() ||
                         (is_output && gap_between(slot, false).value_or(1) <= surely_unlike);
    }
    if (has_other_inputs && !has_like_outputs) doubtful.push_back(events);
  }
  for (const Pair events : doubtful) aligned_.in_b[events.a] = aligned_.in_a[events.b] = none;
}

// Each launch that is left takes the one, near its place, whose result is closest to its own without being
// equal.
void Counterparts::pair_by_values() {
  const std::array is_used{used_events(a_), used_events(b_)};
  const auto new_values = [&](Side side, Index e, auto take) {
    const Recording& own = recording(side);
    const Event& event = own.events[e];
    if (partner_of(side, e) != none || event.kernel == none || !is_used.at(side)[e]) return;
    for (Index s = event.first_slot; s < event.first_slot + event.slot_count; ++s) {
      const Slot& slot = own.slots[s];
      const std::optional<Values> values =
          slot.is_written() && !slot.is_part() ? values_after(own, slot) : std::nullopt;
      if (values && !is_shared(side, slot.after)) take(element_count(slot, values->element), s);
    }
  };
  std::map<std::uint64_t, std::vector<std::pair<Index, Index>>> outputs;  // Events and slots, by length.
  for (Index e = 0; e < a_.events.size(); ++e)
    new_values(0, e, [&](std::uint64_t count, Index slot) { outputs[count].emplace_back(e, slot); });
  Index place = 0;
  for (Index e = 0; e < b_.events.size() && !outputs.empty(); ++e) {
    std::vector<std::pair<Index, double>> gaps;
    new_values(1, e, [&](std::uint64_t count, Index slot) {
      const auto& all = outputs[count];
      const std::ptrdiff_t middle = std::ranges::lower_bound(all, std::pair(place, Index{0})) - all.begin();
      for (std::ptrdiff_t i = std::max<std::ptrdiff_t>(middle - (most_candidates / 4), 0);
           i < std::min(middle + most_candidates, std::ssize(all)); ++i) {
        const auto [event, own] = all[i];
        const std::optional<double> gap =
            aligned_.in_b[event] == none ? gap_between({own, slot}, false) : std::nullopt;
        const bool is_copy =
            gap && !have_same_size({own, slot}) && *gap < (surely_alike / 2) + rounding_of_sketch;
        if (gap && *gap < surely_alike && !is_copy &&
            may_be_one_place(a_, a_.events[event], b_, b_.events[e]))
          gaps.emplace_back(event, *gap);
      }
    });
    // A layer that changes next to nothing leaves a tie, which goes to the earlier.
    std::ranges::sort(gaps);
    const auto best = std::ranges::min_element(gaps, {}, [](const auto& entry) { return entry.second; });
    const auto tied =
        std::ranges::find_if(gaps, [&](const auto& entry) { return entry.second <= 1.01 * best->second; });
    if (tied != gaps.end()) pair({tied->first, e});
    if (aligned_.in_a[e] != none) place = aligned_.in_a[e];
  }
}

// What partners read was written by partners. A launch that an autotuner or a warm-up made gives way to the
// one whose result is used.
void Counterparts::pair_writers() {
  std::vector<Pair> slots;
  for (Index e = a_.events.size(); e-- > 0;) {
    if (aligned_.in_b[e] == none) continue;
    common_slots({e, aligned_.in_b[e]}, slots);
    for (const Pair slot : slots) {
      const Slot& one = a_.slots[slot.a];
      const Slot& other = b_.slots[slot.b];
      const Pair writers{one.writer, other.writer};
      if (writers.a == none || writers.b == none || aligned_.in_b[writers.a] == writers.b ||
          !has_written(a_, one) || !has_written(b_, other) || is_leftover(a_, a_.events[e], one))
        continue;
      const Pair old{aligned_.in_a[writers.b], aligned_.in_b[writers.a]};
      const auto gives_way = [&](const Recording& own, Index held, Index wanted) {
        return held == none || (held < wanted && family_of(own, held) == family_of(own, wanted));
      };
      const bool is_free = old.a == none && old.b == none;
      if (is_free || (!one.is_written() && !other.is_written() && gives_way(a_, old.a, writers.a) &&
                      gives_way(b_, old.b, writers.b)))
        pair(writers);
    }
  }
}

}  // namespace lastbit::drift
