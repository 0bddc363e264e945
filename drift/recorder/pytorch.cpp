// Learns from PyTorch where its tensors lie, what they hold, and which operation is running. Its libraries
// call one another to make a tensor and to report it to the profiler, and the recorder takes those functions'
// places in their tables of imports. Operations come from a callback of at::RecordFunction. A function that
// is missing, as it is when its signature changes, costs only what it would have told.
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

// c10::IntArrayRef.
using Integers = std::span<const std::int64_t>;

// at::TensorBase and std::unique_ptr. A destructor of its own makes a function return it through memory.
struct Handle {
  void* pointer = nullptr;

  ~Handle() {}  // NOLINT(modernize-use-equals-default)
};

// at::RecordFunctionCallback.
struct TorchCallback {
  Handle (*start)(const char* function);
  void (*end)(const char* function, void* state);
  double sampled = 1;
  // The scopes that it wants: operations, nodes of autograd and the user's ranges. It needs no inputs or
  // outputs.
  std::array<bool, 16> wants{true, true, false, false, false, false, false, true};
};

void (*report_to_profiler)(void*, std::int64_t, std::size_t, std::size_t, TorchDevice) = nullptr;
TorchStream (*current_stream)(std::int8_t) = nullptr;
CUstream (*handle_of)(const TorchStream*) = nullptr;
Handle (*make_empty)(Integers, void*, std::uint64_t, std::int8_t, std::uint16_t) = nullptr;
Handle (*make_strided)(Integers, Integers, void*, std::uint64_t, std::int8_t) = nullptr;
void (*resize_storage)(void*, std::size_t) = nullptr;
const char* (*name_of_function)(const void*) = nullptr;
const char* (*overload_of_function)(const void*) = nullptr;
std::uint64_t (*thread_number)() = nullptr;
std::int64_t (*peek_at_node)() = nullptr;
bool (*is_grad_enabled)() = nullptr;
std::uint64_t callback_handle = 0;

// By c10::ScalarType. A size of 0 is not known.
std::pair<hashing::Element, std::uint64_t> element_and_size(std::int8_t type) {
  using enum hashing::Element;
  constexpr auto plain = std::to_array<std::pair<hashing::Element, std::uint64_t>>({{other, 1},
                                                                                    {other, 1},
                                                                                    {other, 2},
                                                                                    {other, 4},
                                                                                    {index, 8},
                                                                                    {f16, 2},
                                                                                    {f32, 4},
                                                                                    {f64, 8},
                                                                                    {f16, 4},
                                                                                    {f32, 8},
                                                                                    {f64, 16},
                                                                                    {other, 1}});
  if (type >= 0 && type < std::ssize(plain)) return plain.at(type);
  if (type == 15) return {bf16, 2};
  if (type == 23 || type == 24) return {type == 23 ? e5m2 : e4m3fn, 1};
  return {other, 0};
}

// The tensor that this thread is making. It is copied, as an exception may leave it behind.
struct Making {
  hashing::Element element = hashing::Element::unknown;
  std::uint64_t size = 0;
  std::array<std::int64_t, NewTensor::most_axes> sizes{};
  std::array<std::int64_t, NewTensor::most_axes> strides{};
  std::size_t rank = 0;
  bool has_strides = false;
  bool is_resizing = false;
  // Many operations make their results empty, and give them room later. These are such storages.
  std::array<std::pair<const void*, hashing::Element>, 8> empty{};
  std::size_t empties = 0;
};
thread_local Making making;

void expect(Integers sizes, Integers strides, std::int8_t type) {
  Making& own = making;
  std::tie(own.element, own.size) = element_and_size(type);
  std::uint64_t count = 1;
  for (std::size_t i = 0; i < sizes.size(); ++i)
    count = i < strides.size() ? count + ((sizes[i] - 1) * strides[i]) : count * sizes[i];
  own.size *= count;
  own.rank = sizes.size() <= own.sizes.size() ? sizes.size() : 0;
  own.has_strides = strides.size() == own.rank;
  std::ranges::copy(sizes.first(own.rank), own.sizes.begin());
  if (own.has_strides) std::ranges::copy(strides, own.strides.begin());
}

// The first member of a c10::TensorImpl, after its counts of references, is its storage.
void note_made(const Handle& tensor) {
  Making& own = making;
  if (own.element == hashing::Element::unknown) return;
  own.empty.at(own.empties++ % own.empty.size()) = {static_cast<void**>(tensor.pointer)[2], own.element};
  own.element = hashing::Element::unknown;
}

Handle watch_empty(Integers sizes, void* allocator, std::uint64_t keys, std::int8_t type,
                   std::uint16_t format) {
  expect(sizes, {}, type);
  // An optional c10::MemoryFormat. Any but the contiguous one puts the second axis last.
  if (Making& own = making; format > 0xff && format % 0x100 != 0 && own.rank > 2) {
    own.has_strides = true;
    own.strides[1] = 1;
    std::int64_t stride = sizes[1];
    for (std::size_t i = own.rank - 1; i > 1; --i)
      own.strides.at(i) = std::exchange(stride, stride * sizes[i]);
    own.strides[0] = stride;
  }
  Handle tensor = make_empty(sizes, allocator, keys, type, format);
  note_made(tensor);
  return tensor;
}

Handle watch_strided(Integers sizes, Integers strides, void* allocator, std::uint64_t keys,
                     std::int8_t type) {
  expect(sizes, strides, type);
  Handle tensor = make_strided(sizes, strides, allocator, keys, type);
  note_made(tensor);
  return tensor;
}

void watch_resize(void* storage, std::size_t size) {
  Making& own = making;
  own.size = size;
  own.rank = 0;
  for (std::size_t i = own.empties - std::min(own.empties, own.empty.size()); i < own.empties; ++i) {
    auto& [known, element] = own.empty.at(i % own.empty.size());
    if (known == storage) own.element = std::exchange(element, hashing::Element::unknown);
  }
  own.is_resizing = true;
  resize_storage(storage, size);
  own.is_resizing = false;
  own.element = hashing::Element::unknown;
}

void report_to_both(void* address, std::int64_t size, std::size_t allocated, std::size_t reserved,
                    TorchDevice device) {
  report_to_profiler(address, size, allocated, reserved, device);
  NewTensor tensor{std::bit_cast<std::uint64_t>(address)};
  if (size <= 0) return on_tensor(tensor);
  const TorchStream stream = current_stream(device.index);
  CUstream handle = handle_of(&stream);
  tensor.stream = handle == nullptr ? CU_STREAM_LEGACY : handle;
  tensor.size = size;
  Making& own = making;
  tensor.is_resized = own.is_resizing;
  if (const hashing::Element element = std::exchange(own.element, hashing::Element::unknown);
      element != hashing::Element::unknown && own.size <= tensor.size) {
    tensor.element = element;
    if (own.size != 0) tensor.size = own.size;
    tensor.sizes = Integers(own.sizes).first(own.rank);
    tensor.strides = Integers(own.strides).first(own.has_strides ? own.rank : 0);
  }
  on_tensor(tensor);
}

// Three members of at::RecordFunction have only inline accessors. These are their places in PyTorch 2.11. In
// another layout, no thread would have made a node of that number, and a gradient would have no module.
Handle start_scope(const char* function) {
  if (Names::is_inside_operation()) return {};
  constexpr char backward_function = 1;
  constexpr char user_scope = 7;
  TorchScope scope{function, name_of_function(function), function[96] == user_scope};
  if (function[96] == backward_function)
    scope.node = {*reinterpret_cast<const std::uint64_t*>(function + 304),
                  *reinterpret_cast<const std::int64_t*>(function + 200)};
  on_scope_start(scope);
  return {};
}

void end_scope(const char* function, void* /*state*/) {
  if (!Names::is_inside_operation(function)) on_scope_end(function);
}

// The loader has turned the addresses in the dynamic section into real ones.
void replace_import(const link_map& library, std::string_view symbol, void* replacement) {
  std::map<Elf64_Sxword, Elf64_Xword> dynamic;
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry)
    dynamic[entry->d_tag] = entry->d_un.d_val;
  const auto* symbols = std::bit_cast<const Elf64_Sym*>(dynamic[DT_SYMTAB]);
  const auto* names = std::bit_cast<const char*>(dynamic[DT_STRTAB]);
  for (const auto& [table, bytes] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    for (const Elf64_Rela& entry :
         std::span(std::bit_cast<const Elf64_Rela*>(dynamic[table]), dynamic[bytes] / sizeof(Elf64_Rela))) {
      if (names + symbols[ELF64_R_SYM(entry.r_info)].st_name != symbol) continue;
      const std::uintptr_t place = library.l_addr + entry.r_offset;
      if (mprotect(std::bit_cast<void*>(place - (place % getpagesize())), getpagesize(),
                   PROT_READ | PROT_WRITE) == 0)
        *std::bit_cast<void**>(place) = replacement;
    }
  }
}

// A library that the program has loaded already.
class TorchLibrary {
 public:
  explicit TorchLibrary(const char* name) : handle_(dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {}

  template <class Function>
  bool find(Function*& function, const char* symbol) const {
    if (handle_ != nullptr) function = SharedLibrary::Symbol{dlsym(handle_, symbol)};
    return function != nullptr;
  }

  template <class Function>
  void replace(Function*& original, const char* symbol, Function* replacement) const {
    const link_map* loaded = nullptr;
    if (find(original, symbol) && dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0)
      replace_import(*loaded, symbol, reinterpret_cast<void*>(replacement));
  }

 private:
  void* handle_;
};

bool is_pytorch_loaded() {
  return dl_iterate_phdr(
             [](dl_phdr_info* info, std::size_t /*size*/, void* /*result*/) {
               return std::string_view(info->dlpi_name).ends_with("/libtorch_cpu.so") ? 1 : 0;
             },
             nullptr) != 0;
}

void follow_tensors() {
  const TorchLibrary allocator("libc10_cuda.so");
  if (!allocator.find(current_stream, "_ZN3c104cuda20getCurrentCUDAStreamEa") ||
      !allocator.find(handle_of, "_ZNK3c104cuda10CUDAStream6streamEv"))
    return;
  allocator.replace(report_to_profiler, "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE",
                    report_to_both);
  const TorchLibrary cuda("libtorch_cuda.so");
  cuda.replace(make_empty,
               "_ZN2at6detail13empty_genericEN3c108ArrayRefIlEEPNS1_9AllocatorENS1_14DispatchKeySetENS1_"
               "10ScalarTypeESt8optionalINS1_12MemoryFormatEE",
               watch_empty);
  cuda.replace(make_strided,
               "_ZN2at6detail21empty_strided_genericEN3c108ArrayRefIlEES3_PNS1_9AllocatorENS1_"
               "14DispatchKeySetENS1_10ScalarTypeE",
               watch_strided);
  cuda.replace(resize_storage, "_ZN2at6native17resize_bytes_cudaEPN3c1011StorageImplEm", watch_resize);
}

void follow_operations() {
  const TorchLibrary aten("libtorch_cpu.so");
  std::uint64_t (*add_callback)(TorchCallback) = nullptr;
  aten.find(overload_of_function, "_ZNK2at14RecordFunction13overload_nameEv");
  if (aten.find(name_of_function, "_ZNK2at14RecordFunction4nameEv") &&
      aten.find(thread_number, "_ZN2at14RecordFunction15currentThreadIdEv") &&
      aten.find(peek_at_node, "_ZN2at15sequence_number4peekEv") &&
      aten.find(is_grad_enabled, "_ZN3c108GradMode10is_enabledEv") &&
      aten.find(add_callback, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE"))
    callback_handle = add_callback({start_scope, end_scope});
}

}  // namespace

namespace torch {

const char* overload_of(const TorchScope& scope) {
  return overload_of_function == nullptr ? nullptr : overload_of_function(scope.identity);
}
std::uint64_t thread() { return thread_number(); }
std::int64_t next_node() { return peek_at_node(); }
hashing::Element element_of(int scalar_type) {
  return scalar_type < 0 ? hashing::Element::unknown
                         : element_and_size(static_cast<std::int8_t>(scalar_type)).first;
}
bool records_gradients() { return is_grad_enabled(); }

}  // namespace torch

void hook_pytorch() {
  static std::atomic<bool> is_found = false;
  if (is_found || !is_pytorch_loaded() || is_found.exchange(true)) return;
  follow_tensors();
  follow_operations();
}

// The functions that stand in for PyTorch's own stay, and only pass their calls on.
void unhook_pytorch() {
  void (*remove_callback)(std::uint64_t) = nullptr;
  if (callback_handle != 0 &&
      TorchLibrary("libtorch_cpu.so").find(remove_callback, "_ZN2at14removeCallbackEm"))
    remove_callback(callback_handle);
}

}  // namespace lastbit::drift::recorder
