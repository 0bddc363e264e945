// A target is a device with a compiler for it. Open one only inside a worker process, since a driver or a
// subject may crash.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "reports/model/result.h"
#include "support/python.h"
#include "targets/backend.h"

namespace lastbit {

// Each question, with a device added, asks about a function: where it runs, and in which framework.
struct PythonChoice {
  PythonUse use = PythonUse::none;
  Strings subject;  // Each is empty unless that function is Python's.
  Strings rival;
};
LASTBIT_SENDABLE(PythonChoice, use, subject, rival)

struct TargetChoice {
  const Backend* backend = &any_backend;
  std::string name;  // As the user wrote it.
  int device = 0;
  // "cuda:0,1" names GPUs that share one sweep, and "cuda:all" leaves them to be counted.
  std::optional<std::vector<int>> pool;
  std::string architecture;  // "cuda:sm_90" and "amdgpu:gfx90a" name one, and need no device.
  std::string compiler;      // Empty for the default.
  unsigned threads = 1;
  PythonChoice python;

  [[nodiscard]] bool is_automatic() const { return backend == &any_backend; }
  // Whether it names no compiler, or one with this in its name.
  [[nodiscard]] bool takes_compiler(std::string_view part) const {
    return compiler.empty() || contains(Path(compiler).filename().string(), part);
  }
};
LASTBIT_SENDABLE(TargetChoice, backend, name, device, pool, architecture, compiler, threads, python)

// Throws InputError.
TargetChoice parse_target(std::string_view text);

// Every target that this machine might have, each with the threads and, where it could serve, the compiler of
// `like`.
std::vector<TargetChoice> every_target(const TargetChoice& like);

// The choice's own back end or, if it is automatic, that whose language the source file is in.
const Backend& backend_for_source(const TargetChoice& choice, const Path& source);

// Whose flags a shell command that builds a program takes. Throws InputError if the target cannot run
// programs.
CompilerFamily family_of(const TargetChoice& choice, const std::string& build);
// Where a program that such a compiler built runs.
const Backend& backend_of(CompilerFamily family);

// "cuda" for "cuda:1": parts of one sweep may run on different GPUs of a kind.
std::string without_gpu_number(const std::string& target);

// How many GPUs of the choice's kind this machine has; for an automatic one, of the kind that it would take.
int gpu_count(const TargetChoice& choice);

// The one that it names, else its GPU's, else `usual`. A compiler's own choice would be its oldest.
std::string architecture_of(const TargetChoice& choice, const std::string& usual);

struct Target {
  const Backend* backend = &cpu_backend;
  std::string name;
  unsigned threads = 1;         // Of the host.
  std::string chosen_compiler;  // As --compiler named it; empty for the default.
  std::unique_ptr<Device> device;
  std::unique_ptr<Compiler> compiler;
  std::string library;  // A vendor's, with its version, if one is a subject.

  [[nodiscard]] TargetRecord record() const;
  [[nodiscard]] Evidence evidence() const {
    return device->info().is_model ? Evidence::modelled : Evidence::measured;
  }
  // It runs subjects on this processor, with its rounding modes and exception flags.
  [[nodiscard]] bool is_processor() const { return device->info().is_host && !device->info().is_model; }
};

// Throws Unavailable, saying what to install.
Target open_target(const TargetChoice& choice);

// The host's own processor.
Target open_host(unsigned threads = 1);

// The compiler alone, for a choice that is not automatic.
std::unique_ptr<Compiler> open_compiler(const TargetChoice& choice);
std::unique_ptr<Compiler> open_python_compiler(const TargetChoice& choice);

}  // namespace lastbit
