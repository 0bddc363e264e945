#include "drift/recording/snapshot.h"

#include "listings/elf_file.h"

namespace lastbit::drift {
namespace {

template <class Visit>
void for_each_list(Snapshot& snapshot, Visit visit) {
  auto& [configuration, symbol, bus, arguments, variables, parameters, slots, buffers, pointers] = snapshot;
  std::apply([&](auto&... lists) { (visit(lists), ...); },
             std::tie(symbol, bus, arguments, variables, parameters, slots, buffers, pointers));
}

}  // namespace

Path snapshot_folder(const Path& root, std::uint64_t symbol, std::uint64_t earlier) {
  return root / (std::to_string(symbol) + "-" + std::to_string(earlier));
}

void write_snapshot(const Path& folder, Snapshot snapshot) {
  std::string bytes(wire::bytes_of(snapshot.configuration));
  for_each_list(snapshot, [&](const auto& list) {
    bytes.append(wire::bytes_of(std::uint64_t{list.size()}));
    bytes.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof list[0]);
  });
  write_file(folder / "launch", bytes);
}

bool has_snapshot(const Path& folder) { return std::filesystem::exists(folder / "launch"); }

Snapshot read_snapshot(const Path& folder) {
  const std::string bytes = read_file(folder / "launch");
  Snapshot snapshot{record_at<Snapshot::Configuration>(bytes, 0)};
  std::uint64_t at = sizeof snapshot.configuration;
  for_each_list(snapshot, [&](auto& list) {
    const auto count = record_at<std::uint64_t>(bytes, at);
    const std::string_view items = part_of(bytes, at + sizeof count, count * sizeof list[0]);
    list.resize(count);
    items.copy(reinterpret_cast<char*>(list.data()), items.size());
    at += sizeof count + items.size();
  });
  return snapshot;
}

}  // namespace lastbit::drift
