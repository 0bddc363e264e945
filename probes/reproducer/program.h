// The host's part of a reproducer. Each block that a LASTBIT_ macro guards is kept, dropped or replaced as a
// whole, and what comes before the first #include is dropped.
#define LASTBIT_CASES
#define LASTBIT_ON_HOST

#include <cstdio>
#include <cstdlib>
#include <cstring>

#ifdef LASTBIT_ON_HOST
extern "C" void run(char* in, char* out);
void launch(char* in, char* out) { run(in, out); }
#endif
#ifdef LASTBIT_ON_GPU_WITH
#define CHECK(call) \
  if ((call) != 0) std::fprintf(stderr, "%s failed\n", #call), std::exit(2)

void launch(char* in, char* out) {
  char* memory = nullptr;
  CHECK(vendorMalloc(&memory, 32768));
  CHECK(vendorMemcpy(memory, in, 24576, vendorMemcpyHostToDevice));
  run<<<1, 1>>>(memory, memory + 24576);
  CHECK(vendorGetLastError());
  CHECK(vendorMemcpy(out, memory + 24576, 64, vendorMemcpyDeviceToHost));
}
#endif
#ifdef LASTBIT_WITH_NVRTC
#include <cuda.h>
#include <nvrtc.h>

#include <string>

#define CHECK(call) \
  if ((call) != 0) std::fprintf(stderr, "%s failed\n", #call), std::exit(2)

void launch(char* in, char* out) {
  CUcontext context;
  int major = 0, minor = 0;
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
  CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0));
  const std::string architecture = "-arch=sm_" + std::to_string(10 * major + minor);
  const char* options[] = {NVRTC_OPTIONS};
  nvrtcProgram program;
  CHECK(nvrtcCreateProgram(&program, source, "subject.cu", 0, nullptr, nullptr));
  const nvrtcResult compiled = nvrtcCompileProgram(program, sizeof options / sizeof *options, options);
  size_t size = 0;
  CHECK(nvrtcGetProgramLogSize(program, &size));
  std::string bytes(size, '\0');
  CHECK(nvrtcGetProgramLog(program, bytes.data()));
  std::fputs(bytes.c_str(), stderr);
  CHECK(compiled);
  CHECK(nvrtcGetCUBINSize(program, &size));
  bytes.resize(size);
  CHECK(nvrtcGetCUBIN(program, bytes.data()));

  CUmodule module;
  CUfunction run;
  CUdeviceptr memory;
  CHECK(cuModuleLoadData(&module, bytes.data()));
  CHECK(cuModuleGetFunction(&run, module, "run"));
  CHECK(cuMemAlloc(&memory, 32768));
  CHECK(cuMemcpyHtoD(memory, in, 24576));
  CUdeviceptr results = memory + 24576;
  void* arguments[] = {&memory, &results};
  CHECK(cuLaunchKernel(run, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(cuMemcpyDtoH(out, results, 64));
}
#endif

namespace finding {
using Bits = unsigned long long;
struct Case {
  Bits inputs[6], seen, expected;
};
#ifdef LASTBIT_CASES
constexpr Case cases[] = {{{0x7f800001}, 0x7f80, 0x7fc0}};
constexpr int operands = 1, in_bits = 32, in_step = 32, out_bits = 16, lanes = 1, lane = 0;
constexpr int result_places[] = {0};
#endif

// Whether the subject still gives what was seen.
bool shows(const Case& one) {
  alignas(64) static char in[6 * 4096], out[4096];
  std::memset(in, 0, sizeof in);
  for (int k = 0; k < operands; ++k) {
    // Each operand fills 4,096 bytes. The other lanes of a packed one hold its complement.
    for (int bit = 0; bit < 8 * 4096; ++bit) {
      const Bits value = bit / in_step % lanes == lane ? one.inputs[k] : ~one.inputs[k];
      char& byte = in[(4096 * k) + (bit / 8)];
      if (bit % in_step < in_bits) byte = static_cast<char>(byte | (value >> bit % in_step & 1) << bit % 8);
    }
    std::printf("0x%0*llx ", (in_bits + 3) / 4, one.inputs[k]);
  }
  std::fflush(stdout);
  launch(in, out);
  bool is_same = false;
  for (const int place : result_places) {
    Bits got = 0;
    std::memcpy(&got, out + (place / 8), 8);
    got = got >> place % 8 << (64 - out_bits) >> (64 - out_bits);
    std::printf("gave 0x%0*llx, ", (out_bits + 3) / 4, got);
    is_same |= got == one.seen && got != one.expected;
  }
  std::printf("expected 0x%0*llx: %s\n", (out_bits + 3) / 4, one.expected,
              is_same ? "reproduced" : "not reproduced");
  return is_same;
}
}  // namespace finding

int main() {
  int status = 0;
  for (const finding::Case& one : finding::cases) status |= finding::shows(one) ? 1 : 0;
  return status;
}
