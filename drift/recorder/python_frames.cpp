// CPython has no way to read frames without the GIL, so this knows where each version keeps them. A test
// holds the table to the interpreter at hand.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <filesystem>

#include "drift/recorder/python.h"

namespace lastbit::drift::recorder::python {
namespace {

// Offsets in bytes.
struct Version {
  std::string_view name;
  int frame_in_thread;
  int frame_in_cframe;  // -1 if the thread points to its frame directly.
  int previous;
  int code;
  int instruction;  // A pointer into the code's bytes, or if those lie elsewhere, an index.
  int first_local;
  int bytes_in_code;
  int file_in_code;     // Its function's name follows.
  int ascii_in_string;  // Other characters start two words later, or three before 3.12.
};

constexpr auto versions = std::to_array<Version>({{"3.10.", 24, -1, 24, 32, 96, 352, 0, 104, 48},
                                                  {"3.11.", 56, 8, 48, 32, 56, 72, 184, 112, 48},
                                                  {"3.12.", 56, 0, 8, 0, 56, 72, 192, 112, 40},
                                                  {"3.13.", 72, -1, 8, 0, 56, 72, 200, 112, 40},
                                                  {"3.14.", 72, -1, 8, 0, 56, 80, 208, 112, 40}});

struct Interpreter {
  const char* (*version_text)() = exported("Py_GetVersion");
  int (*is_running)() = exported("Py_IsInitialized");
  const void* (*this_thread)() = exported("PyGILState_GetThisThreadState");
  int (*line_at)(const Object*, int) = exported("PyCode_Addr2Line");
  const void* code_type = exported("PyCode_Type").address;
  const Version* version = nullptr;

  Interpreter() {
    const std::string_view text = version_text == nullptr ? "" : version_text();
    const auto* found =
        std::ranges::find_if(versions, [&](const Version& own) { return text.starts_with(own.name); });
    if (found != versions.end() && !contains(text, "free-threading")) version = found;
  }
};

const Interpreter& interpreter() {
  static const Interpreter found;
  return found;
}

template <class T = std::uintptr_t>
T field(const void* object, std::ptrdiff_t offset) {
  T value{};
  std::memcpy(static_cast<void*>(&value), static_cast<const char*>(object) + offset,
              sizeof(T));  // NOLINT(bugprone-sizeof-expression)
  return value;
}

// From 3.14 the low bits of a reference are flags.
Object* reference_at(const void* object, int offset) {
  return std::bit_cast<Object*>(field(object, offset) & ~std::uintptr_t{3});
}

const void* name_in(const Object* code) {
  return field<const void*>(code, interpreter().version->file_in_code + 8);
}

// Empty unless it is compact ASCII.
std::string_view ascii_of(const void* string) {
  if ((field<unsigned>(string, 32) & 0x60U) != 0x60U) return {};
  return {static_cast<const char*>(string) + interpreter().version->ascii_in_string, field(string, 16)};
}

std::string text_of(const void* string) {
  const auto state = field<unsigned>(string, 32);
  if ((state & 0x60U) != 0x20U) return std::string(ascii_of(string));
  const int ascii = interpreter().version->ascii_in_string;
  const char* characters = static_cast<const char*>(string) + ascii + (ascii == 48 ? 24 : 16);
  const std::size_t width = state >> 2U & 7U;
  std::u32string text(field(string, 16), 0);
  for (std::size_t i = 0; i < text.size(); ++i) std::memcpy(&text[i], characters + (i * width), width);
  std::ranges::replace_if(text, [](char32_t own) { return own >> 11U == 0x1b; }, U'?');  // Surrogates.
  return std::filesystem::path(text).string();
}

}  // namespace

bool is_loaded() { return interpreter().version_text != nullptr; }

const void* top_frame() {
  const Interpreter& own = interpreter();
  const void* thread = own.version != nullptr && own.is_running() != 0 ? own.this_thread() : nullptr;
  if (thread == nullptr) return nullptr;
  const auto* frame = field<const void*>(thread, own.version->frame_in_thread);
  return frame == nullptr || own.version->frame_in_cframe < 0
             ? frame
             : field<const void*>(frame, own.version->frame_in_cframe);
}

void read_stack(std::vector<Frame>& frames) {
  // PyTorch's code is never freed, so no other takes its address.
  struct Seen {
    const Object* code;
    bool is_module;
  };
  thread_local std::array<Seen, 256> all_seen{};
  std::array<Seen, 256>& recently_seen = all_seen;
  frames.clear();
  const Interpreter& own = interpreter();
  for (const void* frame = top_frame(); frame != nullptr;
       frame = field<const void*>(frame, own.version->previous)) {
    const Version& version = *own.version;
    const Object* code = reference_at(frame, version.code);
    Seen& seen = recently_seen.at(std::bit_cast<std::uintptr_t>(code) / 16 % recently_seen.size());
    // Only the innermost code is looked at each time, as the rest is seldom in the cache.
    if (code == nullptr || frames.empty() || seen.code != code) {
      if (code == nullptr || field<const void*>(code, 8) != own.code_type) continue;
      seen = {code, ascii_of(name_in(code)) == "_wrapped_call_impl"};
    }
    const std::int64_t offset = version.bytes_in_code == 0
                                    ? std::int64_t{2} * field<int>(frame, version.instruction)
                                    : field<std::int64_t>(frame, version.instruction) -
                                          std::bit_cast<std::int64_t>(code) - version.bytes_in_code;
    frames.push_back({code, offset, seen.is_module ? reference_at(frame, version.first_local) : nullptr});
  }
}

std::uint64_t identity_of(const Frame& frame) {
  return field(frame.code, interpreter().version->file_in_code) +
         (31 * std::bit_cast<std::uint64_t>(name_in(frame.code)));
}

std::string file_of(const Frame& frame) {
  return text_of(field<const void*>(frame.code, interpreter().version->file_in_code));
}

std::string function_of(const Frame& frame) { return text_of(name_in(frame.code)); }

int line_of(const Frame& frame) { return interpreter().line_at(frame.code, static_cast<int>(frame.offset)); }

bool still_refers_to(const Object* weak_reference, const Object* object) {
  return field<const Object*>(weak_reference, 16) == object;
}

}  // namespace lastbit::drift::recorder::python
