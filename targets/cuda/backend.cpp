#include "targets/cuda/cuda.h"
#include "targets/cuda/toolkit.h"
#include "targets/target.h"

namespace lastbit {
namespace {

std::unique_ptr<Device> open_cuda_device(const TargetChoice& choice) {
  if (!choice.architecture.empty())
    throw InputError(choice.name + " can be compiled for but not run; use cuda or cuda:N");
  return open_cuda(choice.device);
}

std::unique_ptr<Compiler> open_cuda_compiler(const TargetChoice& choice) {
  return choice.takes_compiler("nvrtc") ? open_nvrtc(choice.compiler, choice.architecture)
                                        : open_offline_compiler(choice.compiler, choice.architecture);
}

// A source is often a whole program, which only nvcc and Clang can read; NVRTC is the last resort.
ObjectCode compile_cuda_file(const TargetChoice& given, const Path& file, const Strings& flags) {
  TargetChoice choice = given;
  choice.architecture = architecture_of(choice, "sm_90");
  if (choice.compiler.empty() && find_toolkit_program("nvcc")) choice.compiler = "nvcc";
  const std::unique_ptr<Compiler> compiler = open_cuda_compiler(choice);
  Source source{include_line(file), flags};
  if (!contains(flags, "-G"))
    source.flags.emplace_back(compiler->family() == CompilerFamily::nvidia ? "-lineinfo"
                                                                           : "-gline-tables-only");
  return {compiler->compile(source), compiler->name()};
}

Strings cuda_command(const Reproduction& program) {
  if (contains(program.compiler_name, "clang")) {
    Strings words = joined({program.compiler, "-std=c++20", "--offload-arch=native", program.file},
                           clang_toolkit_flags());
    for (const Path& root : toolkit_roots()) words.push_back("-L" + (root / "lib64").string());
    return joined(joined(words, program.flags), {"-lcudart"});
  }
  Strings words{program.compiler_name.starts_with("nvcc") ? program.compiler : "nvcc", "-std=c++20",
                "--expt-relaxed-constexpr", program.file};
  if (!contains(join_words(program.flags), "-arch")) words.emplace_back("-arch=native");
  return joined(words, program.flags);
}

}  // namespace

const Backend cuda_backend{
    .name = "cuda",
    .language = Language::cuda,
    .instructions = InstructionSet::sass,
    .open_device = open_cuda_device,
    .open_compiler = open_cuda_compiler,
    .compile_file = compile_cuda_file,
    .clang_flags =
        [](const Path&) {
          return joined(
              {"-x", "cuda", "-std=c++20", "--cuda-device-only", "--cuda-gpu-arch=sm_80", "-nocudalib"},
              clang_toolkit_flags());
        },
    .build_command = cuda_command,
    .count_gpus = cuda_device_count,
    .is_architecture =
        [](const std::string& name) {
          return glob_matches("sm_[0-9]", name) || glob_matches("sm_[0-9][0-9]*", name);
        },
    .published_bound = cuda_error_bound,
    .usual_compiler = "nvrtc",
    .sparse_library = "cuSPARSE",
    .atomics_flush = "the PTX manual has an f32 atomic add on global memory flush subnormals"};

}  // namespace lastbit
