#include <cstdio>
#include <stdexcept>

#include "listings/llvm/readers.h"

int main(int argc, char** argv) {
  using namespace lastbit::llvm_tool;
  try {
    const std::string mode = argc >= 3 ? argv[1] : "";
    if (mode == "object") {
      print_object(argv[2]);
    } else if (mode == "lines" && argc == 4) {
      print_lines(argv[2], argv[3]);
    } else if (mode == "ir") {
      print_ir(argv[2]);
    } else if (mode == "sites") {
      print_sites(argv[2], {argv + 3, argv + argc});
    } else {
      throw std::runtime_error("this program serves 'lastbit inspect'; run that instead");
    }
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 2;
  }
}
