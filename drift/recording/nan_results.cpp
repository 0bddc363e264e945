#include "drift/recording/nan_results.h"

#include <fmt/core.h>

#include <algorithm>

#include "drift/recording/launch_causes.h"
#include "drift/recording/names.h"
#include "reports/text/phrases.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_trails_replayed = 6;
constexpr std::size_t most_carriers_replayed = 2;  // Of one trail.

std::string harm_text(const Trail& trail) {
  switch (trail.harm) {
    case Harm::reaches_host: return "That reaches data that the CPU reads.";
    case Harm::spoils_weights:
      return fmt::format("That reaches the model's weights, at launch {}.", trail.harm_launch);
    case Harm::picks_index:
      return fmt::format("Launch {} picks an index from among NaNs, and the CPU reads that.",
                         trail.harm_launch);
    case Harm::may_pick_index:
      return fmt::format(
          "Launch {} picks an index that the CPU reads from a part of a buffer with NaNs; whether they lie "
          "in that part is not known.",
          trail.harm_launch);
    case Harm::is_noticed:
      return fmt::format(
          "At launch {} the program tests data with NaNs, and the CPU reads the answer, so it may be "
          "handling them.",
          trail.harm_launch);
    case Harm::unknown: break;
  }
  return "The CPU is not seen to read anything from the GPU, so whether that matters is not known.";
}

// Where a trail of infinities turns into NaNs; past its end if it does not.
std::size_t turn_of(const Trail& trail) {
  return std::ranges::find(trail.stops, Special::nan, &Stop::special) - trail.stops.begin();
}

class NanExplainer {
 public:
  NanExplainer(const Recording& recording, const ReplayStops& replay)
      : recording_(recording), codes_(recording) {
    for (Trail& trail : trails_in(recording)) {
      if (may_matter(trail) || may_overflow_too(trail)) trails_.push_back(std::move(trail));
      if (trails_.size() == 4 * most_trails_replayed) break;
    }
    if (replay && !trails_.empty()) replays_ = replay(suspects());
  }

  std::vector<Result> results() {
    const auto rank = [](const std::vector<Result>& results) {
      return std::pair(results.front().verdict != Verdict::fail, results.front().as<DriftDetails>().first);
    };
    std::vector<Result> best;
    for (const Trail& trail : trails_) {
      std::vector<Result> own = results_of(trail);
      if (!own.empty() && (best.empty() || rank(own) < rank(best))) best = std::move(own);
    }
    return best;
  }

 private:
  // An infinity that is a constant is meant, and a NaN that is one harms only once something computes with
  // it. A loss is never meant to be either.
  bool may_matter(const Trail& trail) {
    const Stop& start = trail.stops.front();
    const Event& event = recording_.events[start.event];
    if (!starts_with_constant(recording_, trail, codes_)) return true;
    if (trail.starts_on_others) return false;
    if (start.special == Special::nan)
      return trail.ends_in_scalar || event.action == Action::to_host ||
             !computing_stops(recording_, trail, codes_, 1).empty();
    if (turn_of(trail) < trail.stops.size()) return event.action == Action::to_device;
    return trail.ends_in_scalar && ((event.kernel != none && computes(codes_.of(event.kernel))) ||
                                    !computing_stops(recording_, trail, codes_, 1).empty());
  }

  // An infinity among a kernel's arguments, such as a mask's, does not stop it from computing others.
  bool may_overflow_too(const Trail& trail) {
    const Stop& start = trail.stops.front();
    const Event& event = recording_.events[start.event];
    return start.special == Special::infinity && event.kernel != none && !trail.starts_on_others &&
           count_of(values_before(recording_, recording_.slots[start.slot]), start.special) == 0 &&
           has_float_inputs(recording_, event) && computes(codes_.of(event.kernel));
  }

  std::vector<Stop> suspects() {
    std::vector<Stop> stops;
    for (const Trail& trail : std::span(trails_).first(std::min(trails_.size(), most_trails_replayed))) {
      const bool is_constant = starts_with_constant(recording_, trail, codes_);
      if (!is_constant || may_overflow_too(trail)) append_once(stops, trail.stops.front());
      if (const std::size_t turn = turn_of(trail); turn > 0 && turn < trail.stops.size()) {
        append_once(stops, trail.stops[turn]);
      } else if (is_constant) {
        for (const std::size_t i : computing_stops(recording_, trail, codes_, most_carriers_replayed))
          append_once(stops, trail.stops[i]);
      }
    }
    return stops;
  }

  // By itself, rather than at a time limit or at Ctrl-C.
  [[nodiscard]] bool has_failed() const {
    return contains(recording_.trouble, "exited with") || contains(recording_.trouble, "killed by");
  }

  // Null unless it was replayed.
  [[nodiscard]] const NanReplay* replay_of(const Stop& stop) const {
    const auto found = replays_.find(stop);
    return found == replays_.end() || !found->second.problem.empty() ? nullptr : &found->second;
  }

  std::vector<Result> results_of(const Trail& trail) {
    const Stop& start = trail.stops.front();
    const NanReplay* own = replay_of(start);
    const bool is_made = own != nullptr && own->made > 0;
    if (trail.starts_on_others && !is_made) return {};
    const bool is_constant = starts_with_constant(recording_, trail, codes_);
    if (start.special == Special::infinity) {
      if (is_made && own->origin == NanOrigin::computed) return results_of_infinity(trail, false);
      return may_matter(trail) ? results_of_infinity(trail, is_constant) : std::vector<Result>{};
    }
    if (!is_constant) return {made_result(trail)};
    // The constant may be rubbish beside the numbers that are used.
    for (const std::size_t i : computing_stops(recording_, trail, codes_, most_carriers_replayed)) {
      const NanReplay* replay = replay_of(trail.stops[i]);
      if (replay != nullptr && replay->made > 0) return {made_result(from_stop(trail, i))};
    }
    return {stored_result(trail)};
  }

  std::vector<Result> results_of_infinity(const Trail& trail, bool is_constant) {
    const NanReplay* own = replay_of(trail.stops.front());
    const std::size_t turn = turn_of(trail);
    const NanOrigin origin = own == nullptr ? NanOrigin::maybe_constant : own->origin;
    if (origin == NanOrigin::constant && (turn < trail.stops.size() || !trail.ends_in_scalar)) return {};
    Result first = is_constant || origin == NanOrigin::constant ? stored_result(trail) : made_result(trail);
    if (turn == trail.stops.size() && origin == NanOrigin::maybe_constant && !is_constant &&
        !trail.ends_in_scalar && trail.harm == Harm::reaches_host) {
      first.verdict = Verdict::inconclusive;
      first.summary +=
          own == nullptr
              ? " Without a replay, they cannot be told from a constant that is meant, as in a mask."
              : " They come from a constant in its code, which may be meant, as in a mask, or be "
                "what a math function returns on overflow.";
    }
    if (turn == trail.stops.size()) return {first};
    if (const NanReplay* later = replay_of(trail.stops[turn]);
        later != nullptr && later->origin != NanOrigin::infinite_input)
      return {};
    const Result second = made_result(from_stop(trail, turn));
    first.summary = replaced(
        first.summary, harm_text(trail),
        fmt::format("That becomes a NaN in {}. {}", placed_name(trail.stops[turn]), harm_text(trail)));
    return {first, second};
  }

  [[nodiscard]] std::string placed_name(const Stop& stop) const {
    const Event& event = recording_.events[stop.event];
    DriftDetails names;
    add_names(recording_, event, names);
    const std::string place = place_text(names);
    return event_name(recording_, event) + (place.empty() ? "" : ", at " + place);
  }

  // A result with no summary or cause yet, and how many specials there are in what.
  [[nodiscard]] std::pair<Result, std::string> described(const Trail& trail) const {
    const Stop& stop = trail.stops.front();
    const Event& event = recording_.events[stop.event];
    const Slot& slot = recording_.slots[stop.slot];
    std::optional<Values> values = values_after(recording_, slot);
    // Its type may be told only by what reads it.
    for (std::size_t i = 1; count_of(values, stop.special) == 0 && i < trail.stops.size(); ++i)
      values = values_after(recording_, recording_.slots[trail.stops[i].slot]);
    const Values own = values.value_or(Values{{.element = hashing::Element::f32}, {}});
    const bool is_nan = stop.special == Special::nan;
    Result result{
        .evidence = Evidence::measured,
        .verdict = trail.harm <= Harm::picks_index || has_failed() ? Verdict::fail : Verdict::inconclusive,
        .mismatches = count_of(own, stop.special),
        .format = std::string(own.format().name),
        .details =
            DriftDetails{.first = event.launch,
                         .reaches_host = trail.harm == Harm::reaches_host || trail.harm == Harm::picks_index,
                         .launches = recording_.skipped_launches + recording_.launches}};
    auto& details = result.edit<DriftDetails>();
    add_names(recording_, event, details);
    if (event.kernel != none) result.kernel = readable_name(recording_.kernels[event.kernel].symbol);
    const NanReplay* replay = replay_of(stop);
    const bool is_replayed = replay != nullptr && replay->made > 0;
    if (is_replayed) result.mismatches = replay->made;
    Witness witness = is_replayed ? replay->witness : Witness{.text = is_nan ? "NaN" : "infinite"};
    if (!is_replayed && is_nan) witness.got = bits_text({&own.format(), own.first_nan_bits});
    const std::uint64_t first = is_nan ? own.first_nan : own.first_infinity;
    witness.text =
        fmt::format("element {} is {}",
                    index_text(recording_.allocations[slot.allocation], is_replayed ? replay->first : first),
                    witness.text);
    result.witnesses = {witness};
    const std::string shape =
        slot.extent == wire::Extent::window ? result.format : shape_text(recording_, slot, own.element);
    return {result,
            fmt::format("{} in {}, {}{}", plural(result.mismatches.value_or(0), is_nan ? "NaN" : "infinity"),
                        slot_name(recording_, event, slot), shape,
                        own.is_guessed() ? ", to judge by its bits" : "")};
  }

  [[nodiscard]] Cause cause_by_reading(const Stop& stop) const {
    const bool is_nan = stop.special == Special::nan;
    const bool has_infinity = std::ranges::any_of(
        recording_.slots_of(recording_.events[stop.event]),
        [&](const Slot& slot) { return count_of(values_before(recording_, slot), Special::infinity) > 0; });
    std::string detail =
        is_nan ? fmt::format("its inputs hold no NaN{}, so an operation in it has no defined result",
                             has_infinity ? " but an infinity" : " and no infinity")
               : "its inputs are finite, so it overflows or divides by zero";
    const auto found = replays_.find(stop);
    if (found != replays_.end() && !found->second.problem.empty())
      detail += "; that was not tested, as " + found->second.problem;
    return {.kind = is_nan ? CauseKind::invalid_operation : CauseKind::overflow,
            .proof = proof::Reading{is_nan ? "no NaN among its inputs" : "finite inputs"},
            .detail = detail};
  }

  [[nodiscard]] Result made_result(const Trail& trail) const {
    const Stop& stop = trail.stops.front();
    auto [result, what] = described(trail);
    const std::string name = event_name(recording_, recording_.events[stop.event]);
    const NanReplay* replay = replay_of(stop);
    if (replay != nullptr && replay->made == 0) {
      result.summary = fmt::format("{} leaves {}. {}", capitalised(name), what, harm_text(trail));
      result.causes = {{.kind = CauseKind::uninitialised_memory,
                        .proof = proof::Intervention{"ones in place of those that its buffers held before",
                                                     result.mismatches.value_or(1), 0},
                        .detail = "it reads memory that was filled with them and not written since",
                        .remedy = "write every element before it is read"}};
    } else {
      result.summary = fmt::format("{} makes {}. {}", capitalised(name), what, harm_text(trail));
      result.causes =
          replay != nullptr && !replay->causes.empty() ? replay->causes : std::vector{cause_by_reading(stop)};
    }
    result.causes.front().witness = result.witnesses.front();
    return result;
  }

  [[nodiscard]] Result stored_result(const Trail& trail) const {
    const Event& event = recording_.events[trail.stops.front().event];
    const Slot& slot = recording_.slots[trail.stops.front().slot];
    auto [result, what] = described(trail);
    const std::string name = event_name(recording_, event);
    const bool was_there = event.kernel != none && slot.origin != Origin::event &&
                           count_of(values_before(recording_, slot), trail.stops.front().special) > 0;
    Cause cause{.kind = CauseKind::changed_input,
                .proof = proof::Reading{name},
                .detail = "the GPU did not make them: look at the data that the host loads or computes"};
    if (event.action == Action::to_host ||
        (was_there && !recording_.allocations[slot.allocation].is_shared_with_host())) {
      if (slot.element == hashing::Element::unknown) result.verdict = Verdict::inconclusive;
      result.summary = fmt::format("{} finds {}", capitalised(name), what);
      cause = {.detail = recording_.range.empty()
                             ? "they were made where the recorder does not see"
                             : "they were made before the range that was watched; start it earlier"};
      result.kernel.clear();
    } else if (was_there || event.action == Action::to_device) {
      result.summary = fmt::format("The host sends {}, which {} {}", what,
                                   was_there ? "is first seen in" : "arrives by", name);
      result.kernel.clear();
    } else if (event.action == Action::fill || contains(recording_.sites[event.site].operation, "empty")) {
      result.summary =
          fmt::format("New memory is filled with {}, by {}, and is used before it is written", what, name);
      cause.kind = CauseKind::uninitialised_memory;
      cause.detail = "the fill is all that those elements hold";
    } else {
      result.summary = fmt::format("{} stores {}", capitalised(name), what);
      cause.detail = "it does not compute them: the host passes one to it, or its code has one as a constant";
    }
    result.summary += ". " + harm_text(trail);
    cause.witness = result.witnesses.front();
    result.causes = {cause};
    return result;
  }

  const Recording& recording_;
  KernelCodes codes_;
  std::vector<Trail> trails_;
  std::map<Stop, NanReplay> replays_;
};

}  // namespace

std::vector<Result> nan_results(const Recording& recording, const ReplayStops& replay) {
  return NanExplainer(recording, replay).results();
}

void warn_of_nans(const Recording& recording, Strings& warnings) {
  const auto reads_nans = [&](const Event& event) {
    return std::ranges::any_of(recording.slots_of(event), [&](const Slot& slot) {
      return recording.is_result(event, slot) && count_of(values_after(recording, slot), Special::nan) > 0;
    });
  };
  const auto first = std::ranges::find_if(recording.events, reads_nans);
  if (first == recording.events.end() || nan_results(recording).empty()) return;
  warnings.push_back(fmt::format(
      "The CPU reads a NaN from the GPU, first from {}. 'lastbit find-nan' says where it is made.",
      event_name(recording, *first)));
}

}  // namespace lastbit::drift
