#include "targets/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "targets/cpu/cpu.h"
#include "targets/cuda/cuda.h"

namespace lastbit {
namespace {

bool is_index(std::string_view text) {
  return !text.empty() && text.size() <= 4 &&
         std::ranges::all_of(text, [](unsigned char c) { return std::isdigit(c) != 0; });
}

[[noreturn]] void refuse_amd(const TargetChoice& choice) {
  throw Unavailable(
      fmt::format("this version has no back end for {}; use --target cpu or cuda", choice.name));
}

}  // namespace

TargetChoice parse_target(std::string_view text) {
  const Strings parts = split(text, ':');
  const std::string detail = parts.size() == 2 ? parts[1] : "";
  TargetChoice choice{.name = std::string(text)};
  if (text == "cpu") choice.kind = TargetKind::cpu;
  if (parts.size() == 1 || is_index(detail)) {
    if (parts[0] == "cuda") choice.kind = TargetKind::cuda;
    if (parts[0] == "hip") choice.kind = TargetKind::hip;
    choice.device = detail.empty() ? 0 : std::stoi(detail);
  } else if (parts[0] == "cuda" && detail.starts_with("sm_") && is_index(detail.substr(3, 2))) {
    choice.kind = TargetKind::cuda;
    choice.architecture = detail;
  } else if (parts[0] == "amdgpu" && detail.starts_with("gfx")) {
    choice.kind = TargetKind::amdgpu;
    choice.architecture = detail;
  }
  if (choice.kind == TargetKind::automatic) {
    throw InputError(
        fmt::format("unknown target '{}'; use cpu, cuda or cuda:N (see 'lastbit targets')", text));
  }
  return choice;
}

TargetRecord Target::record() const {
  return {name, device->info().name, device->info().driver + (library.empty() ? "" : ", " + library),
          compiler->name()};
}

std::unique_ptr<Compiler> open_compiler(const TargetChoice& choice) {
  if (choice.kind == TargetKind::cpu) return open_host_compiler(choice.compiler);
  if (choice.kind != TargetKind::cuda) refuse_amd(choice);
  if (choice.compiler.empty() || contains(Path(choice.compiler).filename().string(), "nvrtc")) {
    return open_nvrtc(choice.compiler, choice.architecture);
  }
  return open_offline_compiler(choice.compiler, choice.architecture);
}

Target open_target(const TargetChoice& choice) {
  TargetChoice exact = choice;
  if (choice.kind == TargetKind::automatic) {
    const bool has_gpu = cuda_device_count() > 0;
    exact.kind = has_gpu ? TargetKind::cuda : TargetKind::cpu;
    exact.name = has_gpu ? "cuda" : "cpu";
  }
  Target target{
      .kind = exact.kind, .name = exact.name, .threads = exact.threads, .chosen_compiler = exact.compiler};
  if (exact.kind == TargetKind::cpu) {
    target.device = open_cpu(exact.threads);
  } else if (exact.kind != TargetKind::cuda) {
    refuse_amd(exact);
  } else if (!exact.architecture.empty()) {
    throw InputError(fmt::format("{} can be compiled for but not run; use cuda or cuda:N", exact.name));
  } else {
    target.device = open_cuda(exact.device);
    exact.architecture = target.device->info().architecture;
  }
  target.compiler = open_compiler(exact);
  return target;
}

}  // namespace lastbit
