// The program's live allocations, and which of them an event can reach. Any thread may call it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "drift/recorder/hash_job.h"
#include "drift/recorder/journal.h"

namespace lastbit::drift::recorder {

struct Allocation {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  wire::Memory memory = wire::Memory::device;
  std::uint32_t context = 0;
  std::uint32_t capture = 0;  // One made in a graph has no memory until that graph is launched.
  std::uint32_t id = 0;
  std::map<std::uint64_t, std::uint64_t> pointers;  // Those that the host copied into it, by offset.

  [[nodiscard]] bool is_shared_with_host() const {
    return memory == wire::Memory::managed || memory == wire::Memory::pinned;
  }
};

// The memory that one event can reach.
struct Reach {
  std::uint32_t context = 0;
  std::uint32_t capture = 0;
  std::vector<wire::Slot> slots;
  std::vector<hashing::Region> regions;
  std::vector<wire::Stray> strays;
  bool has_shared_memory = false;  // With the host.
};

class Allocations {
 public:
  explicit Allocations(Journal& journal) : journal_(journal) {}

  // Its id. A variable that is known already keeps the one it has.
  std::uint32_t add(Allocation allocation, std::string_view name = {});
  // Forgets the allocations that start in the range.
  void remove(std::uint64_t address, std::uint64_t size = 1);
  void remove_context(std::uint32_t context);
  void note_launch_of_capture(std::uint32_t capture);

  [[nodiscard]] hashing::AddressSpace address_space();
  [[nodiscard]] bool is_on_device(std::uint64_t address);
  // Whether the address is in an allocation, or just past the end of one.
  [[nodiscard]] bool is_known(std::uint64_t address);
  // Adds the allocation that holds this address, and those that it points to. False if there is none.
  bool reach(Reach& reach, std::uint32_t key, std::uint64_t address);
  // Adds just these bytes.
  void reach_payload(Reach& reach, std::uint64_t address, std::uint64_t size);
  // Looks for pointers among bytes that the host copies to this address.
  void note_copy(std::uint64_t address, std::string_view bytes);

 private:
  Allocation* find(std::uint64_t address);
  bool can_hash(const Reach& reach, const Allocation& allocation);
  bool add_slot(Reach& reach, std::uint32_t key, std::uint64_t address);
  void add_one_slot(Reach& reach, std::uint32_t key, const Allocation& allocation, std::uint64_t address);
  const Allocation* continuation_of(const Allocation& allocation);

  Journal& journal_;
  std::mutex mutex_;
  std::map<std::uint64_t, Allocation> live_;
  std::uint32_t count_ = 0;
  hashing::AddressSpace space_{};
  std::set<std::uint32_t> launched_captures_;
};

// Finds the pointers among a kernel's arguments.

// As they lie in the kernel's constant bank. One of `values` and `extra` is null, as for cuLaunchKernel.
std::string arguments_of(std::span<const wire::Parameter> parameters, void** values, void** extra);

// Adds the allocations that the arguments point to, and zeroes those pointers. A pointer into no known
// allocation is noted as a stray.
void follow_arguments(Allocations& allocations, std::span<const wire::Parameter> parameters,
                      std::string& arguments, bool reaches_malloced_memory, Reach& reach);

}  // namespace lastbit::drift::recorder
