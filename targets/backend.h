// All that differs between back ends, as one row for each. Code outside targets/ asks a row what it can do,
// and never which it is.
#pragma once

#include <optional>

#include "semantics/function_rule.h"
#include "support/sendable.h"
#include "targets/compiler.h"
#include "targets/device.h"
#include "targets/shims/error_bound.h"

namespace lastbit {

struct TargetChoice;

enum class Language : std::uint8_t { cpp, cuda, hip };
enum class InstructionSet : std::uint8_t { any, host, sass, amdgcn };

// What a function's maker has promised of its error, with the source of that promise.
struct Promise {
  kernels::Bound bound;
  std::string text;       // "2 ULP (CUDA C++ Programming Guide, ...)"
  std::string open_text;  // Why an error outside any bound is allowed.
};

// A source file's machine code, with its line table.
struct ObjectCode {
  std::string bytes;
  std::string compiler;
  Strings warnings;
};

// A program that lastbit wrote, to be built as a sweep's subject was.
struct Reproduction {
  std::string file;
  std::string code;
  Strings flags;
  std::string architecture;   // If the target named one.
  std::string compiler;       // As --compiler named it.
  std::string compiler_name;  // As Compiler::name.
};

struct Backend {
  std::string_view name;
  Language language = Language::cpp;
  InstructionSet instructions = InstructionSet::any;

  // These two throw Unavailable, saying what to install.
  std::unique_ptr<Device> (*open_device)(const TargetChoice&) = nullptr;
  std::unique_ptr<Compiler> (*open_compiler)(const TargetChoice&) = nullptr;
  // Throws as those do, or CompileError.
  ObjectCode (*compile_file)(const TargetChoice&, const Path& source, const Strings& flags) = nullptr;
  // What makes Clang parse such a file.
  Strings (*clang_flags)(const Path& source) = nullptr;
  // The source comes first, so that libraries among the flags are linked after it.
  Strings (*build_command)(const Reproduction&) = nullptr;

  // Each of the rest is null or empty for a back end that has no such thing.
  int (*count_gpus)() = nullptr;
  bool (*is_architecture)(const std::string&) = nullptr;  // As in "cuda:sm_90".
  Strings (*modelled_architectures)() = nullptr;          // Its device is a model of one of these.
  std::optional<Promise> (*published_bound)(const FunctionRule&, const std::string& subject,
                                            bool rounds_correctly) = nullptr;
  std::string_view usual_compiler;  // Of sweeps, where compile_file prefers another.
  std::string_view sparse_library;
  std::string_view atomics_flush;  // The vendor's word that f32 atomic adds flush subnormals.

  [[nodiscard]] bool is_model() const { return modelled_architectures != nullptr; }
};

extern const Backend cpu_backend;
extern const Backend cuda_backend;
extern const Backend hip_backend;
extern const Backend amdgpu_backend;
// GPUs are preferred in this order.
inline constexpr std::array backends{&cpu_backend, &cuda_backend, &hip_backend, &amdgpu_backend};
// Stands for the first GPU, else the cpu, until a worker has looked.
inline constexpr Backend any_backend;

// `any_backend` for a name that is none's.
const Backend* backend_named(std::string_view name);
LASTBIT_SENT_AS_TEXT(const Backend*, item->name, backend_named(text))

}  // namespace lastbit
