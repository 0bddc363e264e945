// Writes recordings of a simulated program, whose kernels compute a hash of their inputs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "drift/recorder/hash_job.h"
#include "drift/recording/format.h"
#include "tests/drift/host_tally.h"

namespace lastbit::test {

class Simulated {
 public:
  using Type = drift::wire::Type;
  using Action = drift::wire::Action;

  std::uint32_t allocate(drift::wire::Memory memory = {}) {
    contents_.push_back(0);
    add(Type::allocation,
        drift::wire::Allocation{static_cast<std::uint32_t>(contents_.size()), memory, bytes});
    return contents_.size();
  }

  // By something that the recorder does not see.
  void overwrite(std::uint32_t allocation, std::uint64_t data) { contents_[allocation - 1] = data; }
  void miss(std::string_view text) { drift::wire::add_record(records_, Type::blind_spot, text); }
  // On a region of the last event.
  void note(std::uint32_t region, drift::hashing::Word notes) {
    add(Type::notes, drift::hashing::Entry{tag_of(events_, region, drift::hashing::Phase::note), notes});
  }

  // Its one parameter holds an address in the host's memory.
  void launch_with_host_pointer(const std::string& symbol, drift::wire::Place place) {
    const std::uint32_t kernel = kernels_.try_emplace(symbol, kernels_.size() + 1).first->second;
    add(Type::kernel, drift::wire::Kernel{kernel, 1, 0, 0},
        std::string(drift::wire::bytes_of(drift::wire::Parameter{0, 8})) + symbol);
    add(Type::arguments, kernel, drift::wire::bytes_of(std::uint64_t{0x5555'1234'5670}));
    const std::uint32_t scratch = allocate();
    event({.action = Action::launch, .kernel = kernel, .arguments = kernel, .regions = 1},
          {{.key = drift::wire::indirect_key, .allocation = scratch, .region = 0, .size = bytes}}, 0);
    add(Type::stray, drift::wire::Stray{events_, 0, place});
  }

  // The last allocation is written from all of them, and from `noise`.
  void launch(const std::string& name, const std::vector<std::uint32_t>& allocations,
              std::uint64_t noise = 0) {
    std::uint64_t result = drift::wire::checksum_of(name) + noise;
    for (const std::uint32_t allocation : allocations)
      result = drift::hashing::mixed(result + contents_[allocation - 1]);
    launch_leaving(name, allocations, result);
  }

  // A launch in that module leaves these 1,024 numbers in the last allocation.
  void compute(const std::string& name, const std::vector<std::uint32_t>& allocations,
               const std::vector<float>& values, const std::string& module = "") {
    launch_leaving(name, allocations, hash_of(values));
    add(Type::site, drift::wire::Site{events_, drift::wire::Phase::forward}, module + std::string(2, '\0'));
    add(Type::context, drift::wire::Context{events_, events_});
  }
  void send(std::uint32_t allocation, const std::vector<float>& values) { send(allocation, hash_of(values)); }

  void send(std::uint32_t allocation, std::uint64_t data) {
    copy(Action::to_device, drift::wire::destination_key, allocation, data);
  }
  void fetch(std::uint32_t allocation) {
    copy(Action::to_host, drift::wire::source_key, allocation, contents_[allocation - 1]);
  }

  std::string finish() {
    drift::wire::add_record(records_, Type::ending, "");
    return drift::wire::file_header() + drift::wire::chunk_of(1, records_);
  }

  std::uint32_t thread = 1;
  bool is_pooled = false;  // Each allocation is recorded as a window of the first.

 private:
  static constexpr std::uint64_t bytes = 4096;

  template <class Plain>
  void add(Type type, const Plain& head, std::string_view tail = {}) {
    drift::wire::add_record(records_, type, drift::wire::bytes_of(head), tail);
  }

  std::uint64_t hash_of(const std::vector<float>& values) {
    const drift::hashing::Tally tally =
        tally_on_host({}, {}, {reinterpret_cast<const char*>(values.data()), bytes});
    const std::uint64_t hash = tally.words[drift::hashing::tally::hash];
    drift::wire::add_values(records_, tally, hash);
    return hash;
  }

  void launch_leaving(const std::string& name, const std::vector<std::uint32_t>& allocations,
                      std::uint64_t result) {
    const auto [kernel, is_new] = kernels_.try_emplace(name, kernels_.size() + 1);
    if (is_new) add(Type::kernel, drift::wire::Kernel{kernel->second, 0, 0, 0}, name);
    std::vector<drift::wire::Slot> slots;
    slots.reserve(allocations.size());
    for (std::uint32_t i = 0; i < allocations.size(); ++i)
      slots.push_back({.key = 8 * i, .allocation = allocations[i], .region = i, .size = bytes});
    event({.action = Action::launch,
           .kernel = kernel->second,
           .regions = static_cast<std::uint32_t>(slots.size())},
          slots, result);
  }

  void copy(Action action, std::uint32_t key, std::uint32_t allocation, std::uint64_t data) {
    event({.action = action, .regions = 1},
          {{.key = key, .allocation = allocation, .region = 0, .size = bytes},
           {.key = drift::wire::payload_key, .allocation = allocation, .region = 0, .size = bytes}},
          data);
  }

  void event(drift::wire::Event own, const std::vector<drift::wire::Slot>& slots, std::uint64_t result) {
    own.id = ++events_;
    own.thread = own.stream = thread;
    std::vector<drift::wire::Slot> saved = slots;
    for (drift::wire::Slot& slot : saved) {
      if (is_pooled)
        slot = {
            .key = slot.key,
            .allocation = 1,
            .region = slot.region,
            .extent = own.action == Action::launch ? drift::wire::Extent::window : drift::wire::Extent::exact,
            .offset = slot.allocation * bytes,
            .size = bytes};
    }
    add(Type::event, own, {reinterpret_cast<const char*>(saved.data()), saved.size() * sizeof saved[0]});
    std::string hashes;
    for (const auto phase : {drift::hashing::Phase::before, drift::hashing::Phase::after}) {
      for (std::uint32_t region = 0; region < own.regions; ++region) {
        hashes += drift::wire::bytes_of(
            drift::hashing::Entry{tag_of(own.id, region, phase), contents_[slots[region].allocation - 1]});
      }
      contents_[slots.back().allocation - 1] = result;
    }
    drift::wire::add_record(records_, Type::hashes, hashes);
  }

  std::string records_;
  std::vector<std::uint64_t> contents_;
  std::map<std::string, std::uint32_t> kernels_;
  std::uint32_t events_ = 0;
};

}  // namespace lastbit::test
