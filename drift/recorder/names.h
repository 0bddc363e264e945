// Gives each event the user's names for it: module, operation, phase, step and stack. Any thread may call it.
#pragma once

#include <deque>
#include <tuple>

#include "drift/recorder/stacks.h"

namespace lastbit::drift::recorder {

// What PyTorch reports to its profiler as it begins: an operation, a step of backward, a range of the user's.
struct TorchScope {
  const void* identity;
  const char* name;
  bool is_users_range;
  // Of a node of autograd: the thread that made it, and its number there.
  std::optional<std::pair<std::uint64_t, std::int64_t>> node;
};

// What pytorch.cpp can ask once it has found PyTorch.
namespace torch {

const char* overload_of(const TorchScope& scope);  // Null if it cannot be told.
std::uint64_t thread();
std::int64_t next_node();  // The number of this thread's next node of autograd.
bool records_gradients();
hashing::Element element_of(int scalar_type);

}  // namespace torch

struct Caller {
  std::uint32_t site = 0;
  Operation operation;
  bool is_in_aten = false;
};

class Names {
 public:
  Names(Journal& journal, Allocations& allocations) : journal_(journal), stacks_(allocations) {}

  void enter(const TorchScope& scope);
  void leave(const void* scope);
  // Whether a scope that begins now on this thread matters, or that one which ends.
  static bool is_inside_operation(const void* ending = nullptr);

  // Of work that this thread queues now.
  Caller caller(bool is_captured);
  // Adds which operation makes it.
  static void describe(NewTensor& tensor);
  // How many steps of an optimizer have ended.
  [[nodiscard]] std::uint32_t steps() const { return steps_; }

  struct Kind {
    std::string name;
    bool is_aten = false;
    bool is_pure = false;
    bool makes_results = false;
    bool leaves_gaps = false;  // In some of those.
    bool writes_first_list = false;
  };
  // Where some nodes of autograd were made.
  struct Forward {
    std::int64_t first_node;
    std::int64_t end_node;
    const Stack* stack;
    const Kind* kind;
  };

 private:
  const Kind* kind_of(std::string_view name, const char* overload);
  void note_new_nodes(const Stack* stack, const Kind* kind);
  void enter_operation(const TorchScope& scope, const Kind* kind);
  void enter_node(const TorchScope& scope);

  Journal& journal_;
  Stacks stacks_;
  SpinLock mutex_;
  std::unordered_map<std::uint64_t, Kind> kinds_;
  std::map<std::uint64_t, std::deque<Forward>> forwards_;  // By thread.
  std::unordered_map<std::uint64_t, std::uint32_t> sites_;
  std::atomic<std::uint32_t> operations_ = 0;
  std::atomic<std::uint32_t> steps_ = 0;
};

}  // namespace lastbit::drift::recorder
