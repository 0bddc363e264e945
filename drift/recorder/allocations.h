// The program's live allocations, and which of them an event can reach. Any thread may call it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "drift/recorder/driver.h"
#include "drift/recorder/hash_job.h"
#include "drift/recorder/journal.h"

namespace lastbit::drift::recorder {

struct Allocation {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  wire::Memory memory = wire::Memory::device;
  CUcontext context = nullptr;
  std::uint32_t capture =
      0;  // The graph that made it. Unless it is a tensor, it has no memory until that runs.
  std::uint32_t id = 0;
  std::uint32_t operation = 0;  // The call of a PyTorch operation that made it.
  hashing::Element element = hashing::Element::unknown;
  bool is_result = false;  // See NewTensor.
  bool is_workspace = false;
  bool is_fresh = false;  // Nothing that it held when it was made matters.
  bool is_stream_ordered = false;
  bool is_divided = false;  // A launch has pointed into it, so it may hold several buffers.
  bool is_scanned = false;  // It has been read back in search of pointers.
  bool is_freed = false;    // Of a tensor. It is kept until another takes its place, as a graph may use it.
  bool holds_graph_tensors = false;  // Of a pool.
  std::uint64_t first_use = 0;       // The number of the first Reach that had it.
  std::uint64_t hashed_since = 0;    // The same, since hashes were last forgotten.
  std::optional<CUstream> stream;    // Of a pool that PyTorch divides into tensors, or of one of those.
  std::map<std::uint64_t, std::uint64_t> pointers;  // Those that it is known to hold, by offset.
  std::string name;                                 // Of a variable.

  [[nodiscard]] bool is_shared_with_host() const {
    return memory == wire::Memory::managed || memory == wire::Memory::pinned;
  }
};

// One way in which an event gets at memory.
struct Pointer {
  std::uint32_t key = 0;
  std::uint64_t address = 0;
  std::uint64_t size = 0;  // 0 if it is not known how far the event goes.
  hashing::Element element = hashing::Element::unknown;
  bool is_read_only = false;
};

// One call of a PyTorch operation.
struct Operation {
  std::uint32_t number = 0;        // 0 outside any.
  bool is_pure = false;            // PyTorch declares that it writes only the tensors that it makes.
  bool writes_first_list = false;  // It takes lists of tensors, and updates only the first.
};

// A tensor that PyTorch is about to allocate.
struct NewTensor {
  static constexpr unsigned most_axes = 8;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  CUstream stream = nullptr;
  hashing::Element element = hashing::Element::unknown;
  std::span<const std::int64_t> sizes;
  std::span<const std::int64_t> strides;  // Empty if it is contiguous.
  std::uint32_t operation = 0;
  bool is_result = false;       // Of that operation.
  bool is_overwritten = false;  // It writes all of it.
  bool is_resized = false;
};

// The memory that one event can reach.
struct Reach {
  CUcontext context = nullptr;
  std::uint32_t capture = 0;
  std::uint64_t number = 0;  // Later ones have greater numbers.
  bool is_light = false;     // Hashes that are known already are not taken again.
  Operation operation;
  bool is_pytorchs_kernel = false;  // It uses no library's workspace, whatever is left among its arguments.
  std::vector<wire::Slot> slots;
  std::vector<hashing::Region> regions;
  std::vector<wire::Stray> strays;
  bool has_peer_memory = false;
};

// Memory that a graph's hash kernels read, which must leave it alone once it is freed.
struct Guard {
  CUcontext context;
  std::uint16_t number;
};

class Allocations {
 public:
  explicit Allocations(Journal& journal) : journal_(journal) {}

  // Its id. A variable that is known already keeps the one it has.
  std::uint32_t add(Allocation allocation);
  // Forgets the allocations that start in the range.
  std::vector<Guard> remove(std::uint64_t address, std::uint64_t size = 1);
  void remove_context(CUcontext context);
  void allow_peer(CUcontext context, CUcontext peer, bool is_allowed);
  void note_launch_of_capture(std::uint32_t capture);

  // Its id, if it is watched and is safe to fill in its stream. Otherwise it is announced when it is first
  // reached.
  std::optional<std::uint32_t> add_tensor(const NewTensor& made, std::uint32_t capture, bool is_watched);
  // One that was made before the recorder came, in a pool that has been added.
  void adopt_tensor(const NewTensor& made);
  void free_tensor(std::uint64_t address);
  // The tensor at that address is a parameter of the module.
  void name_weights(std::uint64_t address, std::string_view module);
  // The work of that Reach may write any memory.
  void forget_hashes(const Reach& reach);

  [[nodiscard]] hashing::AddressSpace address_space();
  [[nodiscard]] bool is_on_device(std::uint64_t address);
  [[nodiscard]] bool is_readable_by_host(std::uint64_t address, bool even_if_managed);
  [[nodiscard]] bool is_known(std::uint64_t address);
  // The context that has to hash this address for work in `current`. Null if the address is not known.
  [[nodiscard]] CUcontext context_for(std::uint64_t address, CUcontext current = nullptr);
  [[nodiscard]] std::optional<Allocation> at(std::uint64_t address);

  // Returns the pointers among a kernel's arguments, and zeroes them there.
  std::vector<Pointer> take_pointers(std::string& arguments);
  // Adds what these point to, and for a launch, all that is reached through pointers stored there. It leaves
  // the list as it was.
  void reach(Reach& reach, std::vector<Pointer>& pointers, bool is_launch);
  // Adds just these bytes.
  void reach_payload(Reach& reach, std::uint64_t address, std::uint64_t size);
  // Looks for pointers among the bytes that are at this address now. True if it finds others than before.
  bool note_contents(std::uint64_t address, std::string_view bytes, bool is_read_back);
  // Makes the region skip the pointers that its memory is now known to hold.
  void mask_pointers(hashing::Region& region);

 private:
  using ByAddress = std::map<std::uint64_t, Allocation>;
  // An allocation, or mappings side by side under the name of the first.
  struct Target {
    Pointer pointer;
    Allocation* allocation;
    std::uint64_t size;
  };

  static Allocation* find_in(ByAddress& all, std::uint64_t address);
  void erase_from(ByAddress& all, std::uint64_t address, std::uint64_t size);
  Allocation* find(std::uint64_t address);
  std::uint32_t announce(Allocation& allocation);
  Allocation& place_tensor(const Allocation& tensor);
  Allocation* find_tensor(std::uint64_t address);
  void announce(Allocation& tensor, const NewTensor& made);
  [[nodiscard]] bool is_accessible(const Allocation& allocation, CUcontext context) const;
  std::optional<Target> target_of(Reach& reach, const Pointer& pointer);
  void add_stored_pointers(const Target& table, std::vector<Pointer>& pointers);
  wire::Look look_at(const Reach& reach, Allocation& allocation, const wire::Slot& slot,
                     bool is_read_only) const;
  void add_slot(Reach& reach, const Target& target, std::span<const Target> all);
  hashing::Region region_of(const Reach& reach, const Allocation& allocation, std::uint64_t address,
                            std::uint64_t size, hashing::Element element);

  Journal& journal_;
  SpinLock mutex_;
  ByAddress live_;
  ByAddress tensors_;
  Recent<Allocation*, 13> recent_tensors_;  // By their addresses.
  bool has_graph_tensors_ = false;
  bool knows_types_ = false;     // PyTorch tells those of its tensors.
  std::vector<Target> targets_;  // These two keep their room from one Reach to the next.
  std::vector<Target> lowest_;
  std::map<std::uint32_t, std::vector<Allocation>> graph_tensors_;
  std::uint32_t count_ = 0;
  std::uint64_t forgetful_reach_ = 0;
  hashing::AddressSpace space_{};
  std::set<std::uint32_t> launched_captures_;
  std::set<std::pair<CUcontext, CUcontext>> peers_;
  std::map<std::tuple<std::uint64_t, std::uint64_t, CUcontext>, std::uint16_t> guards_;  // By start and end.
  std::uint16_t guards_given_ = 0;
};

// A kernel's arguments as they lie in its constant bank. One of `values` and `extra` is null, as for
// cuLaunchKernel.
std::string arguments_of(std::span<const wire::Parameter> parameters, void** values, void** extra);

// Pointers into no known allocation, among the arguments that are left.
std::vector<wire::Stray> strays_among(Allocations& allocations, std::span<const wire::Parameter> parameters,
                                      std::string_view arguments, bool reaches_malloced_memory);

}  // namespace lastbit::drift::recorder
