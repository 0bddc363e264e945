#include <fmt/core.h>

#include <map>

#include "support/cache.h"
#include "support/hash.h"
#include "support/shared_library.h"
#include "support/unicode.h"
#include "targets/build_inputs.h"
#include "targets/cuda/cuda.h"
#include "targets/cuda/toolkit.h"
#include "targets/include_scan.h"

namespace lastbit {
namespace {

// The few declarations of nvrtc.h that are needed.
using Status = int;
using Program = void*;
constexpr Status invalid_option = 5;

struct Nvrtc {
  SharedLibrary library;
  Status (*version)(int*, int*) = library["nvrtcVersion"];
  Status (*create)(Program*, const char*, const char*, int, const char* const*,
                   const char* const*) = library["nvrtcCreateProgram"];
  Status (*destroy)(Program*) = library["nvrtcDestroyProgram"];
  Status (*compile)(Program, int, const char* const*) = library["nvrtcCompileProgram"];
  Status (*log_size)(Program, std::size_t*) = library["nvrtcGetProgramLogSize"];
  Status (*log)(Program, char*) = library["nvrtcGetProgramLog"];
  Status (*cubin_size)(Program, std::size_t*) = library["nvrtcGetCUBINSize"];
  Status (*cubin)(Program, char*) = library["nvrtcGetCUBIN"];
};

// NVRTC has no standard library. These headers stand in for the parts that arithmetic code uses.
std::map<std::string, std::string> stand_ins() {
  const std::string c_header = "#include <targets/shims/rtc_c.h>\n";
  std::map<std::string, std::string> headers{{"cuda_runtime.h", c_header}, {"cuda.h", c_header}};
  for (const char* name : c_header_names) headers[name] = c_header;
  for (const char* name : library_header_names)
    headers[name] = fmt::format("#include <cuda/std/{}>\n#include <targets/shims/nvrtc_std.h>\n", name);
  return headers;
}

SharedLibrary load_nvrtc(const std::string& library) {
  if (!library.empty() && library != "nvrtc") return SharedLibrary(library);
  return SharedLibrary::first_of(toolkit_library_names("libnvrtc"),
                                 "NVRTC was not found; install the CUDA Toolkit, or set CUDA_HOME to where "
                                 "it is, or install the wheel as lastbit[cuda]");
}

class NvrtcCompiler final : public Compiler {
 public:
  NvrtcCompiler(const std::string& library, std::string architecture)
      : api_{load_nvrtc(library)}, architecture_(std::move(architecture)) {
    int major = 0;
    int minor = 0;
    api_.version(&major, &minor);
    name_ = fmt::format("NVRTC {}.{}", major, minor);
    has_own_cache_ = std::pair(major, minor) >= std::pair(12, 9);
    const Path file = std::filesystem::canonical(api_.library.path());
    identity_ = fmt::format("{} {} {}", name_, file.string(), stamp_of(file));
    for (const auto& [name, text] : stand_ins()) identity_ += fmt::format(" {} {}", name, text);
    // Headers from the library's own toolkit suit it best.
    std::vector<Path> roots = toolkit_roots();
    roots.insert(roots.begin(), file.parent_path().parent_path());
    headers_ = toolkit_include_folders(roots);
    preload_builtins(file.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] CompilerFamily family() const override { return CompilerFamily::nvidia; }
  [[nodiscard]] Strings default_flags() const override { return {}; }

  Features features(const Strings& flags) override {
    if (!flags.empty()) compile({.flags = flags});
    return gpu_features(headers_, architecture_);
  }

  std::string compile(const Source& source) override {
    const std::string text = "#include <targets/shims/prelude.h>\n" + source.text;
    Strings options = with_includes(source, headers_);
    const auto add_unless_given = [&](const std::string& option, std::string_view spelling) {
      if (!contains(join(source.flags, " "), spelling)) options.push_back(option);
    };
    add_unless_given("-arch=" + architecture_, "-arch");
    add_unless_given("-std=c++20", "-std");
    append(options, {"-default-device", "-w"});
    // Where there is a driver, NVRTC keeps a cache of its own. In 13.0 its key leaves out -ftz, -prec-div and
    // -prec-sqrt, so it hands back code that was built with other settings.
    if (has_own_cache_) options.emplace_back("--no-cache");

    // NVRTC rejects a byte order mark, so it gets such a file from memory, without one.
    const Strings appended = split_words(environment_variable("NVRTC_APPEND_FLAGS"));
    const IncludeScan scan = scan_includes(text, joined(options, appended));
    std::map<std::string, std::string> headers;
    for (const auto& [name, path] : scan.marked) {
      headers[name] = as_utf8(read_file(path));
      options.push_back("-I" + path.parent_path().string());
    }
    headers.merge(stand_ins());
    const auto make = [&] { return build(text, headers, options, source.flags); };
    if (!scan.hash) return make();
    const Strings in_force = joined(options, appended);
    const Strings key{identity_, join_words(in_force), *scan.hash};
    return cached(hash_of_all(joined(key, stamps_in(in_force))), make);
  }

 private:
  // NVRTC loads this library by bare name, which fails for a toolkit that is not on the search path.
  static void preload_builtins(const Path& path) {
    if (std::filesystem::exists(path)) const SharedLibrary kept_until_exit(path);
  }

  [[nodiscard]] std::string build(const std::string& text, const std::map<std::string, std::string>& headers,
                                  const Strings& options, const Strings& given) const {
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const auto& [name, contents] : headers) {
      names.push_back(name.c_str());
      texts.push_back(contents.c_str());
    }

    Program program = nullptr;
    if (api_.create(&program, text.c_str(), "lastbit.cu", static_cast<int>(names.size()), texts.data(),
                    names.data()) != 0) {
      throw Unavailable(name_ + " could not start a compilation");
    }
    const std::unique_ptr<Program, Status (*)(Program*)> owner(&program, api_.destroy);
    const auto fetch = [&](auto size_of, auto copy) {
      std::size_t size = 0;
      size_of(program, &size);
      std::string bytes(size, '\0');
      copy(program, bytes.data());
      return bytes;
    };

    std::vector<const char*> arguments;
    for (const std::string& option : options) arguments.push_back(option.c_str());
    const Status status = api_.compile(program, static_cast<int>(arguments.size()), arguments.data());
    if (status == 0) return fetch(api_.cubin_size, api_.cubin);
    const std::string raw_log = fetch(api_.log_size, api_.log);
    const std::string log(trim(raw_log.substr(0, raw_log.find('\0'))));
    if (status != invalid_option) throw CompileError(log);
    refuse(given, architecture_, log);
  }

  Nvrtc api_;
  std::string architecture_;
  std::string name_;
  std::string identity_;
  std::vector<Path> headers_;
  bool has_own_cache_ = false;
};

}  // namespace

std::unique_ptr<Compiler> open_nvrtc(const std::string& library, const std::string& architecture) {
  return std::make_unique<NvrtcCompiler>(library, architecture);
}

}  // namespace lastbit
