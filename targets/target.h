// A target is a device with a compiler for it. Open one only inside a worker process.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "reports/model/result.h"
#include "targets/compiler.h"
#include "targets/device.h"

namespace lastbit {

enum class TargetKind : std::uint8_t { automatic, cpu, cuda, hip, amdgpu };

struct TargetChoice {
  TargetKind kind = TargetKind::automatic;  // The first GPU, else the CPU.
  std::string name;                         // As the user wrote it.
  int device = 0;
  // "cuda:0,1" names GPUs that share one sweep, and "cuda:all" leaves them to be counted.
  std::optional<std::vector<int>> pool;
  std::string architecture;  // "cuda:sm_90" and "amdgpu:gfx90a" name one, and need no device.
  std::string compiler;      // Empty for the default.
  unsigned threads = 1;
};

// Throws InputError.
TargetChoice parse_target(std::string_view text);

// "cuda" for "cuda:1": parts of one sweep may run on different GPUs of a kind.
std::string without_gpu_number(const std::string& target);

// How many GPUs of the choice's kind this machine has; for an automatic one, of the kind that it would take.
// Unlike the functions below, it is safe outside a worker.
int gpu_count(const TargetChoice& choice);

struct Target {
  TargetKind kind = TargetKind::cpu;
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
  [[nodiscard]] bool is_amd() const { return kind == TargetKind::hip || kind == TargetKind::amdgpu; }
};

// Throws Unavailable, saying what to install.
Target open_target(const TargetChoice& choice);

// The compiler alone, for a choice that is not automatic.
std::unique_ptr<Compiler> open_compiler(const TargetChoice& choice);

}  // namespace lastbit
