#include "causes/remedies.h"

#include <fmt/core.h>

#include <algorithm>

namespace lastbit {
namespace {

// Each is empty where there is nothing to say. A flag completes "build ...".
struct Remedy {
  CauseKind kind;
  std::string_view host_flag, nvidia_flag, clang_gpu_flag;
  std::string_view in_cpp;
  std::string_view in_triton;
  std::string_view in_pytorch;
};

constexpr auto remedies = std::to_array<Remedy>({
    {CauseKind::contraction, "with -ffp-contract=off", "with -fmad=false", "with -ffp-contract=off",
     "write the products with lastbit::mul and lastbit::fma from <lastbit/lastbit.h>, which compilers leave "
     "as written",
     "launch the kernel with enable_fp_fusion=False, and write tl.fma where you want an FMA"},
    {CauseKind::flush_to_zero, "and link without -ffast-math, -Ofast and -funsafe-math-optimizations",
     "with -ftz=false", "with -fno-gpu-flush-denormals-to-zero"},
    {CauseKind::approximate_division, "with -fno-reciprocal-math", "with -prec-div=true",
     "with -fno-reciprocal-math", "divide with lastbit::div from <lastbit/lastbit.h>",
     "divide with tl.div_rn"},
    {CauseKind::approximate_function, "without -ffast-math",
     "with -prec-sqrt=true and without --use_fast_math", "without -ffast-math",
     "use your own implementation of the function, since libraries differ in the last bits"},
    {CauseKind::excess_precision, "", "", "",
     "round each operation with lastbit::add and lastbit::mul from <lastbit/lastbit.h>"},
    {CauseKind::reassociation, "with -fno-associative-math", "", "with -fno-associative-math",
     "fix the order with lastbit::add from <lastbit/lastbit.h>"},
    {CauseKind::double_rounding, "", "", "",
     "convert in one step, with lastbit::cast from <lastbit/lastbit.h>"},
    {CauseKind::nan_handling, "with -fno-finite-math-only", "", "with -fno-finite-math-only",
     "use lastbit::fmin, lastbit::fmax and lastbit::is_nan from <lastbit/lastbit.h>"},
    {CauseKind::signed_zero, "with -fsigned-zeros", "", "with -fsigned-zeros"},
    {CauseKind::atomic_order, "", "", "",
     "add up each output in a fixed order, or into a lastbit::exact_sum from <lastbit/lastbit.h>, where "
     "order does not matter",
     "store each program's partial sum and add them up in a second kernel, instead of using tl.atomic_add",
     "call torch.use_deterministic_algorithms(True), and set CUBLAS_WORKSPACE_CONFIG=:4096:8"},
    {CauseKind::block_order, "", "", "",
     "combine the blocks' results in a fixed order: store each, and add them up in a second kernel",
     "store each program's partial result, and combine them in a second kernel",
     "call torch.use_deterministic_algorithms(True), and set CUBLAS_WORKSPACE_CONFIG=:4096:8"},
    {CauseKind::launch_shape, "", "", "",
     "split the sums into parts of a fixed size, whatever the launch configuration",
     "pin the block sizes and num_warps, instead of autotuning them"},
    {CauseKind::uninitialised_memory, "", "", "", "write every element before it is read",
     "write every element before it is read", "create that tensor with torch.zeros instead of torch.empty"},
    {CauseKind::data_race, "", "", "",
     "put a barrier between the write and the read, or give each output one writer",
     "give each output one writer"},
});

std::string built(std::string_view flag, const Remedy& remedy) {
  if (flag.empty()) return std::string(remedy.in_cpp);
  return fmt::format("build {}{}{}", flag, remedy.in_cpp.empty() ? "" : ", or ", remedy.in_cpp);
}

// Says which compiler each flag is for.
std::string for_any_compiler(const Remedy& remedy) {
  Strings ways;
  if (!remedy.nvidia_flag.empty()) ways.push_back(fmt::format("under nvcc, build {}", remedy.nvidia_flag));
  if (!remedy.host_flag.empty())
    ways.push_back(fmt::format("under GCC or Clang, build {}", remedy.host_flag));
  return ways.empty() ? std::string(remedy.in_cpp) : join(ways, "; ");
}

}  // namespace

Toolchain toolchain_of(CompilerFamily family) {
  if (family == CompilerFamily::nvidia) return Toolchain::nvidia;
  return family == CompilerFamily::gcc || family == CompilerFamily::clang ? Toolchain::host
                                                                          : Toolchain::clang_gpu;
}

Toolchain toolchain_of(Language language, const std::string& location) {
  if (contains(location, ".py:")) return Toolchain::triton;
  if (language == Language::cpp) return Toolchain::host;
  return language == Language::cuda ? Toolchain::nvidia : Toolchain::clang_gpu;
}

Toolchain toolchain_of_kernel(const std::string& symbol, const std::string& location) {
  // PyTorch's kernels are in the namespace `at`, and those that torch.compile writes open with "triton_".
  if (symbol.starts_with("_ZN2at") || contains(symbol, "pytorch_flash") || symbol.starts_with("triton_"))
    return Toolchain::pytorch;
  if (symbol.starts_with("_ZN8cusparse")) return Toolchain::cusparse;
  if (symbol.starts_with("_ZN3cub")) return Toolchain::cub;
  if (location.empty() && (contains(symbol, "_fusion") || symbol.starts_with("wrapped_")))
    return Toolchain::xla;
  return location.empty() ? Toolchain::library : toolchain_of(Language::cuda, location);
}

std::string remedy_for(CauseKind kind, Toolchain toolchain) {
  const auto* remedy = std::ranges::find(remedies, kind, &Remedy::kind);
  if (remedy == remedies.end()) return "";
  switch (toolchain) {
    case Toolchain::host: return built(remedy->host_flag, *remedy);
    case Toolchain::nvidia: return built(remedy->nvidia_flag, *remedy);
    case Toolchain::clang_gpu: return built(remedy->clang_gpu_flag, *remedy);
    case Toolchain::triton: return std::string(remedy->in_triton);
    case Toolchain::pytorch: return std::string(remedy->in_pytorch);
    case Toolchain::source: return std::string(remedy->in_cpp);
    case Toolchain::unknown: return for_any_compiler(*remedy);
    case Toolchain::xla:
      return kind == CauseKind::atomic_order ? "add --xla_gpu_deterministic_ops=true to XLA_FLAGS" : "";
    case Toolchain::cusparse:
      if (kind != CauseKind::atomic_order) break;
      return "use an algorithm that cuSPARSE promises to be reproducible: CUSPARSE_SPMV_CSR_ALG2 or "
             "CUSPARSE_SPMV_COO_ALG2 for SpMV, and CUSPARSE_SPMM_CSR_ALG3 or CUSPARSE_SPMM_COO_ALG2 for "
             "SpMM. The promise does not cover a transposed matrix, so store the transpose";
    case Toolchain::cub:
      if (kind != CauseKind::block_order) break;
      return "CUB and Thrust do not promise the same float scan on each run. Scan in fixed point, as 64-bit "
             "integers, or scan within blocks and add the blocks' totals in a second pass";
    case Toolchain::library: break;
  }
  const std::string own = built(remedy->nvidia_flag, *remedy);
  return own.empty() ? own
                     : "if the kernel is a library's, choose another of its algorithms or versions. If it is "
                       "yours, " +
                           own;
}

}  // namespace lastbit
