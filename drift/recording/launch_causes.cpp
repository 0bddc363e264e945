#include "drift/recording/launch_causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include <bit>
#include <cmath>
#include "drift/recording/precision.h"
#include "drift/recording/signature.h"
#include "listings/compare.h"

namespace lastbit::drift {
namespace {

std::uint64_t word_at(std::string_view bytes, std::size_t offset, std::size_t size) {
  std::uint64_t word = 0;
  if (offset < bytes.size())
    std::memcpy(&word, &bytes[offset], std::min({size, sizeof word, bytes.size() - offset}));
  return word;
}

// Where Linux maps memory, and where the driver puts its pools. An end pointer or a host's pointer lies in no
// allocation, so the recorder has not zeroed it.
bool may_be_address(std::uint64_t word) {
  return (word >> 44U != 0 && word >> 48U == 0) || (word >> 33U != 0 && word >> 38U == 0 && word % 4 == 0);
}

struct ChangedArgument {
  enum class Doubt : std::uint8_t { none, padding, unread, address };
  Doubt doubt = Doubt::none;
  std::string name;
  std::string before;  // Its bits.
  std::string after;
  std::pair<std::string, std::string> numbers;
};

// A declared type decides how the bits are read. Otherwise it is the reading that is shortest to write, as
// people choose short numbers.
std::pair<std::string, std::string> as_numbers(std::uint64_t before, std::uint64_t after, std::uint32_t size,
                                               const std::string& type) {
  using Texts = std::pair<std::string, std::string>;
  const auto integers = [&](unsigned bytes, unsigned shift) {
    const auto text = [&](std::uint64_t word) {
      const std::uint64_t top = word >> shift << (64 - (8 * bytes));
      return type.starts_with("unsigned")
                 ? std::to_string(top >> (64 - (8 * bytes)))
                 : std::to_string(static_cast<std::int64_t>(top) >> (64 - (8 * bytes)));
    };
    return Texts{text(before), text(after)};
  };
  const auto floats = [&](unsigned shift) {
    const auto text = [&](std::uint64_t word) {
      return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(word >> shift)));
    };
    return Texts{text(before), text(after)};
  };
  Texts doubles{fmt::format("{}", std::bit_cast<double>(before)),
                fmt::format("{}", std::bit_cast<double>(after))};
  if (type == "float") return floats(0);
  if (type == "double") return doubles;
  std::vector readings{integers(size, 0)};
  if (size < 4 || type.ends_with("int") || type.ends_with("long")) return readings.front();
  if (size == 8) readings.push_back(doubles);
  // A small structure holds two numbers in one word.
  for (const unsigned shift : {0U, 32U}) {
    if (((before ^ after) & ~(std::uint64_t{UINT32_MAX} << shift)) != 0) continue;
    const auto is_usual_float = [&](std::uint64_t word) {
      const float value = std::abs(std::bit_cast<float>(static_cast<std::uint32_t>(word >> shift)));
      return value > 1e-20F && value < 1e12F;
    };
    // As integers those would be hundreds of millions.
    if (size == 4 && is_usual_float(before) && is_usual_float(after)) return floats(0);
    readings.push_back(floats(shift));
    if (size == 8 && !(is_usual_float(before) && is_usual_float(after)))
      readings.push_back(integers(4, shift));
  }
  return *std::ranges::min_element(readings, {}, [](const Texts& own) {
    return contains(own.first + own.second, "nan") ? SIZE_MAX : own.first.size() + own.second.size();
  });
}

ChangedArgument::Doubt doubt_of(const KernelCode& code, wire::Parameter parameter, std::uint32_t byte) {
  using Doubt = ChangedArgument::Doubt;
  // An empty structure takes one byte.
  const bool is_scalar = parameter.size == 2 || parameter.size == 4 || parameter.size == 8;
  if (!code.problem.empty()) return is_scalar ? Doubt::none : Doubt::unread;
  const bool is_read = std::ranges::any_of(code.effects.parameter_reads, [&](ParameterRead read) {
    return read.offset <= byte && byte < read.offset + read.size;
  });
  if (!is_read) return Doubt::unread;
  return is_scalar ? Doubt::none : Doubt::padding;
}

// The least doubtful of them.
std::optional<ChangedArgument> changed_argument(const LaunchInRecording& a, const LaunchInRecording& b) {
  std::optional<ChangedArgument> best;
  const std::string_view one = a.event.arguments;
  const std::string_view other = b.event.arguments;
  if (one == other || a.kernel().symbol != b.kernel().symbol) return best;
  const auto is_pointer = [](const LaunchInRecording& side, std::uint32_t byte) {
    const std::span slots = side.recording.slots_of(side.event);
    return std::ranges::find(slots, byte & ~7U, &Slot::key) != slots.end();
  };
  unsigned number = 0;
  for (const wire::Parameter parameter : a.kernel().parameters) {
    ++number;
    const std::size_t end =
        std::min({std::size_t{parameter.offset} + parameter.size, one.size(), other.size()});
    for (std::uint32_t byte = parameter.offset; byte < end; ++byte) {
      if (one[byte] == other[byte]) continue;
      const auto holds_address = [&](const LaunchInRecording& side) {
        return is_pointer(side, byte) || may_be_address(word_at(side.event.arguments, byte & ~7U, 8));
      };
      ChangedArgument change{doubt_of(b.code(), parameter, byte), fmt::format("argument {}", number)};
      if (parameter.size >= 8 && holds_address(a) && holds_address(b))
        change.doubt = ChangedArgument::Doubt::address;
      if (best && best->doubt <= change.doubt) continue;
      const bool is_whole = parameter.size <= 8;
      const bool has_long_word = (byte & ~7U) >= parameter.offset && (byte | 7U) < end;
      const std::uint32_t word = has_long_word ? 8 : 4;
      const std::uint32_t start = is_whole ? parameter.offset : byte / word * word;
      const std::uint32_t size = is_whole ? parameter.size : word;
      if (!is_whole)
        change.name = fmt::format("the word at byte {} of {}", start - parameter.offset, change.name);
      change.before = fmt::format("0x{:0{}x}", word_at(one, start, size), 2 * size);
      change.after = fmt::format("0x{:0{}x}", word_at(other, start, size), 2 * size);
      const Strings types = parameter_declarations(a.kernel().symbol, a.kernel().parameters.size());
      change.numbers =
          as_numbers(word_at(one, start, size), word_at(other, start, size), size, types[number - 1]);
      best = change;
    }
  }
  return best;
}

Cause argument_cause(const ChangedArgument& change) {
  return {.kind = CauseKind::changed_input,
          .proof = proof::Reading{change.name},
          .detail = fmt::format("the host passed {} instead of {}, in {}", change.numbers.second,
                                change.numbers.first, change.name),
          .witness = Witness{.got = change.after,
                             .expected = change.before,
                             .text = fmt::format("{} is {}, where it was {}", change.name,
                                                 change.numbers.second, change.numbers.first)}};
}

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

std::string argument_doubt_text(const ChangedArgument& change) {
  return fmt::format("; {} differs, but {}", change.name,
                     change.doubt == ChangedArgument::Doubt::address
                         ? "looks like the address of memory that is not recorded"
                         : "the kernel is not seen to read it");
}

// What is different about the second launch itself.
std::vector<Cause> launch_changes(const LaunchInRecording& a, const LaunchInRecording& b,
                                  const std::optional<ChangedArgument>& change) {
  std::vector<Cause> causes;
  if (change && change->doubt == ChangedArgument::Doubt::none) causes.push_back(argument_cause(*change));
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
