#include "targets/cuda/toolkit.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

#include "support/cache.h"
#include "support/process.h"

namespace lastbit {
namespace {

bool present(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

}  // namespace

std::vector<Path> toolkit_roots() {
  std::vector<Path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::string root = environment_variable(variable); !root.empty() && roots.empty())
      roots = {root};
  }
  if (roots.empty()) {
    if (const std::optional<Path> nvcc = find_program("nvcc"))
      roots.push_back(std::filesystem::canonical(*nvcc).parent_path().parent_path());
    roots.emplace_back("/usr/local/cuda");
  }
  // The Python package names those of NVIDIA's wheels.
  for (const std::string& root : split(environment_variable("LASTBIT_CUDA_ROOTS"), ':')) {
    if (!root.empty()) roots.emplace_back(root);
  }
  return roots;
}

std::vector<Path> toolkit_include_folders(const std::vector<Path>& roots) {
  for (const Path& root : roots) {
    for (const Path& folder : {root / "include", root / "targets/x86_64-linux/include"}) {
      if (!present(folder / "cuda_fp16.h")) continue;
      // From CUDA 13, libcu++ has a folder of its own.
      return present(folder / "cccl") ? std::vector{folder, folder / "cccl"} : std::vector{folder};
    }
  }
  return {};
}

Strings clang_toolkit_flags() {
  for (const Path& root : toolkit_roots()) {
    const std::vector<Path> folders = toolkit_include_folders({root});
    if (folders.empty()) continue;
    // Clang 19 includes a header that CUDA 13 dropped.
    static constexpr std::array dropped{EmbeddedFile{"texture_fetch_functions.h", "#pragma once\n"}};
    return {"--cuda-path=" + root.string(), "-idirafter", folders.back(), "-idirafter", unpack(dropped)};
  }
  return {};
}

Features toolkit_header_features(const std::vector<Path>& folders) {
  Features found;
  for (const char* header :
       {"cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cuda_fp6.h", "cuda_fp4.h", "mma.h"}) {
    if (!folders.empty() && present(folders.front() / header)) found.insert(header);
  }
  return found;
}

Features gpu_features(const std::vector<Path>& folders, const std::string& architecture) {
  Features found = toolkit_header_features(folders);
  found.insert({"cuda", "libm"});
  for (const int level : {80, 89, 90}) {
    if (std::stoi(architecture.substr(3)) >= level) found.insert(fmt::format("sm_{}", level));
  }
  return found;
}

Strings toolkit_library_names(const std::string& stem) {
  const Strings endings{".so", ".so.13", ".so.12", ".so.11.2"};
  Strings names;
  // Two copies of CUPTI would fight, and PyTorch brings its own.
  for (const std::string& ending : stem == "libcupti" ? endings : Strings{}) {
    if (dlopen((stem + ending).c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) names.push_back(stem + ending);
  }
  for (const Path& root : toolkit_roots()) {
    for (const char* folder : {"lib64", "lib"}) {
      for (const std::string& ending : endings) {
        if (const Path path = root / folder / (stem + ending); present(path)) names.push_back(path);
      }
    }
  }
  for (const std::string& ending : endings) names.push_back(stem + ending);
  return names;
}

std::optional<Path> find_toolkit_program(const std::string& name) {
  std::optional<Path> found = find_program(name);
  for (const Path& root : toolkit_roots()) {
    if (!found) found = find_program(root / "bin" / name);
  }
  return found;
}

}  // namespace lastbit
