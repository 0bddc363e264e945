#include "probes/reproducer/standalone.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "probes/engine/probe.h"
#include "probes/reproducer/finding.h"
#include "support/hash.h"
#include "support/unicode.h"
#include "targets/include_scan.h"

namespace lastbit {
namespace {

// What a subject needs of the headers that serve the whole sweep.
const std::map<std::string, std::string> abridged{
    {c_math, "#include <math.h>\n"},
    {"targets/shims/prelude.h", ""},
    {"subjects/kernels/adapter.h", R"(namespace lastbit::kernels {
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

using reproducer::mentions;

class Inliner {
 public:
  Inliner(const Strings& flags, bool for_nvrtc, bool abridges) : for_nvrtc_(for_nvrtc), abridges_(abridges) {
    folders_.push_back(shims_root());
    for (const std::string& folder : include_folders_in(flags)) folders_.emplace_back(folder);
  }

  std::string text(const std::string& source, const Path& beside) {
    std::string whole;
    bool in_comment = false;
    bool has_directive = false;

    for (const std::string& line : lines_of(source)) {
      const std::string directive(trim(line).starts_with('#') && !in_comment ? trim(trim(line).substr(1))
                                                                             : "");
      const std::string code = line.substr(0, in_comment ? line.size() : line.find("//"));
      if (mentions(code, "/* */")) in_comment = code.rfind("/*") + 1 > code.rfind("*/") + 1;
      if (directive.starts_with("pragma") && trim(directive.substr(6)).starts_with("once")) continue;
      // What lies inside a file's own guard is read for certain.
      if (directive.starts_with("if"))
        conditions_.push_back(has_directive || !directive.starts_with("ifndef"));
      if (directive.starts_with("endif") && !conditions_.empty()) conditions_.pop_back();
      has_directive = has_directive || !directive.empty();
      if (const Strings words = split(directive, ' '); words.size() == 3 && words[0] == "define")
        macros_[words[1]] = words[2];
      whole += (directive.starts_with("include") ? included(std::string(trim(directive.substr(7))), beside)
                                                 : std::nullopt)
                   .value_or(line + "\n");
    }
    return whole;
  }

 private:
  std::optional<std::string> included(std::string name, const Path& beside) {
    if (macros_.contains(name)) name = macros_[name];
    const bool is_quoted = name.starts_with('"');
    if (!is_quoted && !name.starts_with('<')) return std::nullopt;
    return header(name.substr(1, name.find(is_quoted ? '"' : '>', 1) - 1), is_quoted ? beside : "");
  }

  std::string file(const Path& path) {
    if (seen_.contains(path) || !open_.insert(path).second) return "";
    const std::string source = as_utf8(read_file(path, 16 * mebibyte));
    const bool is_once = contains(source, "pragma once");
    const bool is_doubtful = std::ranges::count(conditions_, true) > 0;
    // A file with no guard, such as a table of macro calls, may be meant to be read again. A copy under an
    // #if may not be read at all, so the next is written out too.
    const int copies = ++copies_[path];
    if ((is_once || mentions(source, "#ifndef !defined")) && (!is_doubtful || copies == most_copies))
      seen_.insert(path);
    std::string whole = text(source, path.parent_path());
    open_.erase(path);
    if (!is_once || (!is_doubtful && copies == 1)) return whole;
    return fmt::format("#ifndef ONCE_{0}\n#define ONCE_{0}\n{1}#endif\n", hash_of(source).substr(0, 8),
                       whole);
  }

  // Empty for one that the compiler will find.
  std::optional<std::string> header(const std::string& name, const Path& beside) {
    if (const auto own = abridged.find(name); abridges_ && own != abridged.end())
      return seen_.insert(name).second ? own->second : "";
    std::vector<Path> folders = folders_;
    if (!beside.empty()) folders.insert(folders.begin(), beside);
    for (const Path& folder : folders) {
      std::error_code ignored;
      const Path path = std::filesystem::canonical(folder / name, ignored);
      if (std::filesystem::is_regular_file(path, ignored)) return file(path);
    }
    if (!for_nvrtc_) return std::nullopt;
    if (std::ranges::count(library_header_names, name) != 0)
      return fmt::format("#include <cuda/std/{}>\n{}", name, header("targets/shims/nvrtc_std.h", "").value());
    const bool has_stand_in =
        std::ranges::count(c_header_names, name) != 0 || name == "cuda.h" || name == "cuda_runtime.h";
    return has_stand_in ? header("targets/shims/rtc_c.h", "") : std::nullopt;
  }

  static constexpr int most_copies = 8;

  bool for_nvrtc_;
  bool abridges_;
  std::vector<bool> conditions_;  // The open ones; false for a guard.
  std::map<std::string, std::string> macros_;
  std::map<Path, int> copies_;
  std::vector<Path> folders_ = subject_include_folders();
  std::set<Path> seen_;
  std::set<Path> open_;
};

}  // namespace

std::string standalone(const std::string& text, const Strings& flags, bool for_nvrtc, bool abridges) {
  return Inliner(flags, for_nvrtc, abridges).text(text, "/");
}

}  // namespace lastbit
