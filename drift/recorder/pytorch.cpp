// Learns where PyTorch's tensors lie inside its pools. Its allocator reports each one to its profiler,
// through a function of another library. The recorder takes that function's place in the allocator's table of
// imports.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "drift/recorder/calls.h"

namespace lastbit::drift::recorder {
namespace {

// c10::Device and c10::cuda::CUDAStream. The mangled names below fix the widths of their integers.
struct TorchDevice {
  std::int8_t type;
  std::int8_t index;
};
struct TorchStream {
  TorchDevice device;
  std::int64_t id;
};

constexpr std::string_view report_symbol = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE";
void (*report_to_profiler)(void*, std::int64_t, std::size_t, std::size_t, TorchDevice) = nullptr;
TorchStream (*current_stream)(std::int8_t) = nullptr;
CUstream (*handle_of)(const TorchStream*) = nullptr;

void report_to_both(void* address, std::int64_t size, std::size_t allocated, std::size_t reserved,
                    TorchDevice device) {
  report_to_profiler(address, size, allocated, reserved, device);
  if (size <= 0) return on_tensor(std::bit_cast<std::uint64_t>(address), 0, nullptr);
  const TorchStream stream = current_stream(device.index);
  CUstream handle = handle_of(&stream);
  on_tensor(std::bit_cast<std::uint64_t>(address), size, handle == nullptr ? CU_STREAM_LEGACY : handle);
}

// The loader has turned the addresses in the dynamic section into real ones.
void replace_import(const link_map& library) {
  std::map<Elf64_Sxword, Elf64_Xword> dynamic;
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry)
    dynamic[entry->d_tag] = entry->d_un.d_val;
  const auto* symbols = std::bit_cast<const Elf64_Sym*>(dynamic[DT_SYMTAB]);
  const auto* names = std::bit_cast<const char*>(dynamic[DT_STRTAB]);
  for (const auto& [table, bytes] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    for (const Elf64_Rela& entry :
         std::span(std::bit_cast<const Elf64_Rela*>(dynamic[table]), dynamic[bytes] / sizeof(Elf64_Rela))) {
      if (names + symbols[ELF64_R_SYM(entry.r_info)].st_name != report_symbol) continue;
      const std::uintptr_t place = library.l_addr + entry.r_offset;
      if (mprotect(std::bit_cast<void*>(place - (place % getpagesize())), getpagesize(),
                   PROT_READ | PROT_WRITE) == 0)
        *std::bit_cast<decltype(&report_to_both)*>(place) = report_to_both;
    }
  }
}

std::string allocator_library() {
  std::string found;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* result) {
        if (!std::string_view(info->dlpi_name).ends_with("/libc10_cuda.so")) return 0;
        *static_cast<std::string*>(result) = info->dlpi_name;
        return 1;
      },
      &found);
  return found;
}

}  // namespace

void hook_pytorch() {
  static std::atomic<bool> is_found = false;
  if (is_found) return;
  const std::string path = allocator_library();
  if (path.empty() || is_found.exchange(true)) return;
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const link_map* loaded = nullptr;
  if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) return;
  report_to_profiler = SharedLibrary::Symbol{dlsym(library, std::string(report_symbol).c_str())};
  current_stream = SharedLibrary::Symbol{dlsym(library, "_ZN3c104cuda20getCurrentCUDAStreamEa")};
  handle_of = SharedLibrary::Symbol{dlsym(library, "_ZNK3c104cuda10CUDAStream6streamEv")};
  if (report_to_profiler != nullptr && current_stream != nullptr && handle_of != nullptr)
    replace_import(*loaded);
}

}  // namespace lastbit::drift::recorder
