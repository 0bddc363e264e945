#include "probes/reproducer/standalone.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "probes/subject.h"
#include "targets/include_scan.h"

namespace lastbit {
namespace {

// What a subject needs of the headers that serve the whole sweep.
const std::map<std::string, std::string> abridged{{c_math, "#include <math.h>\n"},
                                                  {"targets/shims/prelude.h", ""},
                                                  {"probes/kernels/adapter.h", R"(namespace lastbit::kernels {
using U16 = unsigned short;
using U32 = unsigned;
using U64 = unsigned long long;
template <class T>
LASTBIT_INLINE T from_bytes(const void* bytes) {
  T value;
  memcpy(&value, bytes, sizeof value);
  return value;
}
}
)"}};

class Inliner {
 public:
  Inliner(const Strings& flags, bool for_nvrtc) : for_nvrtc_(for_nvrtc) {
    folders_.push_back(shims_root());
    for (const std::string& folder : include_folders_in(flags)) folders_.emplace_back(folder);
  }

  std::string text(const std::string& source, const Path& beside) {
    std::string whole;
    for (const std::string& line : lines_of(source)) {
      const std::string directive(trim(line).starts_with('#') ? trim(trim(line).substr(1)) : "");
      const std::string name(directive.starts_with("include") ? trim(directive.substr(7)) : "");
      if (directive.starts_with("pragma") && trim(directive.substr(6)).starts_with("once")) continue;
      const bool is_quoted = name.starts_with('"');
      const std::optional<std::string> own =
          is_quoted || name.starts_with('<')
              ? header(name.substr(1, name.find(is_quoted ? '"' : '>', 1) - 1), is_quoted ? beside : "")
              : std::nullopt;
      whole += own.value_or(line + "\n");
    }
    return whole;
  }

 private:
  // Empty for one that the compiler will find.
  std::optional<std::string> header(const std::string& name, const Path& beside) {
    if (const auto own = abridged.find(name); own != abridged.end())
      return seen_.insert(name).second ? own->second : "";
    std::vector<Path> folders = folders_;
    if (!beside.empty()) folders.insert(folders.begin(), beside);
    for (const Path& folder : folders) {
      std::error_code ignored;
      const Path path = std::filesystem::canonical(folder / name, ignored);
      if (!std::filesystem::is_regular_file(path, ignored)) continue;
      if (!open_.insert(path).second) return "";
      const std::string source = as_utf8(read_file(path, 16 * mebibyte));
      // A file with no guard, such as a table of macro calls, may be meant to be read again.
      const bool is_guarded =
          contains(source, "pragma once") || contains(source, "#ifndef") || contains(source, "#if !defined");
      const std::string whole =
          seen_.insert(path).second || !is_guarded ? text(source, path.parent_path()) : "";
      open_.erase(path);
      return whole;
    }
    if (!for_nvrtc_) return std::nullopt;
    if (std::ranges::count(library_header_names, name) != 0)
      return fmt::format("#include <cuda/std/{}>\n{}", name, header("targets/shims/nvrtc_std.h", "").value());
    const bool has_stand_in =
        std::ranges::count(c_header_names, name) != 0 || name == "cuda.h" || name == "cuda_runtime.h";
    return has_stand_in ? header("targets/shims/rtc_c.h", "") : std::nullopt;
  }

  bool for_nvrtc_;
  std::vector<Path> folders_ = probe_include_folders();
  std::set<Path> seen_;
  std::set<Path> open_;
};

}  // namespace

std::string standalone(const std::string& text, const Strings& flags, bool for_nvrtc) {
  return Inliner(flags, for_nvrtc).text(text, "/");
}

}  // namespace lastbit
