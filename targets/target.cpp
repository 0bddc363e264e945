#include "targets/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "listings/amdgpu/architecture.h"
#include "support/worker.h"
#include "targets/amdgpu/evaluator.h"
#include "targets/cpu/cpu.h"
#include "targets/cuda/cuda.h"
#include "targets/hip/hip.h"

namespace lastbit {
namespace {

bool is_index(std::string_view text) {
  return !text.empty() && text.size() <= 4 &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isdigit(c) != 0; });
}

bool names(const TargetChoice& choice, std::string_view compiler) {
  return choice.compiler.empty() || contains(Path(choice.compiler).filename().string(), compiler);
}

const amdgpu::Architecture& modelled(const std::string& name) {
  const amdgpu::Architecture* known = amdgpu::find_architecture(name);
  if (known == nullptr || known->modelled_from.empty()) {
    throw Unavailable(fmt::format("{} can be inspected but is not modelled; choose from {}", name,
                                  join(amdgpu::modelled_architectures(), ", ")));
  }
  return *known;
}

TargetChoice first_gpu_or_cpu(TargetChoice choice) {
  choice.name = cuda_device_count() > 0 ? "cuda" : "cpu";
  if (choice.name == "cpu" && hip_device_count() > 0) choice.name = "hip";
  choice.kind = parse_target(choice.name).kind;
  return choice;
}

}  // namespace

TargetChoice parse_target(std::string_view text) {
  const Strings parts = split(text, ':');
  const std::string detail = parts.size() == 2 ? parts[1] : "";
  TargetChoice choice{.name = std::string(text)};
  if (text == "cpu") choice.kind = TargetKind::cpu;
  const Strings numbers = split(detail, ',');
  if (parts.size() == 1 || detail == "all" || (!detail.empty() && std::ranges::all_of(numbers, is_index))) {
    if (parts[0] == "cuda") choice.kind = TargetKind::cuda;
    if (parts[0] == "hip") choice.kind = TargetKind::hip;
    if (is_index(detail)) {
      choice.device = std::stoi(detail);
    } else if (!detail.empty()) {
      choice.name = parts[0];
      std::vector<int>& pool = choice.pool.emplace();
      for (const std::string& number : detail == "all" ? Strings{} : numbers)
        pool.push_back(std::stoi(number));
    }
  } else if (parts[0] == "cuda" && detail.starts_with("sm_") && is_index(detail.substr(3, 2))) {
    choice.kind = TargetKind::cuda;
    choice.architecture = detail;
  } else if (parts[0] == "amdgpu" && amdgpu::find_architecture(detail) != nullptr) {
    choice.kind = TargetKind::amdgpu;
    choice.architecture = detail;
  }
  if (choice.kind == TargetKind::automatic) {
    throw InputError(
        fmt::format("unknown target '{}'; use cpu, cuda, cuda:N, hip, hip:N, or amdgpu:ARCH with one of {} "
                    "(see 'lastbit targets')",
                    text, join(amdgpu::modelled_architectures(), ", ")));
  }
  return choice;
}

std::string without_gpu_number(const std::string& target) {
  return target.starts_with("amdgpu") ? target : target.substr(0, target.find(':'));
}

int gpu_count(const TargetChoice& choice) {
  int count = 0;
  run_in_worker(
      [&](WorkerLink& link) {
        const int cuda = choice.kind == TargetKind::hip ? 0 : cuda_device_count();
        link.send(std::to_string(cuda > 0 || choice.kind == TargetKind::cuda ? cuda : hip_device_count()));
      },
      {.on_message = [&](std::string_view text) { count = std::stoi(std::string(text)); }});
  return count;
}

TargetRecord Target::record() const {
  return {name, device->info().name, device->info().driver + (library.empty() ? "" : ", " + library),
          compiler->name()};
}

std::unique_ptr<Compiler> open_compiler(const TargetChoice& choice) {
  const std::string& architecture = choice.architecture;
  switch (choice.kind) {
    case TargetKind::cuda:
      return names(choice, "nvrtc") ? open_nvrtc(choice.compiler, architecture)
                                    : open_offline_compiler(choice.compiler, architecture);
    case TargetKind::hip:
      return names(choice, "hiprtc") || contains(choice.compiler, "amdhip64")
                 ? open_hiprtc(choice.compiler, architecture)
                 : open_hip_clang(choice.compiler, architecture, Linking::for_runtime);
    case TargetKind::amdgpu: return open_hip_clang(choice.compiler, architecture, Linking::none);
    default: return open_host_compiler(choice.compiler);
  }
}

Target open_target(const TargetChoice& choice) {
  TargetChoice exact = choice.kind == TargetKind::automatic ? first_gpu_or_cpu(choice) : choice;
  Target target{
      .kind = exact.kind, .name = exact.name, .threads = exact.threads, .chosen_compiler = exact.compiler};
  if (exact.kind == TargetKind::cpu) {
    target.device = open_cpu(exact.threads);
  } else if (exact.kind == TargetKind::amdgpu) {
    target.device = amdgpu::open_evaluator(modelled(exact.architecture), exact.threads);
  } else if (!exact.architecture.empty()) {
    throw InputError(fmt::format("{} can be compiled for but not run; use cuda or cuda:N", exact.name));
  } else {
    target.device = exact.kind == TargetKind::cuda ? open_cuda(exact.device) : open_hip(exact.device);
  }
  exact.architecture = target.device->info().architecture;
  target.compiler = open_compiler(exact);
  return target;
}

}  // namespace lastbit
