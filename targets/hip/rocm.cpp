#include "targets/hip/rocm.h"

#include "listings/amdgpu/architecture.h"
#include "support/cache.h"

namespace lastbit {
namespace {

std::optional<Path> folder_holding(const Strings& folders, const std::string& file) {
  for (const Path& root : rocm_roots()) {
    for (const std::string& folder : folders) {
      std::error_code ignored;
      if (std::filesystem::exists(root / folder / file, ignored)) return root / folder;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Path> rocm_roots() {
  for (const char* variable : {"ROCM_PATH", "HIP_PATH"}) {
    if (const std::string root = environment_variable(variable); !root.empty()) return {root};
  }
  return {"/opt/rocm", "/usr"};
}

std::optional<Path> hip_include_folder() { return folder_holding({"include"}, "hip/hip_runtime.h"); }

std::optional<Path> device_library_folder(const std::string& architecture) {
  // ROCm's own place, then Debian's, then Ubuntu's.
  return folder_holding(
      {"amdgcn/bitcode", "lib/x86_64-linux-gnu/amdgcn/bitcode", "lib/llvm-17/lib/clang/17/amdgcn/bitcode"},
      "oclc_isa_version_" + split(architecture, ':').front().substr(3) + ".bc");
}

Strings clang_hip_header_flags() {
  Strings flags{"-nogpuinc", "-I" + shims_root().string(), "-include",
                shims_root() / "targets/shims/hip_runtime.h"};
  if (const std::optional<Path> headers = hip_include_folder())
    append(flags, {"-idirafter", *headers, "-D__HIP_PLATFORM_AMD__"});
  return flags;
}

Path stand_in_folder(bool has_hip_headers) {
  const char* refusal = "#error hipRTC has no C++ standard library; add --compiler clang++\n";
  std::vector<EmbeddedFile> files{{"hip/hip_runtime.h", has_hip_headers ? "\n" : refusal},
                                  {"hip/hip_fp16.h", has_hip_headers ? "\n" : refusal}};
  for (const char* name : c_header_names) files.push_back({name, "#include <targets/shims/rtc_c.h>\n"});
  for (const char* name : library_header_names) files.push_back({name, refusal});
  return unpack(files);
}

Strings rocm_library_names(const std::string& stem) {
  Strings names;
  for (const char* ending : {".so.6", ".so.5"}) {
    if (const std::optional<Path> folder = folder_holding({"lib"}, stem + ending))
      names.push_back(*folder / (stem + ending));
  }
  return joined(names, {stem + ".so.6", stem + ".so.5"});
}

Strings flags_implied_by(const std::string& architecture) {
  const amdgpu::Architecture* known = amdgpu::find_architecture(split(architecture, ':').front());
  return known != nullptr && known->generation < 9 ? Strings{"-fgpu-flush-denormals-to-zero"} : Strings{};
}

Features amd_features(const std::string& architecture) {
  Features found{"amd", "float16"};
  const amdgpu::Architecture* known = amdgpu::find_architecture(split(architecture, ':').front());
  if (known != nullptr) found.insert(known->has_ieee_bit() ? "ieee-bit" : "gfx12");
  if (known != nullptr && known->fp8 != amdgpu::Fp8::none)
    found.insert(known->fp8 == amdgpu::Fp8::ocp ? "fp8-ocp" : "fp8-fnuz");
  return found;
}

}  // namespace lastbit
