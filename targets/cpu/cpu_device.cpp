#include <cxxabi.h>
#include <dlfcn.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include <algorithm>
#include <cfenv>
#include <map>
#include <mutex>

#include "support/errors.h"
#include "support/parallel.h"
#include "support/shared_library.h"
#include "targets/cpu/cpu.h"
#include "targets/cpu/host_memory.h"
#include "targets/cpu/libraries.h"

namespace lastbit {
namespace {

// The thread's floating-point control register, which holds the rounding mode and flush-to-zero.
#if defined(__x86_64__)
constexpr std::uint64_t flushing = 0x8040;  // MXCSR's FTZ and DAZ.
std::uint64_t read_control() { return _mm_getcsr(); }
void write_control(std::uint64_t value) { _mm_setcsr(static_cast<unsigned>(value)); }
#elif defined(__aarch64__)
constexpr std::uint64_t flushing = 1U << 24;  // FPCR's FZ.
std::uint64_t read_control() {
  std::uint64_t value = 0;
  asm volatile("mrs %0, fpcr" : "=r"(value));
  return value;
}
void write_control(std::uint64_t value) { asm volatile("msr fpcr, %0" : : "r"(value)); }
#else
#error "the cpu target needs x86-64 or AArch64"
#endif

// Whatever a subject does to the register is undone, so that it never reaches the reference.
class ControlScope {
 public:
  explicit ControlScope(std::uint64_t value) { write_control(value); }
  ControlScope(const ControlScope&) = delete;
  ControlScope& operator=(const ControlScope&) = delete;
  ~ControlScope() { write_control(outer_); }

 private:
  std::uint64_t outer_ = read_control();
};

// What run_in_rounding_mode asks of the kernels on its thread.
struct RoundingWatch {
  int mode;
  int raised = 0;

  void begin() const {
    std::fesetround(mode);
    std::feclearexcept(FE_ALL_EXCEPT);
  }
  void end() {
    raised |= std::fetestexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_TONEAREST);
  }
};
thread_local RoundingWatch* rounding_watch = nullptr;

// "an exception of type std::domain_error: bad one"
std::string current_exception_text() {
  const std::unique_ptr<char, decltype(&std::free)> type(
      abi::__cxa_demangle(abi::__cxa_current_exception_type()->name(), nullptr, nullptr, nullptr), std::free);
  std::string text = type ? std::string("an exception of type ") + type.get() : "an exception";
  try {
    throw;
  } catch (const std::exception& error) {
    return text + ": " + std::string(error.what()).substr(0, 300);
  } catch (...) {
    return text;
  }
}

// Whether a library of the user's has a function, such as expf, that this process would take from its own.
bool is_overridden(const SharedLibrary& module, const std::string& symbol) {
  const void* const ours = dlsym(RTLD_DEFAULT, symbol.c_str());
  if (ours == nullptr) return false;
  const void* const theirs = module[symbol].address;
  Dl_info home{};
  return theirs != ours && dladdr(theirs, &home) != 0 && !is_runtime_library(home.dli_fname);
}

// A library's constructors run only the first time that a process loads it, so their effect is remembered.
std::uint64_t with_flushing_of(const Strings& libraries, std::uint64_t control) {
  static std::mutex mutex;
  static std::map<Strings, std::uint64_t> first_seen;
  const std::scoped_lock lock(mutex);
  return control | first_seen.try_emplace(libraries, control & flushing).first->second;
}

class CpuModule final : public Module {
 public:
  CpuModule(const std::string& binary, unsigned threads) : threads_(threads) {
    const ScratchFolder scratch;
    write_file(scratch.path() / "module.so", binary);
    const ControlScope scope(read_control());
    library_ = std::make_unique<SharedLibrary>(scratch.path() / "module.so");
    Strings own_libraries = needed_libraries(binary);
    std::erase_if(own_libraries, is_runtime_library);
    const auto overridden = [&](const std::string& symbol) { return is_overridden(*library_, symbol); };
    if (!own_libraries.empty() && std::ranges::any_of(imported_symbols(binary), overridden)) {
      // A second copy looks in its own libraries first, as a program that was linked with them would.
      const Path copy = scratch.path() / "deep.so";
      write_file(copy, binary);
      dlopen(copy.c_str(), RTLD_NOW | RTLD_DEEPBIND);
      library_ = std::make_unique<SharedLibrary>(copy);
    }

    // Kernels run in the mode that the library's start-up left, as the main thread of a program would.
    int (*start_up)() = (*library_)["lastbit_start_up"];
    control_ = read_control();
    switch (static_cast<StartUp>(start_up())) {
      case StartUp::flushes: control_ |= flushing; break;
      case StartUp::keeps_subnormals: control_ &= ~flushing; break;
      case StartUp::as_loaded:
        if (!own_libraries.empty()) control_ = with_flushing_of(own_libraries, control_);
        break;
    }
  }

  [[nodiscard]] Kernel kernel(const std::string& name) const override {
    void (*entry)(const void*, std::uint32_t) = (*library_)[name];
    return Kernel([this, entry](Grid grid, const void* parameters, std::size_t) {
      const auto run_block = [&](std::uint64_t block, unsigned) {
        const ControlScope scope(control_);
        try {
          if (rounding_watch != nullptr) rounding_watch->begin();
          entry(parameters, static_cast<std::uint32_t>(block));
          if (rounding_watch != nullptr) rounding_watch->end();
        } catch (...) {
          throw DeviceFault("ended on " + current_exception_text());
        }
      };
      if (grid.blocks == 1) {
        run_block(0, 0);
      } else {
        parallel_for(grid.blocks, threads_, run_block);
      }
    });
  }

 private:
  unsigned threads_;
  std::unique_ptr<SharedLibrary> library_;
  std::uint64_t control_ = 0;
};

class CpuDevice final : public HostMemory {
 public:
  explicit CpuDevice(unsigned threads)
      : HostMemory({.name = cpu_model(), .units = threads, .is_host = true, .lanes = threads}) {}

  std::unique_ptr<Module> load(const std::string& binary) override {
    return std::make_unique<CpuModule>(binary, info().units);
  }
};

}  // namespace

RaisedFlags run_in_rounding_mode(int mode, const std::function<void()>& launches) {
  RoundingWatch own{mode};
  const std::unique_ptr<RoundingWatch, void (*)(RoundingWatch*)> scope(
      rounding_watch = &own, [](RoundingWatch*) { rounding_watch = nullptr; });
  launches();
  return {(own.raised & FE_OVERFLOW) != 0, (own.raised & FE_UNDERFLOW) != 0, (own.raised & FE_INVALID) != 0};
}

std::string cpu_model() {
  if (std::filesystem::exists("/proc/cpuinfo")) {
    for (const std::string& line : lines_of(read_file("/proc/cpuinfo"))) {
      if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
    }
  }
  return "unnamed processor";
}

std::unique_ptr<Device> open_cpu(unsigned threads) { return std::make_unique<CpuDevice>(threads); }

}  // namespace lastbit
