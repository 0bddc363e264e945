#include "drift/recording/launch_causes.h"

#include <fmt/core.h>

#include <algorithm>

#include "drift/recording/changed_argument.h"
#include "drift/recording/precision.h"
#include "listings/compare.h"

namespace lastbit::drift {
namespace {

std::string shape_text(const wire::Shape& shape) {
  return fmt::format("{}x{}x{} blocks of {}x{}x{} threads", shape.grid[0], shape.grid[1], shape.grid[2],
                     shape.block[0], shape.block[1], shape.block[2]);
}

// What `inspect` makes of the two kernels, under one name.
Result compare_code(const LaunchInRecording& a, const LaunchInRecording& b) {
  Listing before = a.code().listing;
  Listing after = b.code().listing;
  for (Listing* listing : {&before, &after}) {
    for (Routine& routine : *listing) {
      routine.name.clear();
      for (Instruction& instruction : routine.instructions) {
        Strings& places = instruction.locations;
        places.erase(places.begin(), std::ranges::find(places, users_line(places)));
      }
    }
  }
  const std::vector<Result> results = compare_listings(before, after);
  Result result = results.empty() ? Result{.verdict = Verdict::pass} : results.front();
  if (result.verdict == Verdict::inconclusive) result.causes.clear();
  for (Cause& cause : result.causes) {
    if (cause.kind == CauseKind::unknown) {
      cause.kind = CauseKind::changed_source;
      cause.proof = proof::Reading{b.kernel().symbol};
    }
  }
  return result;
}

bool has_lines(const KernelCode& code) {
  return std::ranges::any_of(code.listing, [](const Routine& routine) {
    return std::ranges::any_of(routine.instructions,
                               [](const Instruction& own) { return !own.locations.empty(); });
  });
}

bool code_changed(const LaunchInRecording& a, const LaunchInRecording& b) {
  return a.kernel().symbol != b.kernel().symbol ||
         (a.kernel().module != none && b.kernel().module != none && a.kernel().code != b.kernel().code);
}

Cause replacement_cause(const LaunchInRecording& b) {
  return {.kind = CauseKind::changed_kernel,
          .proof = proof::Reading{b.kernel().symbol},
          .detail = "another kernel does the work, and it may round at other points or add in another order"};
}

std::string kernels_text(const LaunchInRecording& launch) {
  constexpr std::size_t most_named = 3;
  Strings names{bare_name(launch.main_kernel().symbol)};
  for (const Index helper : launch.helpers)
    append_once(names, bare_name(launch.recording.kernels[launch.recording.events[helper].kernel].symbol));
  append_once(names, bare_name(launch.kernel().symbol));
  if (launch.helpers.empty()) return names.front();
  const bool has_more = names.size() > most_named;
  names.resize(std::min(names.size(), most_named));
  return fmt::format("{} launches ({}{})", launch.helpers.size() + 1, join(names, ", "),
                     has_more ? " and others" : "");
}

std::vector<Cause> code_causes(const LaunchInRecording& a, const LaunchInRecording& b) {
  if (const std::optional<Cause> narrowed = reduced_precision(a, b)) return {*narrowed};
  if (is_replacement(a, b)) return {replacement_cause(b)};
  const std::string& problem = a.code().problem.empty() ? b.code().problem : a.code().problem;
  if (!problem.empty()) return {{.detail = "its machine code changed, and could not be read: " + problem}};
  const Result compared = compare_code(a, b);
  if (!compared.causes.empty()) return compared.causes;
  return {{.kind = CauseKind::changed_source,
           .proof = proof::Reading{b.kernel().symbol},
           .detail = "its machine code changed"}};
}

// What is different about the second launch itself.
std::vector<Cause> launch_changes(const LaunchInRecording& a, const LaunchInRecording& b,
                                  const std::optional<ChangedArgument>& change) {
  std::vector<Cause> causes;
  if (change && change->doubt == ChangedArgument::Doubt::sure) causes.push_back(argument_cause(*change));
  if (code_changed(a, b)) append(causes, code_causes(a, b));
  if (!is_replacement(a, b) &&
      (a.event.shape.grid != b.event.shape.grid || a.event.shape.block != b.event.shape.block)) {
    causes.push_back({.kind = CauseKind::launch_shape,
                      .proof = proof::Reading{shape_text(b.event.shape)},
                      .detail = fmt::format("it now runs as {}, where it ran as {}",
                                            shape_text(b.event.shape), shape_text(a.event.shape))});
  }
  return causes;
}

Cause hidden_cause(const Strings& blind_spots, const std::vector<Cause>& suspects) {
  std::string detail =
      "its inputs may have differed where the recorder does not see: " + join(blind_spots, "; ");
  for (const Cause& suspect : suspects) detail += "; it may also be that " + suspect.detail;
  return {.detail = detail};
}

}  // namespace

std::vector<Index> LaunchInRecording::last_kernels() const {
  constexpr std::size_t most_helpers = 3;
  std::vector<Index> kernels{event.kernel};
  for (const Index helper : helpers.last(std::min(helpers.size(), most_helpers)))
    append_once(kernels, recording.events[helper].kernel);
  codes.prepare(kernels);
  return kernels;
}

const RecordedKernel& LaunchInRecording::main_kernel() const {
  if (helpers.empty()) return kernel();
  return recording.kernels[std::ranges::max(last_kernels(), {}, [&](Index own) {
    const KernelCode& read = codes.of(own);
    return std::pair(!read.effects.matrix_formats.empty(),
                     read.listing.empty() ? 0 : read.listing.front().instructions.size());
  })];
}

bool is_replacement(const LaunchInRecording& a, const LaunchInRecording& b) {
  if (a.kernel().symbol == b.kernel().symbol) return false;
  // A library has one template for many jobs. In the user's own code, a new signature is an edit.
  return bare_name(a.kernel().symbol) != bare_name(b.kernel().symbol) || !a.helpers.empty() ||
         !b.helpers.empty() || (!has_lines(b.code()) && contains(readable_name(b.kernel().symbol), "<"));
}

std::string replacement_text(const LaunchInRecording& a, const LaunchInRecording& b) {
  const std::string first =
      a.helpers.empty() ? event_name(a.recording, a.event) + " was"
                        : fmt::format("{}, ending with launch {}, were", kernels_text(a), a.event.launch);
  const bool has_same_name = a.helpers.empty() && kernels_text(a) == kernels_text(b);
  return fmt::format("{} replaced by {}{}", first, has_same_name ? "another instance of " : "",
                     kernels_text(b));
}

Strings blind_spots_of(const LaunchInRecording& a, const LaunchInRecording& b) {
  const bool has_strays = a.event.has_strays || b.event.has_strays;
  Strings spots = blind_spots_of(a.recording, b.recording, has_strays ? Hides::writes : Hides::results);
  for (const LaunchInRecording* side : {&a, &b}) {
    if (std::ranges::any_of(side->recording.slots_of(side->event), &Slot::holds_addresses))
      append_once(spots, std::string(blind::stored_pointers.text));
    if (contains(side->recording.blind_spots, blind::textures.text))
      append_once(spots, std::string(blind::textures.text));
  }
  return spots;
}

std::vector<Cause> causes_on_equal_memory(const LaunchInRecording& a, const LaunchInRecording& b,
                                          const Replay& replay) {
  const std::optional<ChangedArgument> change = changed_argument(a, b);
  std::vector<Cause> causes = launch_changes(a, b, change);
  if (std::ranges::any_of(replay.causes, is_confirmed) || (replay.varies() && !replay.causes.empty())) {
    causes.insert(causes.begin(), replay.causes.begin(), replay.causes.end());
    return causes;
  }
  if (causes.empty() && !replay.varies()) {
    // A word that the kernel loads may still hold padding.
    const bool has_argument = change && change->doubt == ChangedArgument::Doubt::padding;
    if (replay.runs > 0) {
      if (!has_argument) causes = replay.causes;
    } else if (const std::optional<Cause> atomic = suspected_cause(b.code())) {
      causes.push_back(*atomic);
    }
    if (has_argument) causes.push_back(argument_cause(*change));
  }
  if (const Strings spots = blind_spots_of(a, b); !spots.empty()) return {hidden_cause(spots, causes)};
  if (!causes.empty() && !replay.varies()) return causes;
  Cause unknown{.detail = findings_on(b.code(), replay)};
  if (change && causes.empty() && !replay.varies()) unknown.detail += argument_doubt_text(*change);
  causes.insert(causes.begin(), unknown);
  return causes;
}

std::vector<Cause> causes_on_differing_memory(const LaunchInRecording& a, const LaunchInRecording& b,
                                              const Replay& replay) {
  std::vector<Cause> causes = replay.causes;
  std::erase_if(causes, [](const Cause& cause) { return cause.kind == CauseKind::unknown; });
  if (std::ranges::any_of(causes, is_confirmed)) return causes;
  // Behind a library's choice of another kernel come hundreds more, so only the user's own lines count.
  if (!code_changed(a, b) || a.kernel().symbol != b.kernel().symbol || !a.code().problem.empty() ||
      !b.code().problem.empty() || b.recording.sites[b.event.site].is_compiled || !has_lines(b.code()))
    return {};
  return compare_code(a, b).causes;
}

std::string event_name(const Recording& recording, const Event& event) {
  static constexpr std::array names{"launch", "copy to the device", "copy to the host", "copy on the device",
                                    "memset"};
  if (event.kernel != none) {
    return fmt::format("kernel {} (launch {}{})", bare_name(recording.kernels[event.kernel].symbol),
                       event.launch, event.is_in_graph ? ", in a graph" : "");
  }
  return fmt::format(
      "the {} {}", names.at(static_cast<unsigned>(event.action)),
      event.launch == 0 ? "before launch 0" : fmt::format("after launch {}", event.launch - 1));
}

std::string slot_name(const Recording& recording, const Event& event, const Slot& slot) {
  const Allocation& allocation = recording.allocations[slot.allocation];
  if (!allocation.name.empty()) return "the variable " + readable_name(std::string(allocation.name));
  if (slot.is_payload()) return "the data";
  if (event.kernel == none) return slot.key == wire::source_key ? "the source" : "the destination";
  if (!allocation.owner.value_or("").empty()) return fmt::format("a parameter of {}", *allocation.owner);
  // The arguments of PyTorch's own kernels mean nothing to its users.
  if (allocation.memory == Memory::tensor && contains(recording.sites[event.site].operation, "aten::")) {
    const auto is_result = [&](const Slot& own) {
      return own.is_made || (own.is_written() && own.writer != none &&
                             recording.events[own.writer].operation == event.operation);
    };
    if (is_result(slot)) return "its result";
    std::vector<std::uint16_t> regions;
    for (const Slot& own : recording.slots_of(event)) {
      if (!is_result(own)) append_once(regions, own.region);
    }
    return regions.size() == 1
               ? "its operand"
               : fmt::format("operand {}", std::ranges::find(regions, slot.region) - regions.begin() + 1);
  }
  unsigned number = 0;
  for (const wire::Parameter parameter : recording.kernels[event.kernel].parameters) {
    ++number;
    if (slot.key < parameter.offset || slot.key - parameter.offset >= parameter.size) continue;
    if (parameter.size == 8) return fmt::format("the buffer in argument {}", number);
    return fmt::format("the buffer behind the pointer at byte {} of argument {}", slot.key - parameter.offset,
                       number);
  }
  return "memory that it reaches through a table of pointers";
}

}  // namespace lastbit::drift
