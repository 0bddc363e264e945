#include "drift/recorder/stacks.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <bit>

namespace lastbit::drift::recorder {
namespace {

constexpr std::size_t most_frames = 8;
// Each costs a look at every object in the process.
constexpr std::size_t most_searches_for_weights = 8;

// Inductor names a file by "c" and a hash in base 32.
bool is_generated(const Path& file) {
  const std::string name = file.filename();
  return name.size() == 55 && name.starts_with('c') && name.ends_with(".py") &&
         file.parent_path().filename() == name.substr(1, 2);
}

bool is_users_python(const std::string& file) {
  return !contains(file, "/site-packages/") && !contains(file, "/dist-packages/") &&
         !contains(file, "/lib/python3") && !contains(file, "/lib64/python3") &&
         (!file.starts_with('<') || file == "<stdin>");
}

bool is_users_binary(const std::string& name) {
  constexpr auto others =
      std::to_array<std::string_view>({"lastbit-recorder", "libcuda.", "libcudart.", "libcupti.", "libcublas",
                                       "libcudnn", "libcufft.", "libcurand.", "libcusolver", "libcusparse",
                                       "libnccl.", "libc.", "libstdc++.", "libpthread.", "ld-linux"});
  return std::ranges::none_of(others, [&](std::string_view other) { return name.starts_with(other); });
}

struct Returns {
  std::array<std::uintptr_t, 64> addresses{};
  std::size_t count = 0;
};

}  // namespace

const Stack* Stacks::native() {
  Returns returns;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* place) {
        Returns& own = *static_cast<Returns*>(place);
        own.addresses.at(own.count++) = _Unwind_GetIP(context);
        return own.count < own.addresses.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &returns);
  const std::uint64_t key = wire::checksum_of(wire::bytes_of(returns));
  if (const std::scoped_lock lock(mutex_); known_.contains(key)) return known_[key].stack;
  Stack stack;
  for (const std::uintptr_t address : std::span(returns.addresses).first(returns.count)) {
    Dl_info symbol{};
    const link_map* library = nullptr;
    if (dladdr1(std::bit_cast<void*>(address - 1), &symbol, std::bit_cast<void**>(&library),
                RTLD_DL_LINKMAP) == 0)
      continue;
    std::error_code error;
    const Path file =
        std::filesystem::canonical(*library->l_name == '\0' ? "/proc/self/exe" : library->l_name, error);
    if (!error && is_users_binary(file.filename()))
      stack.frames += fmt::format("@{:#x} {}{}", address - 1 - library->l_addr, file.string(), '\0');
  }
  const std::scoped_lock lock(mutex_);
  return known_[key].stack = &*stacks_.insert(stack).first;
}

const python::NamedModule* Stacks::named(const python::Object* module) {
  const auto found = modules_.find(module);
  return found != modules_.end() && python::still_refers_to(found->second.weak_reference, module)
             ? &found->second
             : nullptr;
}

void Stacks::learn(std::vector<python::NamedModule> modules) {
  const std::scoped_lock lock(mutex_);
  for (python::NamedModule& own : modules) {
    for (const std::uint64_t address : own.parameters) allocations_.name_weights(address, own.name);
    const python::Object* module = own.module;
    if (const python::NamedModule* old = named(module); old != nullptr && old->name != own.name) ++renamings_;
    modules_[module] = std::move(own);
  }
}

void Stacks::learn_names(const std::vector<python::Frame>& frames, std::uint64_t place) {
  const auto is_nameless = [&](const python::Frame& frame) {
    return frame.module != nullptr && named(frame.module) == nullptr;
  };
  std::unique_lock lock(mutex_);
  if (std::ranges::none_of(frames, is_nameless)) return;
  python::Object* outermost =
      std::ranges::find_if(frames.rbegin(), frames.rend(), [](const python::Frame& own) {
        return own.module != nullptr;
      })->module;
  const python::NamedModule* known = named(outermost);
  if (known != nullptr && nameless_places_.contains(place)) return;
  const std::string name = known == nullptr ? "" : known->name;
  lock.unlock();
  learn(python::modules_within(outermost, name));
  lock.lock();
  if (std::ranges::any_of(frames, is_nameless)) nameless_places_.insert(place);
}

Stacks::Known Stacks::describe(const std::vector<python::Frame>& frames) {
  Known known{};
  Stack stack;
  std::size_t count = 0;
  for (const python::Frame& frame : frames) {
    stack.is_in_module = stack.is_in_module || frame.module != nullptr;
    if (const python::NamedModule* own = known.module == nullptr ? named(frame.module) : nullptr) {
      known = {nullptr, own->module, own->weak_reference};
      stack.module = own->name;
    }
    const std::string file = python::file_of(frame);
    if (is_generated(file)) {
      stack.is_compiled = true;
      if (compiled_files_.size() < most_searches_for_weights && compiled_files_.insert(file).second)
        lacks_weights_ = true;
    } else if (is_users_python(file) && count++ < most_frames) {
      stack.frames +=
          fmt::format("{}:{} in {}{}", file, python::line_of(frame), python::function_of(frame), '\0');
    }
  }
  known.stack = &*stacks_.insert(stack).first;
  return known;
}

const Stack* Stacks::current(bool may_take_gil) {
  if (!python::is_loaded()) return native();
  if (may_take_gil && lacks_weights_ && lacks_weights_.exchange(false)) learn(python::all_modules());
  thread_local auto* const frames =
      new std::vector<python::Frame>;  // Never freed, as calls may come at any time.
  python::read_stack(*frames);
  std::uint64_t place = frames->empty() ? 0 : python::identity_of(frames->front());
  std::uint64_t key = 0;
  for (const python::Frame& frame : *frames) {
    place = (std::rotl(place, 23) ^
             (std::bit_cast<std::uint64_t>(frame.code) + (static_cast<std::uint64_t>(frame.offset) << 44U))) *
            0x9e3779b97f4a7c15U;
    if (frame.module != nullptr) key = hashing::mixed(key + std::bit_cast<std::uint64_t>(frame.module));
  }
  key += place + renamings_;
  const auto is_valid = [](const Known& known) {
    return known.module == nullptr || python::still_refers_to(known.weak_reference, known.module);
  };
  auto& recent = Recent<Known, 14>::of_this_thread();
  if (const Known* known = recent.find(key); known != nullptr && is_valid(*known)) return known->stack;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = known_.find(key);
    if (found != known_.end() && is_valid(found->second)) return recent.keep(key, found->second).stack;
  }
  const std::vector<python::Frame> own = *frames;
  if (may_take_gil) learn_names(own, place);
  const std::scoped_lock lock(mutex_);
  const Known known = describe(own);
  const auto innermost =
      std::ranges::find_if(own, [](const python::Frame& frame) { return frame.module != nullptr; });
  if (may_take_gil || innermost == own.end() || innermost->module == known.module) known_[key] = known;
  return known.stack;
}

}  // namespace lastbit::drift::recorder
