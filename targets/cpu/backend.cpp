#include "targets/cpu/cpu.h"
#include "targets/cuda/toolkit.h"
#include "targets/hip/rocm.h"
#include "targets/target.h"

namespace lastbit {
namespace {

ObjectCode compile_for_host(const TargetChoice& choice, const Path& source, const Strings& flags) {
  const std::unique_ptr<Compiler> compiler = open_host_compiler(choice.compiler);
  const ScratchFolder scratch;
  const bool is_c = source.extension() == ".c";
  Strings words{choice.compiler.empty() ? "c++" : choice.compiler, "-g", "-w"};
  if (!is_c) words.emplace_back("-std=gnu++20");
  append(words, joined(compiler->default_flags(), flags));
  run_compiler(joined(words, {"-c", "-x", is_c ? "c" : "c++", source, "-o", scratch.path() / "source.o"}));
  return {read_file(scratch.path() / "source.o"), compiler->name()};
}

// A program on the host may use the vendors' number types.
Strings host_command(const Reproduction& program) {
  Strings words = joined({program.compiler.empty() ? "c++" : program.compiler, "-std=gnu++20", program.file},
                         program.flags);
  if (contains(program.code, "cuda_") || contains(program.code, "vector_types.h")) {
    for (const Path& folder : toolkit_include_folders()) append(words, {"-idirafter", folder});
  }
  if (const std::optional<Path> hip = hip_include_folder(); hip && contains(program.code, "hip/"))
    append(words, {"-idirafter", *hip, "-D__HIP_PLATFORM_AMD__"});
  return words;
}

}  // namespace

const Backend cpu_backend{
    .name = "cpu",
    .instructions = InstructionSet::host,
    .open_device = [](const TargetChoice& choice) { return open_cpu(choice.threads); },
    .open_compiler = [](const TargetChoice& choice) { return open_host_compiler(choice.compiler); },
    .compile_file = compile_for_host,
    .clang_flags =
        [](const Path& source) {
          return source.extension() == ".c" ? Strings{}
                                            : Strings{"-x", "c++", "-std=gnu++20", "-march=native"};
        },
    .build_command = host_command};

}  // namespace lastbit
