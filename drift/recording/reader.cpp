#include <algorithm>
#include <map>

#include <set>
#include <unordered_map>

#include "drift/recording/names.h"
#include "drift/recording/strays.h"
#include "drift/recording/values.h"
#include "support/errors.h"

namespace lastbit::drift {
namespace {

using hashing::Phase;
using wire::Type;

constexpr std::uint64_t largest_module = std::uint64_t{1} << 31U;

[[noreturn]] void damaged(std::string_view what) { throw InputError("it is damaged: {}", what); }

template <class Plain>
Plain take(std::string_view& bytes) {
  if (bytes.size() < sizeof(Plain)) damaged("a record is too short");
  Plain value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

// The records of one process. A hash may be saved before the call that it belongs to, so hashes wait.
class ProcessReader {
 public:
  ProcessReader(Recording& recording, Index process) : recording_(recording), process_(process) {}

  void read(Type type, std::string_view body) {
    switch (type) {
      case Type::blind_spot: return append_once(recording_.blind_spots, std::string(body));
      case Type::device: return append_once(recording_.devices, std::string(body));
      case Type::piece: return read_piece(body);
      case Type::kernel: return read_kernel(body);
      case Type::allocation: return read_allocation(body);
      case Type::event: return read_call(body);
      case Type::hashes: return hashes_.push_back(body);
      case Type::notes: return read_notes(body);
      case Type::stray: return strays_.push_back(take<wire::Stray>(body));
      case Type::values: return read_values(body);
      case Type::site: return read_site(body);
      case Type::context: return contexts_of_calls_.push_back(take<wire::Context>(body));
      case Type::tensor: {
        const auto tensor = take<wire::Tensor>(body);
        allocation_of(tensor.allocation).axes = arguments_[tensor.axes];
        allocation_of(tensor.allocation).rank = tensor.rank;
        return;
      }
      case Type::weights: {
        const auto id = take<std::uint32_t>(body);
        allocation_of(id).owner = body;
        return;
      }
      case Type::skipped: recording_.skipped_launches += take<std::uint32_t>(body); return;
      case Type::arguments: {
        const auto id = take<std::uint32_t>(body);
        arguments_[id] = body;
        return;
      }
      default: return;
    }
  }

  void finish() {
    std::ranges::sort(calls_, {}, [](const Call& call) { return call.event.id; });
    std::map<std::string_view, Index> counts;
    for (Call& call : calls_) {
      if (call.kernel != none) call.earlier = counts[recording_.kernels[call.kernel].symbol]++;
    }
    for (const wire::Stray& stray : strays_) judge(stray);
    for (const wire::Context& context : contexts_of_calls_) {
      Call* call = call_of(context.event);
      if (call == nullptr) continue;
      call->context = context;
      if (context.is_deferred != 0) deferred_[{call->event.context, call->event.stream}].push_back(call);
    }
    for (auto& [stream, calls] : deferred_)
      std::ranges::sort(calls, std::greater(), [](const Call* call) { return call->event.id; });
    const std::size_t first = recording_.events.size();
    recording_.events.reserve(first + calls_.size());
    for (std::string_view entries : hashes_) {
      while (!entries.empty()) read_hash(take<hashing::Entry>(entries));
    }
    for (const Call& call : calls_) end_last_copy(call);
    const std::span own = std::span(recording_.events).subspan(first);
    const auto stuck =
        std::ranges::find_if(own, [](const Event& e) { return e.end == 0 && e.kernel != none; });
    if (stuck != own.end() && recording_.unfinished_kernel == none)
      recording_.unfinished_kernel = stuck->kernel;
    // Two devices have no common order but that of the calls. A graph runs after the calls seen so far.
    if (contexts_.size() > 1) {
      std::uint32_t latest = 0;
      for (Event& event : own)
        event.launch = event.is_in_graph ? latest : (latest = std::max(latest, event.id), event.id);
      std::ranges::stable_sort(own, {}, &Event::launch);
    }
  }

 private:
  struct Call {
    wire::Event event;
    std::string_view slots;
    wire::Context context{};
    Index kernel = none;
    Index earlier = 0;
    Index running = none;
    std::uint32_t rounds = 0;
    std::uint32_t begun_regions = 0;
    std::uint32_t ended_regions = 0;
    bool has_strays = false;
  };

  Index module_of(std::uint64_t id) {
    const auto [place, is_new] = modules_.try_emplace(id, recording_.modules.size());
    if (is_new) recording_.modules.emplace_back();
    return place->second;
  }

  void read_piece(std::string_view body) {
    const auto piece = take<wire::Piece>(body);
    RecordedModule& module = recording_.modules[module_of(piece.module)];
    if (module.pieces.empty()) module.size = piece.module_size;
    if (module.size > largest_module || piece.offset > module.size ||
        body.size() > module.size - piece.offset)
      damaged("some code lies outside its module");
    module.pieces.emplace_back(piece.offset, body);
  }

  void read_kernel(std::string_view body) {
    const auto record = take<wire::Kernel>(body);
    RecordedKernel kernel{.module = record.module == 0 ? none : module_of(record.module),
                          .code = record.code};
    for (std::uint32_t i = 0; i < record.parameters; ++i)
      kernel.parameters.push_back(take<wire::Parameter>(body));
    kernel.symbol = body;
    kernels_[record.id] = recording_.kernels.size();
    recording_.kernels.push_back(std::move(kernel));
  }

  void read_allocation(std::string_view body) {
    const auto record = take<wire::Allocation>(body);
    if (record.id != allocations_.size() + 1) damaged("an allocation is missing");
    allocations_.push_back(recording_.allocations.size());
    recording_.allocations.push_back({record.memory, record.id, record.size, body});
  }

  Allocation& allocation_of(std::uint32_t id) {
    if (id - 1 >= allocations_.size()) damaged("it names memory that was never allocated");
    return recording_.allocations[allocations_[id - 1]];
  }

  void read_values(std::string_view body) {
    std::string_view rest = body;
    const auto values = take<wire::Values>(rest);
    if (!hashing::is_float(values.element) || values.element > hashing::Element::e4m3fn) return;
    recording_.values.try_emplace(key_of_values(values.hash, values.declared), body);
  }

  void read_site(std::string_view body) {
    const auto id = take<std::uint32_t>(body);
    const auto [phase, is_compiled, unused, also_unused] = take<std::array<std::uint8_t, 4>>(body);
    const Strings parts = split(body, '\0');
    if (parts.size() < 3 || phase > static_cast<unsigned>(wire::Phase::optimizer))
      damaged("a site has no names");
    sites_[id] = recording_.sites.size();
    recording_.sites.push_back({parts[0],
                                parts[1],
                                {parts.begin() + 2, parts.end() - 1},
                                static_cast<wire::Phase>(phase),
                                is_compiled != 0});
  }

  void read_call(std::string_view body) {
    Call call{take<wire::Event>(body)};
    call.slots = body;
    if (call.event.action > Action::fill) damaged("an event is of no known kind");
    if (call.event.action == Action::launch) {
      if (!kernels_.contains(call.event.kernel)) damaged("a launch has no kernel");
      call.kernel = kernels_[call.event.kernel];
    }
    contexts_.insert(call.event.context);
    calls_.push_back(call);
  }

  Call* call_of(std::uint32_t id) {
    if (id - 1 < calls_.size() && calls_[id - 1].event.id == id) return &calls_[id - 1];
    const auto found =
        std::ranges::lower_bound(calls_, id, {}, [](const Call& call) { return call.event.id; });
    return found != calls_.end() && found->event.id == id ? &*found : nullptr;
  }

  void read_notes(std::string_view entries) {
    while (!entries.empty()) {
      const auto entry = take<hashing::Entry>(entries);
      notes_[{entry.event(), entry.region()}] |= entry.hash;
    }
  }

  void add_blind_spot(const BlindSpot& spot) {
    if (!contains(recording_.blind_spots, spot.text)) recording_.blind_spots.emplace_back(spot.text);
  }

  void judge(const wire::Stray& stray) {
    Call* call = call_of(stray.event);
    if (call == nullptr || call->kernel == none) return;
    if (stray.place != wire::Place::unhashed) {
      const RecordedKernel& kernel = recording_.kernels[call->kernel];
      if (!types_.contains(call->kernel)) types_[call->kernel] = parameter_types(kernel);
      const BlindSpot* spot =
          blind_spot_behind(stray, kernel, types_[call->kernel], arguments_[call->event.arguments]);
      if (spot == nullptr) return;
      add_blind_spot(*spot);
    }
    call->has_strays = true;
  }

  std::uint8_t notes_on(const wire::Event& event, std::uint32_t region) {
    const auto found = notes_.find({event.id, region});
    if (found == notes_.end()) return 0;
    if (event.action == Action::launch) {
      if ((found->second & hashing::note::addresses) != 0) add_blind_spot(blind::stored_pointers);
      if ((found->second & hashing::note::shared_addresses) != 0) add_blind_spot(blind::shared_pointers);
    }
    return found->second;
  }

  void begin(Call& call) {
    const wire::Event& own = call.event;
    const auto [track, is_new] =
        tracks_.try_emplace({own.capture == 0 ? own.thread : 0, own.capture}, recording_.tracks);
    if (is_new) ++recording_.tracks;
    Event event{.action = own.action,
                .process = process_,
                .track = track->second,
                .stream = own.stream,
                .kernel = call.kernel,
                .id = own.id,
                .round = call.rounds++,
                .call = call.earlier,
                .site = sites_[call.context.site],
                .step = call.context.step,
                .operation = call.context.operation,
                .first_slot = static_cast<Index>(recording_.slots.size()),
                .shape = own.shape,
                .is_in_graph = own.capture != 0,
                .has_strays = call.has_strays,
                .begin = position_,
                .arguments = arguments_[own.arguments]};
    for (std::string_view slots = call.slots; !slots.empty(); ++event.slot_count) {
      const auto slot = take<wire::Slot>(slots);
      if (slot.allocation - 1 >= allocations_.size() || slot.region >= hashing::most_regions)
        damaged("an event reaches memory that was never allocated");
      if (slot.element > hashing::Element::e4m3fn || slot.look > wire::Look::never)
        damaged("a buffer is of no known kind");
      recording_.slots.push_back({.key = slot.key,
                                  .allocation = allocations_[slot.allocation - 1],
                                  .offset = slot.offset,
                                  .size = slot.size,
                                  .region = static_cast<std::uint16_t>(slot.region),
                                  .extent = slot.extent,
                                  .element = slot.element,
                                  .look = slot.look,
                                  .is_made = slot.is_made != 0,
                                  .is_workspace = slot.is_workspace != 0,
                                  .notes = notes_on(own, slot.region)});
    }
    if (recording_.slots.size() >= none || recording_.events.size() + 1 >= none)
      throw InputError("it has more than 2^32 events or pointers");
    call.running = recording_.events.size();
    call.begun_regions = call.ended_regions = 0;
    recording_.events.push_back(event);
  }

  // A program may exit as soon as it has its result, before the hashes that follow the copy are taken. The
  // copy changes nothing on the device, so those before it serve.
  void end_last_copy(const Call& call) {
    if (call.running == none || call.event.action != Action::to_host) return;
    Event& event = recording_.events[call.running];
    std::set<std::uint16_t> regions;
    for (const Slot& slot : recording_.slots_of(event)) {
      if (slot.look == wire::Look::before_and_after) regions.insert(slot.region);
    }
    if (call.begun_regions < regions.size()) return;
    event.end = ++position_;
    for (Slot& slot : std::span(recording_.slots).subspan(event.first_slot, event.slot_count))
      slot.after = slot.before;
  }

  void read_hash(const hashing::Entry& entry) {
    ++position_;
    Call* call = call_of(entry.event());
    if (call == nullptr || entry.phase() > Phase::after) return;
    // The hashes of several events arrive together, in any order.
    for (std::vector<Call*>& waiting = deferred_[{call->event.context, call->event.stream}];
         !waiting.empty() && waiting.back()->event.id <= call->event.id; waiting.pop_back())
      begin(*waiting.back());
    if (call->running == none && entry.phase() != Phase::before) return;
    if (call->running == none) begin(*call);
    Event& event = recording_.events[call->running];
    for (Slot& slot : std::span(recording_.slots).subspan(event.first_slot, event.slot_count)) {
      if (slot.region == entry.region())
        (entry.phase() == Phase::before ? slot.before : slot.after) = entry.hash;
    }
    call->begun_regions += entry.phase() == Phase::before ? 1 : 0;
    if (entry.phase() == Phase::after && ++call->ended_regions == call->event.regions) {
      event.end = position_;
      call->running = none;
    }
  }

  Recording& recording_;
  Index process_;
  std::uint64_t position_ = 0;
  std::vector<Call> calls_;
  std::vector<std::string_view> hashes_;
  std::vector<wire::Stray> strays_;
  std::vector<wire::Context> contexts_of_calls_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Call*>>
      deferred_;  // By stream, the next one last.
  std::unordered_map<std::uint32_t, Index> sites_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint8_t> notes_;  // By call and region.
  std::map<Index, std::vector<ParameterType>> types_;
  std::vector<Index> allocations_;
  std::unordered_map<std::uint32_t, std::string_view> arguments_;
  std::unordered_map<std::uint32_t, Index> kernels_;
  std::map<std::uint64_t, Index> modules_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Index> tracks_;

  std::set<std::uint32_t> contexts_;
};

void read_header(std::string_view& bytes) {
  if (!bytes.starts_with(wire::magic.substr(0, bytes.size())) || bytes.empty())
    throw InputError("it is not one; make one with 'lastbit record -o FILE -- PROGRAM'");
  if (bytes.size() < wire::file_header().size()) throw InputError("it is truncated inside its header");
  bytes.remove_prefix(wire::magic.size());
  if (const auto version = take<std::uint64_t>(bytes); version == 0 || version > wire::version) {
    throw InputError("its version is {}, and this lastbit reads versions 1 to {}; a newer one may read it",
                     version, wire::version);
  }
}

// False if the last chunk is cut short.
template <class Take>
bool for_each_record(std::string_view bytes, Take take_record) {
  read_header(bytes);
  while (bytes.size() >= sizeof(wire::Chunk)) {
    const auto chunk = take<wire::Chunk>(bytes);
    if (chunk.size > bytes.size()) return false;
    std::string_view records = bytes.substr(0, chunk.size);
    bytes.remove_prefix(chunk.size);
    if (wire::checksum_of(records) != chunk.checksum) damaged("a part does not match its checksum");
    while (!records.empty()) {
      const auto record = take<wire::Record>(records);
      if (record.size > records.size()) damaged("a record is too long");
      take_record(chunk.process, record.type, records.substr(0, record.size));
      records.remove_prefix(record.size);
    }
  }
  return true;
}

// A frame of native code that has no symbol is left out.
void name_native_frames(Recording& recording, const std::map<std::string, Strings>& symbols) {
  for (Site& site : recording.sites) {
    Strings stack;
    for (const std::string& frame : site.stack) {
      const auto found = symbols.find(frame);
      if (found != symbols.end()) append(stack, found->second);
      if (!frame.starts_with('@')) stack.push_back(frame);
    }
    site.stack = users_frames(std::move(stack));
  }
}

void read_records(Recording& recording) {
  std::map<std::uint64_t, ProcessReader> processes;  // In the order in which they started.
  std::map<std::string, Strings> symbols;
  bool has_ending = false;
  const bool is_whole =
      for_each_record(recording.file->bytes(), [&](std::uint64_t process, Type type, std::string_view body) {
        if (type == Type::command) recording.command = body;
        if (type == Type::range) recording.range = body;
        if (type == Type::ending) recording.trouble = body;
        if (const Strings parts = type == Type::symbol ? split(body, '\0') : Strings{}; parts.size() > 1)
          symbols[parts.front()] = {parts.begin() + 1, parts.end() - 1};
        has_ending = has_ending || type == Type::ending;
        processes.try_emplace(process, recording, processes.size()).first->second.read(type, body);
      });
  if (!has_ending || !is_whole)
    recording.trouble = "the file is truncated: it was cut short, or lastbit was killed while it recorded";
  for (auto& [id, process] : processes) process.finish();
  name_native_frames(recording, symbols);
}

}  // namespace

std::string RecordedModule::cubin() const {
  std::string bytes(size, '\0');
  for (const auto& [offset, piece] : pieces) bytes.replace(offset, piece.size(), piece);
  return bytes;
}

Recording read_recording(const Path& path, const std::string& name) {
  Recording recording{std::make_unique<MappedFile>(path), name.empty() ? path.string() : name};
  try {
    read_records(recording);
  } catch (const InputError& error) {
    throw InputError("cannot read '{}' as a recording: {}", recording.name, error.what());
  }
  std::erase_if(recording.events, [](const Event& event) { return event.end == 0; });
  for (Event& event : recording.events) {
    event.launch = recording.skipped_launches + recording.launches;
    recording.launches += event.action == Action::launch ? 1 : 0;
  }
  trace_writers(recording);
  complete_names(recording);
  return recording;
}

Strings native_frames_in(const Path& path) {
  std::set<std::string> frames;
  for_each_record(MappedFile(path).bytes(), [&](std::uint64_t /*process*/, Type type, std::string_view body) {
    if (type != Type::site || body.size() < sizeof(wire::Site)) return;
    const Strings parts = split(body.substr(sizeof(wire::Site)), '\0');
    for (std::size_t i = 2; i < parts.size(); ++i) {
      if (parts[i].starts_with("@0x")) frames.insert(parts[i]);
    }
  });
  return {frames.begin(), frames.end()};
}

}  // namespace lastbit::drift
