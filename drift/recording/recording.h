// A recording in memory: what ran, in the order in which the device began it, and what memory held around it.
#pragma once

#include <limits>
#include <memory>
#include <span>
#include <vector>

#include <optional>
#include <unordered_map>
#include "drift/recorder/hash_job.h"
#include "drift/recording/format.h"
#include "support/files.h"
#include "support/text.h"

namespace lastbit::drift {

using wire::Action;
using wire::Memory;

// A place in one of a recording's lists.
using Index = std::uint32_t;
inline constexpr Index none = std::numeric_limits<Index>::max();

struct RecordedModule {
  std::uint64_t size = 0;
  std::vector<std::pair<std::uint64_t, std::string_view>> pieces;

  // The module's machine code, with zeros in place of the kernels that never ran.
  [[nodiscard]] std::string cubin() const;
};

struct RecordedKernel {
  std::string symbol;
  std::vector<wire::Parameter> parameters;
  Index module = none;
  std::uint64_t code = 0;
};

struct Allocation {
  Memory memory = Memory::device;
  std::uint32_t id = 0;  // Within its process.
  std::uint64_t size = 0;
  std::string_view name;
  // Of a tensor with several axes: its sizes and then any strides, as 64-bit integers.
  std::string_view axes;
  std::uint32_t rank = 0;
  std::optional<std::string_view> owner;  // The module whose parameter it is.

  [[nodiscard]] bool is_shared_with_host() const {
    return memory == Memory::managed || memory == Memory::pinned;
  }
};

// The user's names for a place in the program.
struct Site {
  std::string module;
  std::string operation;
  Strings stack;  // Innermost first.
  wire::Phase phase = wire::Phase::none;
  bool is_compiled = false;  // Its module is told from the weights that it and its neighbours use.
};

// Where the contents that an event finds came from.
enum class Origin : std::uint8_t {
  fresh,    // Nothing that was recorded has changed them.
  event,    // `writer` left them.
  outside,  // They changed between two events.
};

struct Slot {
  std::uint32_t key = 0;
  Index allocation = none;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t before = 0;
  std::uint64_t after = 0;
  Index writer = none;
  Index rival = none;  // An event of another stream that used the allocation while it changed.
  std::uint16_t region = 0;
  wire::Extent extent = wire::Extent::whole;
  Origin origin = Origin::fresh;
  hashing::Element element = hashing::Element::unknown;
  wire::Look look = wire::Look::before_and_after;
  bool is_made = false;
  bool is_workspace = false;
  std::uint8_t notes = 0;  // See hashing::note.

  [[nodiscard]] bool holds_addresses() const { return (notes & hashing::note::addresses) != 0; }
  [[nodiscard]] bool is_payload() const { return key == wire::payload_key; }
  [[nodiscard]] bool is_written() const { return before != after || is_made; }
  [[nodiscard]] bool is_part() const { return extent != wire::Extent::whole; }
  // Where in its allocation the hashed bytes start.
  [[nodiscard]] std::uint64_t start() const { return is_part() ? offset : 0; }
  [[nodiscard]] bool overlaps(const Slot& other) const {
    return start() < other.start() + other.size && other.start() < start() + size;
  }
};

struct Event {
  Action action = Action::launch;
  Index process = 0;
  Index track = 0;  // Its thread, or its graph: what keeps one order from run to run.
  Index stream = 0;
  Index kernel = none;
  std::uint32_t id = 0;     // Of the call.
  std::uint32_t round = 0;  // How often its graph had run before.
  Index launch = 0;         // How many launches began before it.
  Index call = 0;           // How many calls of its process launched this symbol before.
  Index site = 0;
  std::uint32_t step = 0;       // How many steps of an optimizer had ended.
  std::uint32_t operation = 0;  // See wire::Context.
  Index first_slot = 0;
  Index slot_count = 0;
  wire::Shape shape{};
  bool is_in_graph = false;
  bool has_strays = false;  // It has a pointer to memory that is not hashed.
  std::uint64_t begin = 0;  // Places in the order of the device.
  std::uint64_t end = 0;
  std::string_view arguments;
};

struct Recording {
  std::unique_ptr<MappedFile> file;  // The views point into it.
  std::string name;
  std::string command;
  std::string trouble;  // What went wrong with the program or the file; empty if it is whole.
  std::string range;    // "steps 3 to 5"; empty if all was recorded.
  Strings devices;
  Strings blind_spots;
  std::vector<RecordedModule> modules;
  std::vector<RecordedKernel> kernels;
  std::vector<Allocation> allocations;
  std::vector<Event> events;  // Those that finished.
  std::vector<Slot> slots;
  std::vector<Site> sites{1};                                  // The first has no names.
  std::unordered_map<std::uint64_t, std::string_view> values;  // See drift/recording/values.h.
  Index skipped_launches = 0;                                  // Before its range.
  Index tracks = 0;
  Index launches = 0;
  Index unfinished_kernel = none;  // The first that began and never ended.

  [[nodiscard]] std::span<const Slot> slots_of(const Event& event) const {
    return std::span(slots).subspan(event.first_slot, event.slot_count);
  }
  // The event hands these bytes to the host: it copies them there, or writes them where the host can read.
  [[nodiscard]] bool is_result(const Event& event, const Slot& slot) const {
    if (event.action == Action::to_host) return slot.is_payload();
    return (event.action == Action::launch || event.action == Action::copy) && slot.is_written() &&
           allocations[slot.allocation].is_shared_with_host();
  }
};

// Reads as far as the file is whole. Throws InputError if it is no recording, is damaged, or is of a newer
// version.
Recording read_recording(const Path& path, const std::string& name = "");

// For each event, the keys of the slots whose new contents may go on to reach the host.
std::vector<std::vector<std::uint32_t>> keys_reaching_host(const Recording& recording);

// read_recording has called these two. The first sets each slot's origin, writer and rival, and the hashes
// that were not taken.
void trace_writers(Recording& recording);
// Gives compiled kernels their modules, and graphs their steps.
void complete_names(Recording& recording);

// Each frame of native code that a recording's sites have, as "@0x11a4 /path/to/program".
Strings native_frames_in(const Path& path);

}  // namespace lastbit::drift
