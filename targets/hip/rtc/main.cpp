// lastbit-hiprtc: one call of hipRTC, in a process of its own because hipRTC crashes on an architecture that
// it does not know.
//
//   lastbit-hiprtc LIBRARY                    prints hipRTC's file
//   lastbit-hiprtc LIBRARY OUTPUT OPTION...   compiles standard input
//
// The status is 1 if the source does not compile, with the log on standard error, and 3 if hipRTC does not
// load.
#include <fmt/core.h>
#include <hip/hiprtc.h>

#include <cstdio>

#include "support/errors.h"
#include "support/files.h"
#include "support/shared_library.h"

namespace {

#define LASTBIT_CALL(name) static_cast<decltype(&::name)>(library[#name])

int compile(const lastbit::SharedLibrary& library, const char* output, std::vector<const char*> options) {
  const std::string text = lastbit::read_file("/dev/stdin");
  hiprtcProgram program = nullptr;
  if (LASTBIT_CALL(hiprtcCreateProgram)(&program, text.c_str(), "lastbit.cu", 0, nullptr, nullptr) !=
      HIPRTC_SUCCESS)
    throw lastbit::Unavailable("hipRTC could not start a compilation");
  const auto fetch = [&](auto size_of, auto copy) {
    std::size_t size = 0;
    size_of(program, &size);
    std::string bytes(size, '\0');
    copy(program, bytes.data());
    return bytes;
  };
  const hiprtcResult result =
      LASTBIT_CALL(hiprtcCompileProgram)(program, static_cast<int>(options.size()), options.data());
  if (result != HIPRTC_SUCCESS) {
    const std::string log = fetch(LASTBIT_CALL(hiprtcGetProgramLogSize), LASTBIT_CALL(hiprtcGetProgramLog));
    fmt::print(stderr, "{}\n{}\n", log.substr(0, log.find('\0')), LASTBIT_CALL(hiprtcGetErrorString)(result));
    return 1;
  }
  lastbit::write_file(output, fetch(LASTBIT_CALL(hiprtcGetCodeSize), LASTBIT_CALL(hiprtcGetCode)));
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 2) throw lastbit::InputError("this program serves 'lastbit --target hip'; run that instead");
    const lastbit::SharedLibrary library(argv[1]);
    if (argc > 2) return compile(library, argv[2], {argv + 3, argv + argc});
    library["hiprtcCompileProgram"];
    fmt::print("{}", library.path());
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 3;
  }
}
