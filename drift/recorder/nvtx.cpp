// NVTX loads this library through NVTX_INJECTION64_PATH, and lets it fill in NVTX's table of functions. The
// numbers and the layout are those of nvtxTypes.h, which not every toolkit installs.
#include "drift/recorder/nvtx.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <mutex>
#include <set>
#include <vector>

#include <atomic>
#include "support/text.h"

namespace lastbit::drift::recorder {
namespace {

struct Attributes {
  std::array<std::uint32_t, 8> others;
  std::int32_t message_type;
  const char* message;
};

struct NvtxRange {
  const char* domain;  // Null for the default one.
  std::string name;
};

std::atomic<bool> has_ranges = false;

// Never freed: a program's destructors may use NVTX.
std::vector<NvtxRange>& ranges() {
  thread_local auto* const own = new std::vector<NvtxRange>;
  return *own;
}

// The handle of a domain or of a registered string is its text.
const char* handle_for(const char* text) {
  static std::mutex mutex;
  static auto* const texts = new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return texts->emplace(text == nullptr ? "" : text).first->c_str();
}

int depth_in(const char* domain) {
  return static_cast<int>(std::ranges::count(ranges(), domain, &NvtxRange::domain));
}

int push(const char* domain, const char* name) {
  has_ranges = true;
  ranges().push_back({domain, name == nullptr ? "" : name});
  return depth_in(domain) - 1;
}

int push_in(const char* domain, const Attributes* attributes) {
  constexpr int ascii = 1;
  constexpr int registered = 3;
  const bool has_text =
      attributes != nullptr && (attributes->message_type == ascii || attributes->message_type == registered);
  return push(domain, has_text ? attributes->message : nullptr);
}

int pop_in(const char* domain) {
  const auto found = std::ranges::find(ranges().rbegin(), ranges().rend(), domain, &NvtxRange::domain);
  if (found == ranges().rend()) return -1;
  ranges().erase(std::next(found).base());
  return depth_in(domain);
}

bool is_librarys(const char* domain) {
  constexpr auto names = std::to_array<std::string_view>(
      {"CCCL", "CUB", "cuBLAS", "cuDNN", "cuFFT", "cuSOLVER", "cuSPARSE", "NCCL", "TSL"});
  return domain != nullptr && std::ranges::any_of(names, [&](std::string_view name) {
           return std::string_view(domain).starts_with(name);
         });
}

}  // namespace

OpenRanges open_ranges() {
  OpenRanges open;
  if (!has_ranges) return open;
  for (const NvtxRange& range : ranges()) {
    if (!range.name.empty()) (is_librarys(range.domain) ? open.librarys : open.programs) = range.name;
  }
  return open;
}

}  // namespace lastbit::drift::recorder

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name.
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    const void* (*export_table)(std::uint32_t)) {
  using namespace lastbit::drift::recorder;
  struct Callbacks {
    std::size_t size;
    int (*functions_of)(int module, void**** table, unsigned* count);
  };
  const auto* callbacks = static_cast<const Callbacks*>(export_table(1));
  const auto set = [&](int module, unsigned id, auto* function) {
    void*** table = nullptr;
    unsigned count = 0;
    if (callbacks != nullptr && callbacks->functions_of(module, &table, &count) != 0 && id <= count &&
        table[id] != nullptr)
      *table[id] = reinterpret_cast<void*>(function);
  };
  constexpr int core = 1;
  constexpr int domains = 5;
  set(core, 8, +[](const Attributes* attributes) { return push_in(nullptr, attributes); });
  set(core, 9, +[](const char* name) { return push(nullptr, name); });
  set(core, 10, +[](const wchar_t* /*name*/) { return push(nullptr, nullptr); });
  set(core, 11, +[] { return pop_in(nullptr); });
  set(domains, 4, push_in);
  set(domains, 5, pop_in);
  set(domains, 10, +[](const char* /*domain*/, const char* text) { return handle_for(text); });
  set(domains, 12, handle_for);
  return 1;
}
