#include <fmt/core.h>

#include <map>
#include <mutex>

#include "support/cache.h"
#include "support/hash.h"
#include "support/process.h"
#include "targets/cpu/cpu.h"
#include "targets/cuda/toolkit.h"
#include "targets/hip/rocm.h"

namespace lastbit {
namespace {

// What one set of flags means to the compiler on this machine.
struct Setting {
  std::string macros;  // All the predefined ones, which spell out -march=native.
  bool starts_flushing = false;
};

int macro_value(const std::string& macros, std::string_view name) {
  const std::string definition = fmt::format("#define {} ", name);
  const std::size_t at = macros.find(definition);
  return at == std::string::npos ? 0 : std::atoi(macros.c_str() + at + definition.size());
}

class HostCompiler final : public Compiler {
 public:
  explicit HostCompiler(const Path& program) : program_(program) {
    const Strings banner = lines_of(run({.words = {program_, "--version"}}).output);
    if (banner.empty())
      throw InputError(fmt::format("'{}' is not GCC or Clang: --version printed nothing", program_));
    name_ = banner.front();
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] CompilerFamily family() const override {
    return contains(name_, "clang") ? CompilerFamily::clang : CompilerFamily::gcc;
  }
  [[nodiscard]] Strings default_flags() const override { return {"-O2", "-march=native"}; }

  Features features(const Strings& flags) override {
    const std::string macros = setting(flags).macros;
    const auto value = [&](std::string_view macro) { return macro_value(macros, macro); };
    const bool x86 = value("__x86_64__") != 0;
    Features found = toolkit_header_features();
    for (const auto& [feature, present] : std::initializer_list<std::pair<const char*, bool>>{
             {"cpu", true},
             {"libm", true},
             {"hip_fp16.h", hip_include_folder().has_value()},
             {"hip_bfloat16.h", hip_include_folder().has_value()},
             {"sse2", x86},
             {"f16c", value("__F16C__") != 0},
             {"avx512bf16", value("__AVX512BF16__") != 0 && value("__AVX512VL__") != 0},
             {"float16", value("__FLT16_MANT_DIG__") != 0 &&
                             (value("__clang__") == 0 || value("__clang_major__") >= 15)},
             {"bfloat16", value("__BFLT16_MANT_DIG__") != 0 ||
                              (x86 && value("__clang_major__") >= 17 && links_bfloat16(flags))},
             {"c23-math", value("__GLIBC__") * 100 + value("__GLIBC_MINOR__") >= 242},
             {"c23-minmax", value("__GLIBC__") * 100 + value("__GLIBC_MINOR__") >= 235}}) {
      if (present) found.insert(feature);
    }
    return found;
  }

  std::string compile(const Source& source) override {
    const Setting known = setting(source.flags);
    const std::string text = "#include <targets/shims/prelude.h>\n" + source.text;
    Strings words = command(with_includes(source, {}));
    words.push_back(fmt::format("-DLASTBIT_STARTS_FLUSHING={:d}", known.starts_flushing));
    for (const Path& folder : toolkit_include_folders()) append(words, {"-idirafter", folder});
    if (const std::optional<Path> hip = hip_include_folder())
      append(words, {"-idirafter", *hip, "-D__HIP_PLATFORM_AMD__"});

    Strings preprocess = words;
    append(preprocess, {"-E", "-x", "c++", "-"});
    Strings key{name_, cpu_model(), known.macros, join_words(words), run_compiler(preprocess, text)};
    for (const std::string& flag : source.flags) {
      std::error_code ignored;
      if (std::filesystem::is_regular_file(flag, ignored)) key.push_back(read_file(flag));
    }
    return cached(hash_of_all(key), [&] {
      const ScratchFolder scratch;
      const Path output = scratch.path() / "module.so";
      // The source goes first, so that libraries among the flags are linked after it.
      words.insert(words.begin() + 1, {"-x", "c++", "-", "-x", "none"});
      append(words, {"-shared", "-Wl,-z,defs", "-o", output});
      run_compiler(words, text);
      return read_file(output);
    });
  }

 private:
  // Clang calls a rounding routine that libgcc has only from version 13.
  bool links_bfloat16(const Strings& flags) {
    try {
      return !compile({"LASTBIT_EXPORT __bf16 narrowed(float x) { return static_cast<__bf16>(x); }", flags})
                  .empty();
    } catch (const CompileError&) {
      return false;
    }
  }

  // Hidden visibility lets a user's function be inlined, as it would be in a program.
  [[nodiscard]] Strings command(const Strings& flags) const {
    Strings words{program_, "-std=gnu++20", "-fPIC", "-fvisibility=hidden", "-w"};
    append(words, default_flags());
    append(words, flags);
    return words;
  }

  Setting setting(const Strings& flags) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = settings_.find(flags); known != settings_.end()) return known->second;
    Strings macros = command(flags);
    append(macros, {"-dM", "-E", "-x", "c++", "-"});
    // A program built with these flags would flush subnormals if the driver links crtfastmath.o into it.
    // Newer drivers leave that object out of a shared library, so ask about a program.
    Strings link = command(flags);
    append(link, {"-###", "-x", "c++", "/dev/null"});
    try {
      return settings_[flags] = {run_compiler(macros, "#include <features.h>\n"),
                                 contains(run({.words = link}).errors, "crtfastmath.o")};
    } catch (const CompileError& error) {
      throw InputError(
          fmt::format("{} rejects the flags '{}': {}", name_, join_words(flags), first_error(error.what())));
    }
  }

  std::string program_;
  std::string name_;
  std::mutex mutex_;
  std::map<Strings, Setting> settings_;
};

}  // namespace

std::unique_ptr<Compiler> open_host_compiler(const std::string& program) {
  const std::string wanted = program.empty() ? "c++" : program;
  const std::optional<Path> found = find_program(wanted);
  if (!found) {
    throw Unavailable(
        fmt::format("the compiler '{}' was not found; install it, or name another with --compiler", wanted));
  }
  return std::make_unique<HostCompiler>(*found);
}

}  // namespace lastbit
