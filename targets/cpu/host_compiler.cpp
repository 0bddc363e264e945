#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <ranges>

#include "support/cache.h"
#include "support/hash.h"
#include "support/process.h"
#include "targets/build_inputs.h"
#include "targets/cpu/cpu.h"
#include "targets/cpu/leaving_out.h"
#include "targets/cuda/toolkit.h"
#include "targets/hip/rocm.h"

namespace lastbit {
namespace {

// What one set of flags means to the compiler on this machine.
struct Setting {
  std::string macros;  // All the predefined ones, which spell out -march=native.
  DriverPlan program;  // For building a whole program.
};

// GCC 13 and Clang 19 let these say whether a program starts with flushing on. Here every compiler takes
// them.
bool is_flushing_switch(const std::string& flag) { return flag == "-mdaz-ftz" || flag == "-mno-daz-ftz"; }

// A program flushes subnormals if the driver links crtfastmath.o into it. Newer drivers leave that object out
// of a shared library, so the plan is that of a program.
StartUp start_up_of(const Strings& flags, const DriverPlan& program) {
  for (const std::string& flag : std::views::reverse(flags)) {
    if (is_flushing_switch(flag)) return flag == "-mdaz-ftz" ? StartUp::flushes : StartUp::keeps_subnormals;
  }
  const auto links_it = [](const Strings& words) { return contains(join(words, " "), "crtfastmath.o"); };
  return std::ranges::any_of(program.commands, links_it) ? StartUp::flushes : StartUp::as_loaded;
}

Strings link_command(const DriverPlan& plan) {
  Strings words = plan.commands.empty() ? Strings{} : plan.commands.back();
  std::erase_if(words, [](const std::string& word) { return word.ends_with("/crtfastmath.o"); });
  return words;
}

std::string output_of(const Strings& words, const std::string& input) {
  const ScratchFolder scratch;
  run_driver(joined(words, {"-o", scratch.path() / "module"}), input, scratch.path());
  return read_file(scratch.path() / "module");
}

// The inputs go first, so that libraries among the flags are linked after them.
Strings with_inputs(Strings words, const Strings& inputs) {
  words.insert(words.begin() + 1, inputs.begin(), inputs.end());
  return words;
}

// With -Bsymbolic, a static library's expf is the one that is called, as in a program, and not lastbit's own.
const Strings as_module{"-shared", "-Wl,-z,defs", "-Wl,-Bsymbolic-functions"};
const Strings from_standard_input{"-x", "c++", "-", "-x", "none"};

int macro_value(const std::string& macros, std::string_view name) {
  const std::string definition = fmt::format("#define {} ", name);
  const std::size_t at = macros.find(definition);
  return at == std::string::npos ? 0 : std::atoi(macros.c_str() + at + definition.size());
}

class HostCompiler final : public Compiler {
 public:
  explicit HostCompiler(const Path& program) : program_(program) {
    const Strings banner = lines_of(run({.words = {program_, "--version"}}).output);
    if (banner.empty()) throw InputError("'{}' is not GCC or Clang: --version printed nothing", program_);
    name_ = banner.front();
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] CompilerFamily family() const override {
    return contains(name_, "clang") ? CompilerFamily::clang : CompilerFamily::gcc;
  }
  [[nodiscard]] Strings default_flags() const override { return {"-O2", "-march=native"}; }

  Features features(const Strings& flags) override {
    const std::string& macros = setting(flags).macros;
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
    const Setting& known = setting(source.flags);
    const std::string text = "#include <targets/shims/prelude.h>\n" + source.text;
    Strings words = command(with_includes(source, {}));
    words.push_back(
        fmt::format("-DLASTBIT_START_UP={}", static_cast<int>(start_up_of(source.flags, known.program))));
    for (const Path& folder : toolkit_include_folders()) append(words, {"-idirafter", folder});
    if (const std::optional<Path> hip = hip_include_folder())
      append(words, {"-idirafter", *hip, "-D__HIP_PLATFORM_AMD__"});

    const Strings whole = joined(with_inputs(words, from_standard_input), as_module);
    const std::string preprocessed = run_compiler(joined(words, {"-E", "-x", "c++", "-"}), text);
    const auto build_whole = [&] {
      return source.may_leave_out ? build_in_part(source, words, preprocessed) : output_of(whole, text);
    };
    if (assembler_reads_files(preprocessed) || !source.c_text.empty()) return build_whole();
    const Strings key{name_, cpu_model(), known.macros, known.program.hash, join_words(whole), preprocessed};
    if (links_only_the_toolchain(known))
      return cached(hash_of_all(joined(key, {environment_variable("LD_RUN_PATH")})), build_whole);

    // Scripts, thin archives and search paths can lead a linker to any file, so such a link is never kept.
    const Strings compile_only = joined(with_inputs(words, from_standard_input), {"-c"});
    if (source.may_leave_out || !makes_one_object(compile_only)) return build_whole();
    const ScratchFolder scratch;
    const Path object = scratch.path() / "subject.o";
    write_file(object,
               cached(hash_of_all(joined(key, {"-c"})), [&] { return output_of(compile_only, text); }));
    return output_of(joined(with_inputs(words, {object}), as_module), "");
  }

 private:
  // The linker drops whatever no kernel reaches. A C file is read twice, so its variables are defined twice.
  [[nodiscard]] std::string build_in_part(const Source& source, Strings words,
                                          const std::string& preprocessed) const {
    append(words, {"-ffunction-sections", "-fdata-sections"});
    const ScratchFolder scratch;
    Strings inputs{"-x", "c++-cpp-output", scratch.path() / "subject.ii", "-x", "none"};
    if (!source.c_text.empty()) {
      Strings as_c = with_inputs(words, {"-x", "c", "-", "-x", "none", "-c"});
      std::erase_if(
          as_c, [](const std::string& word) { return word.starts_with("-std=") && contains(word, "++"); });
      write_file(scratch.path() / "subject.o", output_of(as_c, source.c_text));
      inputs.insert(inputs.begin(), {scratch.path() / "subject.o", "-Wl,--allow-multiple-definition"});
      std::erase_if(
          words, [](const std::string& word) { return word.starts_with("-std=") && !contains(word, "++"); });
    }
    append(words, joined(as_module, {"-Wl,--gc-sections", family() == CompilerFamily::clang
                                                              ? "-ferror-limit=0"
                                                              : "-fdiagnostics-column-unit=byte"}));
    std::vector<Path> ours = source.include_folders;
    ours.push_back(shims_root());
    return build_leaving_out(preprocessed, ours, [&](const std::string& text) {
      write_file(scratch.path() / "subject.ii", text);
      return output_of(with_inputs(words, inputs), "");
    });
  }

  bool links_only_the_toolchain(const Setting& known) {
    const Strings link = link_command(known.program);
    return !link.empty() && !contains(link, "@") && link == link_command(program_plan({}));
  }

  // Whether compiling gives a single object file. It does not if the flags name more sources.
  bool makes_one_object(const Strings& compile_only) {
    try {
      return !plans_.of(joined(compile_only, {"-###", "-o", "/dev/null"})).commands.empty();
    } catch (const CompileError&) {
      return false;
    }
  }

  DriverPlan program_plan(const Strings& flags) {
    return plans_.of(joined(command(flags), {"-###", "-x", "c++", "/dev/null"}));
  }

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
    std::erase_if(words, is_flushing_switch);
    return words;
  }

  const Setting& setting(const Strings& flags) {
    return settings_.get(flags, [&] {
      try {
        std::future<DriverPlan> plan = std::async(std::launch::async, [&] { return program_plan(flags); });
        return Setting{
            run_compiler(joined(command(flags), {"-dM", "-E", "-x", "c++", "-"}), "#include <features.h>\n"),
            plan.get()};
      } catch (const CompileError& error) {
        refuse(flags, "", error.what());
      }
    });
  }

  std::string program_;
  std::string name_;
  Memo<Strings, Setting> settings_;
  DriverPlans plans_;
};

}  // namespace

std::unique_ptr<Compiler> open_host_compiler(const std::string& program) {
  const std::string wanted = program.empty() ? "c++" : program;
  return std::make_unique<HostCompiler>(found_compiler(find_program(wanted), wanted));
}

}  // namespace lastbit
