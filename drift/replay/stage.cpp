#include "drift/replay/stage.h"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cstring>

#include "compiler_checks/binary_tools.h"
#include "listings/elf_file.h"
#include "support/errors.h"

namespace lastbit::drift {
namespace {

// Each buffer has at least this much room on both sides, for pointers just past an end.
constexpr std::uint64_t margin = 4096;

}  // namespace

Stage::Stage(const Path& folder, const Path& aids)
    : snapshot(read_snapshot(folder)),
      cubin(read_file(folder / "cubin")),
      arguments(snapshot.arguments),
      gpu_(snapshot.bus, aids) {
  lay_out();
  for (std::size_t i = 0; i < snapshot.buffers.size(); ++i)
    upload(folder / std::to_string(i), snapshot.buffers[i]);
  for (std::size_t at = 0; at + 8 <= arguments.size(); at += 8) move_pointer(&arguments[at]);
  for (const Segment& own : segments_)
    ReplayGpu::copy(static_cast<char*>(own.original.get()), static_cast<char*>(own.working.get()),
                    own.end - own.start);
}

void Stage::lay_out() {
  std::vector<Snapshot::Buffer> buffers = snapshot.buffers;
  std::ranges::sort(buffers, {}, &Snapshot::Buffer::address);
  for (const auto [address, size] : buffers) {
    constexpr std::uint64_t page = ReplayGpu::page_bytes;
    const std::uint64_t start = (address - margin) / page * page;
    const std::uint64_t end = (address + size + margin + page - 1) / page * page;
    if (segments_.empty() || segments_.back().end < start) segments_.push_back({start, end});
    segments_.back().end = std::max(segments_.back().end, end);
  }
  for (Segment& segment : segments_)
    segment.working = gpu_.allocate_like(segment.start, segment.end - segment.start);
  for (Segment& segment : segments_) segment.original = ReplayGpu::allocate(segment.end - segment.start);
}

char* Stage::moved(std::uint64_t address) const {
  const auto segment = std::ranges::upper_bound(segments_, address, {}, &Segment::end);
  if (segment == segments_.end() || address < segment->start) return nullptr;
  return static_cast<char*>(segment->working.get()) + (address - segment->start);
}

void Stage::move_pointer(char* word) const {
  std::uint64_t address = 0;
  std::memcpy(&address, word, sizeof address);
  if (const char* place = moved(address)) std::memcpy(word, static_cast<const void*>(&place), sizeof place);
}

// The holes in the file are zeros, as the memory is already.
void Stage::upload(const Path& file, const Snapshot::Buffer& buffer) {
  const MappedFile mapped(file);
  const Descriptor sparse(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  for (off_t start = 0, end = 0; (start = lseek(sparse.get(), end, SEEK_DATA)) >= 0;) {
    end = lseek(sparse.get(), start, SEEK_HOLE);
    std::string bytes(mapped.bytes().substr(start, end - start));
    for (const std::uint64_t pointer : snapshot.pointers) {
      if (const std::uint64_t at = pointer - buffer.address - start;
          at < bytes.size() && at + 8 <= bytes.size())
        move_pointer(&bytes[at]);
    }
    ReplayGpu::upload(moved(buffer.address) + start, bytes);
  }
}

void Stage::restore() const {
  for (const Segment& own : segments_)
    ReplayGpu::copy(static_cast<char*>(own.working.get()), static_cast<char*>(own.original.get()),
                    own.end - own.start);
}

void Stage::run(const ReplayGpu::Function& function, ReplayGpu::Launch launch, const Contents& replaced) {
  restore();
  for (const auto& [buffer, bytes] : replaced)
    ReplayGpu::upload(moved(snapshot.buffers[buffer].address), bytes);
  // The kernel finds its variables in the module, wherever that was loaded.
  std::map<std::size_t, char*> variables;
  const Strings names = lines_of(snapshot.variables);
  for (std::size_t i = 0; i < names.size(); ++i) {
    char* variable = names[i].empty() ? nullptr : ReplayGpu::variable(function, names[i]);
    if (variable == nullptr) continue;
    ReplayGpu::copy(variable, moved(snapshot.buffers[i].address), snapshot.buffers[i].size);
    const auto is_argument = [&](const wire::Slot& slot) {
      return slot.region == i && slot.key < wire::indirect_key;
    };
    if (std::ranges::none_of(snapshot.slots, is_argument)) variables[i] = variable;
  }
  launch.configuration = snapshot.configuration;
  for (const wire::Parameter parameter : snapshot.parameters)
    launch.parameters.push_back(&arguments.at(parameter.offset));
  gpu_.run(function, std::move(launch));
  for (const auto& [i, variable] : variables)
    ReplayGpu::copy(moved(snapshot.buffers[i].address), variable, snapshot.buffers[i].size);
}

void Stage::change_arguments(const std::function<std::uint32_t(std::uint32_t, std::size_t)>& change) {
  for (const auto [offset, size] : snapshot.parameters) {
    for (std::size_t at = offset; at < offset + size; at += 4) {
      const std::size_t width = std::min<std::size_t>(offset + size - at, 4);
      const std::size_t whole = at / 8 * 8;
      if (whole >= offset && whole + 8 <= offset + size &&
          moved(record_at<std::uint64_t>(snapshot.arguments, whole)) != nullptr)
        continue;
      std::uint32_t word = 0;
      std::memcpy(&word, &arguments.at(at), width);
      word = change(word, size);
      std::memcpy(&arguments.at(at), &word, width);
    }
  }
}

std::string Stage::sass() const {
  try {
    return kernel_sass(cubin, snapshot.symbol);
  } catch (const Error& error) {
    throw Undecided("its code could not be read: {}", error.what());
  }
}

std::vector<std::uint64_t> Stage::hashes(const std::vector<std::size_t>& buffers) const {
  std::vector<hashing::Region> regions;
  regions.reserve(buffers.size());
  for (const std::size_t i : buffers)
    regions.push_back(
        {std::bit_cast<std::uint64_t>(moved(snapshot.buffers[i].address)), snapshot.buffers[i].size});
  return gpu_.hashes(regions);
}

Contents Stage::contents(const std::vector<std::size_t>& buffers) const {
  Contents all;
  for (const std::size_t i : buffers)
    all[i] = ReplayGpu::download(moved(snapshot.buffers[i].address), snapshot.buffers[i].size);
  return all;
}

}  // namespace lastbit::drift
