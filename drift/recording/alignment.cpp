// Events that are alike in every hash, and occur once in each recording, are partners wherever they lie. They
// show which thread is which. Within a thread, so are events that stand alone in the same place in the flow
// of data. The gaps that remain are aligned by likeness.
#include "drift/recording/alignment.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "drift/recorder/hash_job.h"
#include "listings/listing.h"

namespace lastbit::drift {
namespace {

using hashing::mixed;
using Events = std::span<const Index>;

// Ever more of an event. Each part covers those before it.
struct Print {
  std::uint64_t family;  // The kernel's bare name, or the kind of copy.
  std::uint64_t name;
  std::uint64_t shape;
  std::uint64_t inputs;
  std::uint64_t outputs;
  // Apart from those: its name, and the lineage of each event that wrote its inputs. No hash of data enters
  // it.
  std::uint64_t lineage;
};

std::vector<Print> prints_of(const Recording& recording) {
  std::vector<Print> kernels;
  kernels.reserve(recording.kernels.size());
  for (const RecordedKernel& kernel : recording.kernels)
    kernels.push_back({wire::checksum_of(bare_name(kernel.symbol)), wire::checksum_of(kernel.symbol)});
  std::vector<Print> prints;
  prints.reserve(recording.events.size());
  for (const Event& event : recording.events) {
    const auto action = static_cast<std::uint64_t>(event.action);
    Print print = event.kernel == none ? Print{action, action} : kernels[event.kernel];
    print.shape = mixed(print.name + wire::checksum_of(wire::bytes_of(event.shape)));
    for (const Slot& slot : recording.slots_of(event)) {
      if (event.kernel == none) print.shape = mixed(print.shape + slot.size);
      print.lineage = mixed(print.lineage + (slot.writer < prints.size() ? prints[slot.writer].lineage : 1));
      print.inputs = mixed(print.inputs + slot.before + 1);
      print.outputs = mixed(print.outputs + slot.after + 1);
    }
    print.lineage += print.shape;
    print.inputs += print.shape;
    print.outputs += mixed(print.inputs);
    prints.push_back(print);
  }
  return prints;
}

// Zero if they cannot be partners.
int likeness(const Print& a, const Print& b) {
  if (a.family != b.family) return 0;
  if (a.name != b.name) return 2;
  if (a.shape != b.shape) return 3;
  if (a.inputs != b.inputs) return 4;
  return a.outputs != b.outputs ? 6 : 7;
}

std::vector<std::vector<Index>> tracks_of(const Recording& recording) {
  std::vector<std::vector<Index>> tracks(recording.tracks);
  for (Index e = 0; e < recording.events.size(); ++e) tracks[recording.events[e].track].push_back(e);
  for (std::vector<Index>& track : tracks) {
    std::ranges::stable_sort(
        track, {}, [&](Index e) { return std::pair(recording.events[e].round, recording.events[e].id); });
  }
  return tracks;
}

// The places of a longest rising subsequence.
std::vector<Index> rising_part(const std::vector<Index>& values) {
  std::vector<Index> ends;
  std::vector<Index> previous(values.size());
  for (Index i = 0; i < values.size(); ++i) {
    const auto place = std::ranges::lower_bound(ends, values[i], {}, [&](Index end) { return values[end]; });
    previous[i] = place == ends.begin() ? none : *(place - 1);
    place == ends.end() ? ends.push_back(i) : void(*place = i);
  }
  for (std::size_t length = ends.size(); length > 1; --length) ends[length - 2] = previous[ends[length - 1]];
  return ends;
}

class Aligner {
 public:
  Aligner(const Recording& a, const Recording& b)
      : a_(a),
        b_(b),
        prints_a_(prints_of(a)),
        prints_b_(prints_of(b)),
        found_{std::vector<Index>(a.events.size(), none), std::vector<Index>(b.events.size(), none)} {}

  Alignment run() {
    const auto all_of = [](const Recording& own) {
      return std::views::iota(Index{0}, static_cast<Index>(own.events.size()));
    };
    pair_unique_events(all_of(a_), all_of(b_), &Print::outputs);
    const std::vector<std::vector<Index>> tracks_a = tracks_of(a_);
    const std::vector<std::vector<Index>> tracks_b = tracks_of(b_);
    for (const auto& [one, other] : matching_tracks(tracks_a, tracks_b))
      align_track(tracks_a[one], tracks_b[other]);
    pair_lone_results(&Print::outputs);
    pair_lone_results(&Print::shape);
    return std::move(found_);
  }

 private:
  void pair(Index one, Index other) {
    found_.in_b[one] = other;
    found_.in_a[other] = one;
  }

  template <class Some>
  void pair_unique_events(const Some& one, const Some& other, std::uint64_t Print::* part) {
    std::vector<std::tuple<std::uint64_t, bool, Index>> all;
    for (const Index e : one) {
      if (found_.in_b[e] == none) all.emplace_back(prints_a_[e].*part, false, e);
    }
    for (const Index e : other) {
      if (found_.in_a[e] == none) all.emplace_back(prints_b_[e].*part, true, e);
    }
    std::ranges::sort(all);
    for (std::size_t first = 0, last = 0; first < all.size(); first = last) {
      while (last < all.size() && std::get<0>(all[last]) == std::get<0>(all[first])) ++last;
      if (last - first == 2 && !std::get<1>(all[first]) && std::get<1>(all[first + 1]))
        pair(std::get<2>(all[first]), std::get<2>(all[first + 1]));
    }
  }

  // A pool of threads gives a copy to the host to whichever thread is free. Those that are left are paired in
  // order, where both recordings have equally many of a kind.
  void pair_lone_results(std::uint64_t Print::* part) {
    std::map<std::uint64_t, std::pair<std::vector<Index>, std::vector<Index>>> kinds;
    for (Index e = 0; e < a_.events.size(); ++e) {
      if (a_.events[e].action == Action::to_host && found_.in_b[e] == none)
        kinds[prints_a_[e].*part].first.push_back(e);
    }
    for (Index e = 0; e < b_.events.size(); ++e) {
      if (b_.events[e].action == Action::to_host && found_.in_a[e] == none)
        kinds[prints_b_[e].*part].second.push_back(e);
    }
    for (const auto& [print, lone] : kinds) {
      for (std::size_t i = 0; lone.first.size() == lone.second.size() && i < lone.first.size(); ++i)
        pair(lone.first[i], lone.second[i]);
    }
  }

  // By the events that they share; then, in order, by their first kernel; then in order alone.
  [[nodiscard]] std::vector<std::pair<Index, Index>> matching_tracks(
      const std::vector<std::vector<Index>>& tracks_a,
      const std::vector<std::vector<Index>>& tracks_b) const {
    std::map<std::pair<Index, Index>, std::int64_t> votes;
    for (Index e = 0; e < a_.events.size(); ++e) {
      if (found_.in_b[e] != none) ++votes[{a_.events[e].track, b_.events[found_.in_b[e]].track}];
    }
    std::vector<std::pair<std::pair<Index, Index>, std::int64_t>> ranked(votes.begin(), votes.end());
    std::ranges::stable_sort(ranked, {}, [](const auto& entry) { return -entry.second; });
    std::vector<bool> taken_a(tracks_a.size());
    std::vector<bool> taken_b(tracks_b.size());
    std::vector<std::pair<Index, Index>> matches;
    const auto match = [&](Index one, Index other) {
      if (taken_a[one] || taken_b[other]) return;
      taken_a[one] = taken_b[other] = true;
      matches.emplace_back(one, other);
    };
    for (const auto& [tracks, count] : ranked) match(tracks.first, tracks.second);
    for (const bool by_kernel : {true, false}) {
      const auto key = [&](const Recording& own, const std::vector<Print>& prints,
                           const std::vector<Index>& track) {
        const auto launch =
            std::ranges::find_if(track, [&](Index e) { return own.events[e].kernel != none; });
        return std::pair(own.events[track.front()].is_in_graph,
                         by_kernel && launch != track.end() ? prints[*launch].name : 0);
      };
      std::multimap<std::pair<bool, std::uint64_t>, Index> waiting;
      for (Index t = 0; t < tracks_b.size(); ++t) {
        if (!taken_b[t] && !tracks_b[t].empty()) waiting.emplace(key(b_, prints_b_, tracks_b[t]), t);
      }
      for (Index t = 0; t < tracks_a.size(); ++t) {
        if (taken_a[t] || tracks_a[t].empty()) continue;
        const auto [first, last] = waiting.equal_range(key(a_, prints_a_, tracks_a[t]));
        if (first != last) match(t, waiting.extract(first).mapped());
      }
    }
    return matches;
  }

  void align_track(const std::vector<Index>& one, const std::vector<Index>& other) {
    pair_unique_events(one, other, &Print::lineage);
    if (place_in_b_.empty()) place_in_b_.resize(b_.events.size());
    for (Index i = 0; i < other.size(); ++i) place_in_b_[other[i]] = i;
    std::vector<Index> own_places;
    std::vector<Index> other_places;
    for (Index i = 0; i < one.size(); ++i) {
      const Index partner = found_.in_b[one[i]];
      if (partner == none || b_.events[partner].track != b_.events[other.front()].track) continue;
      own_places.push_back(i);
      other_places.push_back(place_in_b_[partner]);
    }
    std::size_t i = 0;
    std::size_t j = 0;
    std::vector<Index> gap_a;
    std::vector<Index> gap_b;
    const auto align_up_to = [&](std::size_t end_a, std::size_t end_b) {
      gap_a.clear();
      gap_b.clear();
      for (; i < end_a; ++i) {
        if (found_.in_b[one[i]] == none) gap_a.push_back(one[i]);
      }
      for (; j < end_b; ++j) {
        if (found_.in_a[other[j]] == none) gap_b.push_back(other[j]);
      }
      align_gap(gap_a, gap_b);
    };
    for (const Index anchor : rising_part(other_places))
      align_up_to(own_places[anchor], other_places[anchor]);
    align_up_to(one.size(), other.size());
  }

  // A window at a time, which grows where it finds too little in common.
  void align_gap(Events one, Events other) {
    constexpr std::size_t narrowest = 48;
    constexpr std::size_t widest = 3072;
    const auto same_name = [&](Index x, Index y) { return prints_a_[x].name == prints_b_[y].name; };
    if (std::ranges::equal(one, other, same_name)) {
      for (std::size_t i = 0; i < one.size(); ++i) pair(one[i], other[i]);
      return;
    }
    for (std::size_t window = narrowest; !one.empty() && !other.empty();) {
      const Events part_a = one.first(std::min(window, one.size()));
      const Events part_b = other.first(std::min(window, other.size()));
      const std::vector<std::pair<Index, Index>> pairs = best_pairs(part_a, part_b);
      const bool is_all = part_a.size() == one.size() && part_b.size() == other.size();
      if (!is_all && 2 * pairs.size() < std::min(part_a.size(), part_b.size()) + 1 && window < widest &&
          spare_cells_ > 0) {
        window *= 4;
        spare_cells_ -= static_cast<std::int64_t>(window * window);
        continue;
      }
      // The window's far half may pair better with what lies beyond it.
      const std::size_t kept = is_all ? pairs.size() : (pairs.size() + 1) / 2;
      for (std::size_t k = 0; k < kept; ++k) pair(one[pairs[k].first], other[pairs[k].second]);
      if (is_all) return;
      if (kept > 0) {
        one = one.subspan(pairs[kept - 1].first + 1);
        other = other.subspan(pairs[kept - 1].second + 1);
      } else if (one.size() > other.size()) {
        one = one.subspan(part_a.size());
      } else {
        other = other.subspan(part_b.size());
      }
      window = narrowest;
    }
  }

  // The pairing in order with the greatest likeness; among equals, the one that pairs early.
  std::vector<std::pair<Index, Index>> best_pairs(Events one, Events other) {
    const std::size_t width = other.size() + 1;
    scores_.assign((one.size() + 1) * width, 0);
    const auto score = [&](std::size_t i, std::size_t j) -> int& { return scores_[(i * width) + j]; };
    const auto alike = [&](std::size_t i, std::size_t j) {
      return likeness(prints_a_[one[i]], prints_b_[other[j]]);
    };
    for (std::size_t i = one.size(); i-- > 0;) {
      for (std::size_t j = other.size(); j-- > 0;)
        score(i, j) = std::max({score(i + 1, j), score(i, j + 1), score(i + 1, j + 1) + alike(i, j)});
    }
    std::vector<std::pair<Index, Index>> pairs;
    for (Index i = 0, j = 0; i < one.size() && j < other.size();) {
      if (alike(i, j) > 0 && score(i, j) == score(i + 1, j + 1) + alike(i, j)) {
        pairs.emplace_back(i++, j++);
      } else if (score(i + 1, j) == score(i, j + 1) ? one.size() - i > other.size() - j
                                                    : score(i, j) == score(i + 1, j)) {
        ++i;
      } else {
        ++j;
      }
    }
    return pairs;
  }

  const Recording& a_;
  const Recording& b_;
  std::vector<Print> prints_a_;
  std::vector<Print> prints_b_;
  Alignment found_;
  std::vector<Index> place_in_b_;
  std::vector<int> scores_;
  std::int64_t spare_cells_ = 1'000'000'000;  // Bounds the time spent on recordings with nothing in common.
};

}  // namespace

Alignment align(const Recording& a, const Recording& b) { return Aligner(a, b).run(); }

}  // namespace lastbit::drift
