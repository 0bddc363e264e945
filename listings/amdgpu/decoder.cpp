#include "listings/amdgpu/decoder.h"

#include <fmt/core.h>

#include <array>

#include "support/errors.h"
#include "support/files.h"
#include "support/shared_library.h"

namespace lastbit::amdgpu {
namespace {

constexpr int oldest_llvm = 19;
constexpr int newest_llvm = 30;
constexpr std::size_t most_remembered = 200000;

SharedLibrary load_llvm() {
  if (const std::string named = environment_variable("LASTBIT_LIBLLVM"); !named.empty()) {
    return SharedLibrary::first_of(
        {named},
        fmt::format("LASTBIT_LIBLLVM names '{}', which does not load; install libllvm19 or later", named));
  }
  Strings names;
  for (int version = newest_llvm; version >= oldest_llvm; --version)
    append(names, {fmt::format("libLLVM.so.{}.1", version), fmt::format("libLLVM-{}.so", version)});
  return SharedLibrary::first_of(
      names, "LLVM was not found; install clang-19 or later, or set LASTBIT_LIBLLVM to a libLLVM.so");
}

// The few declarations of llvm-c/Core.h, Disassembler.h and Target.h that are needed.
struct Llvm {
  SharedLibrary library = load_llvm();
  void* (*create)(const char*, const char*, const char*, void*, int, void*,
                  void*) = library["LLVMCreateDisasmCPUFeatures"];
  void (*dispose)(void*) = library["LLVMDisasmDispose"];
  std::size_t (*instruction)(void*, const char*, std::uint64_t, std::uint64_t, char*,
                             std::size_t) = library["LLVMDisasmInstruction"];
  unsigned major = 0;
  unsigned minor = 0;

  Llvm() {
    void (*version)(unsigned*, unsigned*, unsigned*) = library["LLVMGetVersion"];
    version(&major, &minor, nullptr);
    for (const char* part : {"TargetInfo", "TargetMC", "Disassembler"}) {
      void (*initialise)() = library[fmt::format("LLVMInitializeAMDGPU{}", part)];
      initialise();
    }
  }
};

const Llvm& llvm() {
  static const Llvm loaded;
  return loaded;
}

void* context_for(const Architecture& architecture, unsigned lanes) {
  decoder_name(architecture);
  std::string features = architecture.generation < 10 ? "" : fmt::format("+wavefrontsize{}", lanes);
  // With this, a half register prints as v1.l or v1.h, and never as a whole one above v127.
  if (architecture.generation >= 11 && llvm().major >= 20) features += ",+real-true16";
  void* context = llvm().create("amdgcn-amd-amdhsa", std::string(architecture.name).c_str(), features.c_str(),
                                nullptr, 0, nullptr, nullptr);
  if (context == nullptr)
    throw Unavailable("{} cannot decode {}", decoder_name(architecture), architecture.name);
  return context;
}

}  // namespace

std::string decoder_name(const Architecture& architecture) {
  std::string name = fmt::format("LLVM {}.{}", llvm().major, llvm().minor);
  if (static_cast<int>(llvm().major) < architecture.first_llvm) {
    throw Unavailable("{} does not know {}; install clang-{} or later", name, architecture.name,
                      architecture.first_llvm);
  }
  return name;
}

Decoder::Decoder(const Architecture& architecture, unsigned lanes)
    : context_(context_for(architecture, lanes), llvm().dispose) {}

const std::vector<Operation>& Decoder::decode_one(std::string_view code, std::size_t& size) {
  // An instruction's first words fix its length, so no encoding is the start of another.
  for (size = 4; size <= std::min<std::size_t>(12, code.size()); size += 4) {
    const auto found = known_.find(std::string(code.substr(0, size)));
    if (found != known_.end()) return found->second;
  }
  std::array<char, 400> text{};
  size = llvm().instruction(context_.get(), code.data(), code.size(), 0, text.data(), text.size());
  // The long form of v_cmpx ignores its destination. LLVM 15 left that zero, where newer ones insist on exec.
  if (size == 0 && code[0] == 0 && static_cast<unsigned char>(code[3]) == 0xd4) {
    const std::string mended = static_cast<char>(exec) + std::string(code.substr(1, 11));
    size = llvm().instruction(context_.get(), mended.data(), mended.size(), 0, text.data(), text.size());
  }
  if (size != 0)
    return known_.try_emplace(std::string(code.substr(0, size)), parse_operations(text.data())).first->second;
  static const std::vector<Operation> undecodable = parse_operations("undecodable");
  size = 4;
  return undecodable;
}

std::vector<Line> Decoder::decode(std::string_view code) {
  if (known_.size() > most_remembered) known_.clear();
  std::vector<Line> lines;
  for (std::size_t at = 0, size = 0; at + 4 <= code.size(); at += size) {
    for (const Operation& operation : decode_one(code.substr(at), size))
      lines.push_back({static_cast<std::uint32_t>(at), static_cast<std::uint32_t>(at + size), &operation});
  }
  return lines;
}

}  // namespace lastbit::amdgpu
