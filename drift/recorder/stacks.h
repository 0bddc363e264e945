// The places in the user's program from which it calls, in Python or in native code. Any thread may call it.
#pragma once

#include <mutex>
#include <set>
#include <unordered_map>

#include "drift/recorder/allocations.h"
#include "drift/recorder/python.h"

namespace lastbit::drift::recorder {

struct Stack {
  std::string module;
  // The user's, innermost first, each ended by a zero byte: "train.py:41 in step", or for native code
  // "@0x11a4 /path/to/program".
  std::string frames;
  bool is_in_module = false;
  bool is_compiled = false;

  auto operator<=>(const Stack&) const = default;  // NOLINT(modernize-use-nullptr)
};

class Stacks {
 public:
  explicit Stacks(Allocations& allocations) : allocations_(allocations) {}

  // It lives as long as this does. A module gets its name at the first call that may take the GIL.
  const Stack* current(bool may_take_gil);

 private:
  struct Known {
    const Stack* stack;
    const python::Object* module;  // The innermost that has a name.
    const python::Object* weak_reference;
  };

  const Stack* native();
  const python::NamedModule* named(const python::Object* module);
  void learn(std::vector<python::NamedModule> modules);
  void learn_names(const std::vector<python::Frame>& frames, std::uint64_t place);
  Known describe(const std::vector<python::Frame>& frames);

  Allocations& allocations_;
  std::mutex mutex_;  // Never held while the GIL is waited for.
  std::set<Stack> stacks_;
  std::unordered_map<std::uint64_t, Known> known_;
  std::unordered_map<const python::Object*, python::NamedModule> modules_;
  std::set<std::uint64_t> nameless_places_;  // Where a module is called that is no part of the outermost.
  std::set<std::string> compiled_files_;
  std::atomic<bool> lacks_weights_ = false;
  std::atomic<std::uint64_t> renamings_ = 0;
};

}  // namespace lastbit::drift::recorder
