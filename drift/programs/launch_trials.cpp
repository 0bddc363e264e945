#include "drift/programs/launch_trials.h"

#include <fmt/core.h>

#include "causes/remedies.h"
#include "drift/recording/snapshot.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_snapshots = 512;
constexpr std::size_t most_configurations = 4;  // Of one kernel.
// For launches that are not known to start a difference.
constexpr std::uint64_t room_for_guesses = 4096 * mebibyte;

// It would wait for ever for partners that are not there.
bool is_collective(const std::string& symbol) {
  return contains(symbol, "nccl") || contains(symbol, "nvshmem");
}

}  // namespace

LaunchTrials::LaunchTrials(const Program& program, const Injector& injector, const Recorded& first,
                           RecorderOptions usual)
    : program_(program),
      injector_(injector),
      first_(first),
      recording_(first.recording),
      usual_(std::move(usual)),
      keys_(keys_reaching_host(recording_)),
      codes_(recording_) {}

// A replay would lack the memory that is not hashed.
bool LaunchTrials::can_replay(Index event) const {
  const Event& own = recording_.events[event];
  return own.kernel != none && !own.has_strays && !is_collective(recording_.kernels[own.kernel].symbol) &&
         !contains(recording_.blind_spots, blind::textures.text);
}

Path LaunchTrials::folder_of(Index event) const {
  const Event& own = recording_.events[event];
  return drift::snapshot_folder(snapshots_.path(), wire::checksum_of(recording_.kernels[own.kernel].symbol),
                                own.call);
}

std::vector<Index> LaunchTrials::first_launches() const {
  std::map<std::string_view, std::vector<wire::Shape>> seen;
  std::vector<Index> events;
  for (Index e = 0; e < recording_.events.size(); ++e) {
    const Event& event = recording_.events[e];
    if (event.kernel == none || keys_[e].empty()) continue;
    std::vector<wire::Shape>& shapes = seen[recording_.kernels[event.kernel].symbol];
    if (shapes.size() == most_configurations || std::ranges::count(shapes, event.shape) != 0) continue;
    shapes.push_back(event.shape);
    events.push_back(e);
  }
  return events;
}

std::vector<Index> LaunchTrials::atomic_launches() {
  std::vector<Index> events = first_launches();
  std::vector<Index> kernels;
  for (const Index e : events) append_once(kernels, recording_.events[e].kernel);
  codes_.prepare(kernels);
  std::erase_if(
      events, [&](Index e) { return codes_.of(recording_.events[e].kernel).effects.float_atomics.empty(); });
  // The first may be a warm-up on zeros. Of a graph's rounds, only one can be saved.
  std::vector<Index> both;
  for (const Index first : events) {
    const Event& own = recording_.events[first];
    Index last = recording_.events.size() - 1;
    while (keys_[last].empty() || recording_.events[last].kernel != own.kernel ||
           recording_.events[last].shape != own.shape)
      --last;
    if (recording_.events[last].call != own.call) both.push_back(first);
    both.push_back(last);
  }
  return both;
}

RecorderOptions LaunchTrials::saving(const std::vector<Index>& needed, const std::vector<Index>& others) {
  RecorderOptions options = usual_;
  options.snapshot_folder = snapshots_.path();
  for (const std::vector<Index>* events : {&needed, &others}) {
    for (const Index e : *events) {
      const Event& event = recording_.events[e];
      if (!can_replay(e) || asked_.contains(e) || options.snapshots.size() == most_snapshots) continue;
      std::uint64_t bytes = 0;
      for (const Slot& slot : recording_.slots_of(event)) bytes += slot.size;
      if (events == &others && guessed_bytes_ + bytes > room_for_guesses) continue;
      guessed_bytes_ += events == &others ? bytes : 0;
      asked_.insert(e);
      // An earlier round of a graph has the same folder.
      std::filesystem::remove_all(folder_of(e));
      options.snapshots.try_emplace({wire::checksum_of(recording_.kernels[event.kernel].symbol), event.call},
                                    event.round);
    }
  }
  return options;
}

RecorderOptions LaunchTrials::saving_first_launches() { return saving({}, first_launches()); }

RecorderOptions LaunchTrials::saving_atomic_launches() { return saving(atomic_launches(), {}); }

std::string LaunchTrials::why_unsaved(Index event) const {
  return can_replay(event) ? "its inputs could not be saved"
                           : "it is a collective, or may use memory that is not recorded";
}

void LaunchTrials::save_now(const RecorderOptions& options) {
  if (!options.snapshots.empty()) std::ignore = injector_.record(program_, options);
}

std::vector<Replay> LaunchTrials::run(const std::vector<Index>& events, std::vector<ReplayRequest> requests) {
  std::vector<ReplayRequest> saved;
  for (std::size_t i = 0; i < events.size(); ++i) {
    requests[i].snapshot = folder_of(events[i]);
    requests[i].longest_launch = Seconds(10) + (2 * first_.outcome.duration);
    if (has_snapshot(requests[i].snapshot)) saved.push_back(requests[i]);
  }
  const std::vector<Replay> done = replay_launches(saved, injector_.cubins());
  std::vector<Replay> replays;
  replays.reserve(events.size());
  for (std::size_t i = 0, next = 0; i < events.size(); ++i) {
    replays.push_back(has_snapshot(requests[i].snapshot) ? done.at(next++)
                                                         : Replay{.problem = why_unsaved(events[i])});
  }
  return replays;
}

ReplaysByLaunch LaunchTrials::replay(const Divergence& divergence) {
  std::vector<Index> named;
  std::vector<Index> events;
  std::vector<Index> needed;
  std::vector<ReplayRequest> requests;
  const std::vector<Index> firsts = first_launches();
  for (const DifferenceSource& source : divergence.sources) {
    const Event& event = recording_.events[source.event.a];
    if (event.kernel == none || !source.reaches_host) continue;
    const bool is_source = source.start == Start::equal_inputs;
    // Any launch like it shows whether a kernel downstream varies by itself.
    const auto like = std::ranges::find_if(firsts, [&](Index e) {
      return !is_source && asked_.contains(e) && recording_.events[e].kernel == event.kernel &&
             recording_.events[e].shape == event.shape;
    });
    named.push_back(source.event.a);
    events.push_back(like == firsts.end() ? source.event.a : *like);
    requests.push_back({.keys = source.keys, .purpose = is_source ? Purpose::source : Purpose::downstream});
    if (is_source) needed.push_back(source.event.a);
  }
  // Launches downstream get a run of their own only if they had none.
  const bool has_guessed = guessed_bytes_ > 0;
  if (!has_guessed ||
      std::ranges::any_of(needed, [&](Index e) { return can_replay(e) && !asked_.contains(e); }))
    save_now(saving(needed, events));
  const std::vector<Replay> replays = run(events, requests);
  ReplaysByLaunch by_launch;
  for (std::size_t i = 0; i < replays.size(); ++i) by_launch[named[i]] = replays[i];
  return by_launch;
}

std::map<Stop, NanReplay> LaunchTrials::replay(const std::vector<Stop>& stops) {
  std::vector<Index> events;
  // Of a graph's rounds, only one can be saved.
  for (const Stop& stop : stops) {
    if (std::ranges::none_of(events, [&](Index e) { return folder_of(e) == folder_of(stop.event); }))
      events.push_back(stop.event);
  }
  save_now(saving(events, {}));
  std::map<Stop, NanReplay> replays;
  for (const Stop& stop : stops) {
    const Event& event = recording_.events[stop.event];
    NanReplayRequest request{folder_of(stop.event), {}, stop.special == Special::nan};
    if (const KernelCode& code = codes_.of(event.kernel); code.problem.empty() && !code.listing.empty()) {
      request.can_divide = std::ranges::any_of(code.listing.front().instructions, [](const Instruction& own) {
        return own.kind == Arithmetic::divide || own.kind == Arithmetic::sqrt ||
               own.kind == Arithmetic::function;
      });
    }
    const bool is_in_place = recording_.sites[event.site].operation.ends_with('_') ||
                             recording_.sites[event.site].phase == wire::Phase::optimizer ||
                             !has_float_inputs(recording_, event);
    const auto add = [&](const Slot& slot) {
      const std::optional<Values> before = values_before(recording_, slot);
      const std::optional<Values> values =
          before && !slot.is_written() ? before : values_after(recording_, slot);
      // Zeros alone tell no type.
      hashing::Element element = values ? values->element : slot.element;
      if (element == hashing::Element::unknown && !request.buffers.empty() &&
          slot.size == recording_.slots[stop.slot].size)
        element = request.buffers.front().element;
      if (hashing::is_float(element))
        request.buffers.push_back({slot.key, element, slot_name(recording_, event, slot),
                                   !slot.is_written() || (before && is_in_place)});
      if (!slot.is_written() && (element == hashing::Element::other || element == hashing::Element::index))
        request.integers.push_back(slot.key);
    };
    add(recording_.slots[stop.slot]);
    const bool is_saved = !request.buffers.empty() && std::ranges::count(events, stop.event) != 0 &&
                          has_snapshot(request.snapshot);
    std::ranges::for_each(recording_.slots_of(event), add);
    replays[stop] =
        is_saved ? replay_for_nans(request, injector_.cubins()) : NanReplay{why_unsaved(stop.event)};
  }
  return replays;
}

std::optional<Index> LaunchTrials::first_to_read(const std::map<Index, std::uint32_t>& keys) {
  std::vector<Index> events;
  std::vector<ReplayRequest> requests;
  for (const auto& [event, key] : keys) {
    events.push_back(event);
    requests.push_back({.keys = {key}, .purpose = Purpose::reader});
  }
  save_now(saving(events, {}));
  const std::vector<Replay> replays = run(events, requests);
  const auto found =
      std::ranges::find_if(replays, [](const Replay& replay) { return !replay.causes.empty(); });
  return found == replays.end() ? std::nullopt : std::optional(events[found - replays.begin()]);
}

std::vector<Result> LaunchTrials::at_risk() {
  const std::vector<Index> events = atomic_launches();
  save_now(saving(events, {}));
  std::vector<ReplayRequest> requests;
  requests.reserve(events.size());
  for (const Index e : events) requests.push_back({.keys = keys_[e], .purpose = Purpose::risk});
  const std::vector<Replay> replays = run(events, requests);
  std::vector<Result> results;
  for (std::size_t i = 0; i < events.size(); ++i) {
    const Event& event = recording_.events[events[i]];
    const std::string& symbol = recording_.kernels[event.kernel].symbol;
    const bool was_examined = replays[i].problem.empty();
    if ((was_examined && replays[i].causes.empty()) ||
        std::ranges::count(results, readable_name(symbol), &Result::kernel) != 0)
      continue;
    Cause cause =
        was_examined ? replays[i].causes.front() : suspected_cause(codes_.of(event.kernel)).value_or(Cause{});
    cause.remedy = remedy_for(cause.kind, toolchain_of_kernel(symbol, cause.location));
    cause.allowed_by = "the runs agreed, though CUDA promises no order of atomics";
    results.push_back(
        {.verdict = Verdict::allowed,
         .summary = fmt::format(
             "The results are at risk: {} adds floats in the order in which its threads arrive, and the CPU "
             "reads what follows from that. Another GPU or another load may change them.",
             event_name(recording_, event)),
         .causes = {cause},
         .kernel = readable_name(symbol),
         .location = cause.location,
         .details = DriftDetails{.first = event.launch, .reaches_host = true}});
  }
  if (const std::optional<Result> unread = unread_kernels()) results.push_back(*unread);
  return results;
}

std::optional<Result> LaunchTrials::unread_kernels() {
  Strings names;
  std::string problem;
  for (const Index e : first_launches()) {
    const Index kernel = recording_.events[e].kernel;
    if (codes_.of(kernel).problem.empty()) continue;
    append_once(names, bare_name(recording_.kernels[kernel].symbol));
    problem = codes_.of(kernel).problem;
  }
  if (names.empty()) return std::nullopt;
  return Result{
      .verdict = Verdict::allowed,
      .summary = fmt::format("Whether they agree by luck is not known, as {}, such as {}, could not be "
                             "searched for float atomics: {}.",
                             plural(names.size(), "kernel"), names.front(), problem),
      .details = DriftDetails{}};
}

}  // namespace lastbit::drift
