#include "drift/recording/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/liberties.h"

namespace lastbit::drift {
namespace {

// "launch 12 (scale)", "the copy to the device before launch 3".
std::string event_name(const Recording& recording, const Event& event) {
  static constexpr std::array names{"launch", "copy to the device", "copy to the host", "copy on the device",
                                    "memset"};
  if (event.kernel != none) {
    return fmt::format("launch {} ({}{})", event.launch, bare_name(recording.kernels[event.kernel].symbol),
                       event.is_in_graph ? ", in a graph" : "");
  }
  return fmt::format(
      "the {} {}", names.at(static_cast<unsigned>(event.action)),
      event.launch == 0 ? "before launch 0" : fmt::format("after launch {}", event.launch - 1));
}

std::string contents_text(const Slot& slot) {
  return fmt::format("0x{:0{}x}", slot.after, 2 * std::clamp<std::uint64_t>(slot.size, 1, 8));
}

class Diagnosis {
 public:
  Diagnosis(const Recording& a, const Recording& b, const Divergence& divergence, const Replays& replays)
      : a_(a), b_(b), divergence_(divergence), replays_(replays), codes_a_(a), codes_b_(b) {}

  std::vector<Result> results() {
    std::vector<Index> kernels;
    for (const Source& source : divergence_.sources) {
      const Index kernel = b_.events[source.event.b].kernel;
      if (kernel != none && matters(source) &&
          (source.start == Start::equal_inputs || replay_of(source).distinct > 1))
        kernels.push_back(kernel);
    }
    codes_b_.prepare(kernels);
    std::vector<Result> results;
    for (const Source& source : divergence_.sources) {
      // A kernel is reported where it starts a difference, not again where it carries one.
      const Result result = result_of(source);
      const bool is_known =
          std::ranges::any_of(results, [&](const Result& r) { return r.kernel == result.kernel; });
      if (source.start != Start::carried || (!result.causes.empty() && !is_known)) results.push_back(result);
    }
    std::ranges::stable_partition(results,
                                  [](const Result& result) { return result.verdict == Verdict::fail; });
    return results;
  }

 private:
  // With no copy to the host, nothing shows that a difference is harmless.
  [[nodiscard]] bool matters(const Source& source) const {
    return source.reaches_host || divergence_.paired_results == 0;
  }

  [[nodiscard]] Replay replay_of(const Source& source) const {
    const Event& event = a_.events[source.event.a];
    const auto found =
        event.kernel == none ? replays_.end() : replays_.find({a_.kernels[event.kernel].symbol, event.call});
    return found == replays_.end() ? Replay{} : found->second;
  }

  [[nodiscard]] std::string other_name(const Source& source) const {
    return source.other.a != none ? event_name(a_, a_.events[source.other.a])
                                  : event_name(b_, b_.events[source.other.b]);
  }

  [[nodiscard]] std::string what_happened(const Source& source) const {
    const Event& event = a_.events[source.event.a];
    const std::string name = event_name(a_, event);
    const std::string input = source.input.a == none ? "" : slot_name(a_, event, a_.slots[source.input.a]);
    switch (source.start) {
      case Start::equal_inputs:
        if (event.action == Action::to_host)
          return fmt::format("{} took other bytes from the same memory", name);
        return fmt::format("{} found the same memory, and left it different", name);
      case Start::host_input:
        if (event.action == Action::to_device)
          return fmt::format("an input from the host changed: {} carried other bytes", name);
        return fmt::format("an input from the host changed: {} found other bytes in {}", name, input);
      case Start::fresh_memory:
        return fmt::format("{} found other bytes in {}, which nothing had written", name, input);
      case Start::unseen_writer:
        return fmt::format("{} found {} changed by something that is not recorded", name, input);
      case Start::streams:
        return fmt::format("{} shares {} with {} on another stream, in no fixed order", name, input,
                           other_name(source));
      case Start::extra_event:
        return fmt::format("{} found {} written by {}, which only the {} recording has", name, input,
                           other_name(source), source.other.a != none ? "first" : "second");
      case Start::carried: break;
    }
    return fmt::format("{} adds a difference of its own to inputs that differed already", name);
  }

  std::vector<Cause> causes_of(const Source& source) {
    const Side a{a_, a_.events[source.event.a], codes_a_};
    const Side b{b_, b_.events[source.event.b], codes_b_};
    const auto plain = [&](CauseKind kind, const std::string& remedy = "") {
      Cause cause{.kind = kind, .detail = what_happened(source), .remedy = remedy};
      if (kind != CauseKind::unknown) cause.proof = proof::unaudited(Basis::matched);
      return std::vector{cause};
    };
    switch (source.start) {
      case Start::equal_inputs:
        if (a.event.kernel != none) return causes_on_equal_memory(a, b, replay_of(source));
        return plain(CauseKind::changed_input);
      case Start::host_input: return plain(CauseKind::changed_input);
      case Start::fresh_memory:
        return plain(CauseKind::uninitialised_memory, remedy_for(CauseKind::uninitialised_memory));
      case Start::unseen_writer: return plain(CauseKind::unknown);
      case Start::extra_event: return plain(CauseKind::changed_source);
      case Start::streams: {
        // Streams may use separate parts of one allocation, so what the kernel does alone comes first.
        const std::vector<Cause> own = a.event.kernel == none
                                           ? std::vector<Cause>{}
                                           : causes_on_differing_memory(a, b, replay_of(source));
        return own.empty() ? plain(CauseKind::data_race, "order the two streams with an event") : own;
      }
      case Start::carried: break;
    }
    return causes_on_differing_memory(a, b, replay_of(source));
  }

  [[nodiscard]] Witness witness_of(const Source& source) const {
    const Slot& before = a_.slots[source.output.a];
    const Slot& after = b_.slots[source.output.b];
    const auto holds = [](const Slot& slot) {
      return fmt::format("{} {} {}", plural(slot.size, "byte"),
                         slot.size <= 8 ? "that read" : "with the hash", contents_text(slot));
    };
    return {
        .got = contents_text(after),
        .expected = contents_text(before),
        .text = fmt::format("{} is {}, where it was {}", slot_name(a_, a_.events[source.event.a], before),
                            holds(after), before.size == after.size ? contents_text(before) : holds(before))};
  }

  Result result_of(const Source& source) {
    const Event& event = a_.events[source.event.a];
    Result result{
        .id = "diff", .target = "cuda", .evidence = Evidence::measured, .verdict = Verdict::allowed};
    result.edit<DriftDetails>().first = event.launch;
    result.edit<DriftDetails>().launches = a_.launches;
    result.mismatches = source.count;
    result.edit<DriftDetails>().reaches_host = source.reaches_host;
    result.witnesses = {witness_of(source)};
    const bool blames_other = source.start == Start::extra_event;
    const Recording& owner = blames_other && source.other.a != none ? a_ : b_;
    const Index kernel =
        owner.events[blames_other ? std::min(source.other.a, source.other.b) : source.event.b].kernel;
    if (kernel != none) result.kernel = readable_name(owner.kernels[kernel].symbol);
    std::string reach =
        source.reaches_host ? "The difference reaches the host." : "It does not reach the host.";
    if (divergence_.paired_results == 0) reach = "The host reads nothing that both recordings have.";
    if (matters(source)) {
      result.verdict = Verdict::fail;
      result.causes = causes_of(source);
    }
    for (Cause& cause : result.causes) {
      if (!cause.witness) cause.witness = result.witnesses.front();
      if (result.location.empty()) result.location = cause.location;
    }
    const bool is_hosts_choice =
        !result.causes.empty() && std::ranges::all_of(result.causes, [](const Cause& cause) {
          return cause.location.empty() &&
                 (cause.kind == CauseKind::changed_input || cause.kind == CauseKind::launch_shape);
        });
    if (source.follows_host && is_hosts_choice) {
      result.verdict = Verdict::inconclusive;
      reach = "The host had received different results by then, so this may only follow from those.";
    }
    result.summary = fmt::format("{}{}. {}", capitalised(what_happened(source)),
                                 source.count > 1 && source.start != Start::carried
                                     ? fmt::format(", as did {} more", with_commas(source.count - 1))
                                     : "",
                                 reach);
    return result;
  }

  const Recording& a_;
  const Recording& b_;
  const Divergence& divergence_;
  const Replays& replays_;
  KernelCodes codes_a_;
  KernelCodes codes_b_;
};

void warn_of_gaps(const Recording& recording, const std::vector<Index>& extra, Strings& warnings) {
  if (!recording.trouble.empty())
    warnings.push_back(fmt::format("In '{}', {}.", recording.name, recording.trouble));
  if (extra.empty()) return;
  const auto launches =
      std::ranges::count_if(extra, [&](Index e) { return recording.events[e].kernel != none; });
  warnings.push_back(fmt::format("Only '{}' has {} and {}; the first is {}.", recording.name,
                                 plural(launches, "launch"), plural(extra.size() - launches, "copy"),
                                 event_name(recording, recording.events[extra.front()])));
}

Result agreement(const Recording& a, const Recording& b, const Divergence& divergence) {
  Result result{.id = "diff", .target = "cuda", .evidence = Evidence::measured, .verdict = Verdict::pass};
  result.checked = divergence.paired_launches;
  result.mismatches = 0;
  result.summary =
      fmt::format("The host receives the same bits: {} and {} for the host are paired.",
                  plural(divergence.paired_launches, "launch"), plural(divergence.paired_results, "result"));
  const auto has_extra_result = [](const Recording& own, const std::vector<Index>& extra) {
    return std::ranges::any_of(extra, [&](Index e) { return own.events[e].action == Action::to_host; });
  };
  std::string doubt;
  if (has_extra_result(a, divergence.only_in_a) || has_extra_result(b, divergence.only_in_b)) {
    result.verdict = divergence.paired_results == 0 ? Verdict::inconclusive : Verdict::allowed;
    result.summary = fmt::format(
        "The {} for the host that both recordings have are the same, but some copies to it have no partner.",
        plural(divergence.paired_results, "result"));
  }
  if (divergence.paired_launches + divergence.paired_results == 0) doubt = "they have no launch in common";
  for (const Recording* own : {&b, &a}) {
    if (own->events.empty()) doubt = fmt::format("'{}' holds no work on the GPU", own->name);
    if (!own->trouble.empty()) doubt = fmt::format("in '{}', {}", own->name, own->trouble);
  }
  if (!doubt.empty()) {
    result.verdict = Verdict::inconclusive;
    result.summary = fmt::format("No difference reaches the host in {}, but {}.",
                                 plural(divergence.paired_launches, "paired launch"), doubt);
  }
  return result;
}

}  // namespace

Replays replays_in(const Recording& recording) {
  Replays replays;
  for (const Event& event : recording.events) {
    if (event.replays == 0 || event.kernel == none) continue;
    Replay& best = replays[{recording.kernels[event.kernel].symbol, event.call}];
    if (event.distinct > best.distinct) best = {event.replays, event.distinct};
  }
  return replays;
}

std::vector<Result> diagnose(const Recording& a, const Recording& b, const Divergence& divergence,
                             const Replays& replays) {
  return Diagnosis(a, b, divergence, replays).results();
}

std::string blind_spots_text(const Strings& blind_spots) {
  return fmt::format(
      "Not seen: {}.",
      join(joined(blind_spots, {"memory behind pointers that kernels store", "the host's own work"}), "; "));
}

void diff_recordings(const Recording& a, const Recording& b, Report& report) {
  const Divergence divergence = find_divergence(a, b);
  report.results = diagnose(a, b, divergence);
  if (report.results.empty() || report.results.front().verdict != Verdict::fail)
    report.results.insert(report.results.begin(), agreement(a, b, divergence));
  warn_of_gaps(a, divergence.only_in_a, report.warnings);
  warn_of_gaps(b, divergence.only_in_b, report.warnings);
  if (a.devices != b.devices && !a.devices.empty() && !b.devices.empty())
    report.warnings.push_back(fmt::format("The first ran on {}, and the second on {}.", join(a.devices, ", "),
                                          join(b.devices, ", ")));
  Strings blind_spots = a.blind_spots;
  for (const std::string& spot : b.blind_spots) append_once(blind_spots, spot);
  report.warnings.push_back(blind_spots_text(blind_spots));
}

}  // namespace lastbit::drift
