// nvcc and Clang as compilers of cubins.

#include "support/cache.h"
#include "support/hash.h"
#include "support/process.h"
#include "targets/build_inputs.h"
#include "targets/cuda/cuda.h"
#include "targets/cuda/toolkit.h"

namespace lastbit {
namespace {

class OfflineCompiler final : public Compiler {
 public:
  OfflineCompiler(const Path& program, std::string architecture)
      : program_(program), architecture_(std::move(architecture)) {
    for (const std::string& line : lines_of(run({.words = {program_, "--version"}}).output)) {
      if (contains(line, "clang version")) name_ = line;
      if (line.starts_with("Cuda compilation tools")) name_ = "nvcc " + line.substr(line.rfind('V') + 1);
    }
    if (name_.empty()) {
      throw InputError("'{}' cannot compile for cuda; name nvcc, Clang or a libnvrtc.so, or add --target cpu",
                       program_);
    }
    roots_ = toolkit_roots();
    if (is_nvcc())
      roots_.insert(roots_.begin(), std::filesystem::canonical(program).parent_path().parent_path());
    if (toolkit_include_folders(roots_).empty()) {
      throw Unavailable(name_ + " needs the CUDA Toolkit's headers; install them, or set CUDA_HOME");
    }
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] CompilerFamily family() const override {
    return is_nvcc() ? CompilerFamily::nvidia : CompilerFamily::clang_cuda;
  }
  [[nodiscard]] Strings default_flags() const override { return is_nvcc() ? Strings{} : Strings{"-O2"}; }

  Features features(const Strings& flags) override {
    require_sound({.flags = flags}, architecture_);
    return gpu_features(toolkit_include_folders(roots_), architecture_);
  }

  std::string compile(const Source& source) override {
    const ScratchFolder scratch;
    const Path input = scratch.path() / "lastbit.cu";
    write_file(input, "#include <targets/shims/prelude.h>\n#line 1 \"lastbit.cu\"\n" + source.text);
    Strings words = is_nvcc() ? nvcc_command() : clang_command();
    append(words, default_flags());
    append(words, with_includes(source, {}));

    Strings preprocess = words;
    append(preprocess, {"-E", input});
    const std::string to_cubin = is_nvcc() ? "-cubin" : "-c";
    const Strings dry_run = is_nvcc() ? Strings{"-dryrun", "-x", "cu"} : Strings{"-###"};
    const DriverPlan plan =
        plans_.of(joined(joined(words, dry_run), {to_cubin, "/dev/null", "-o", "module.cubin"}));
    Strings key{name_, join_words(words), plan.hash};
    for (const std::string& line : lines_of(run_compiler(preprocess))) {
      key.push_back(replaced(line, scratch.path().string(), ""));
    }
    return cached(hash_of_all(key), [&] {
      const Path output = scratch.path() / "module.cubin";
      append(words, {to_cubin, input, "-o", output});
      run_compiler(words);
      return read_file(output);
    });
  }

 private:
  [[nodiscard]] bool is_nvcc() const { return name_.starts_with("nvcc"); }

  [[nodiscard]] Strings nvcc_command() const {
    return {program_, "-std=c++20", "-w", "--expt-relaxed-constexpr", "-arch=" + architecture_};
  }

  [[nodiscard]] Strings clang_command() const {
    Strings words{
        program_, "-x", "cuda", "-std=c++20", "-w", "--cuda-device-only", "--cuda-gpu-arch=" + architecture_};
    append(words, clang_toolkit_flags());
    return words;
  }

  std::string program_;
  std::string architecture_;
  std::string name_;
  std::vector<Path> roots_;
  DriverPlans plans_;
};

}  // namespace

std::unique_ptr<Compiler> open_offline_compiler(const std::string& program, const std::string& architecture) {
  return std::make_unique<OfflineCompiler>(found_compiler(find_toolkit_program(program), program),
                                           architecture);
}

}  // namespace lastbit
