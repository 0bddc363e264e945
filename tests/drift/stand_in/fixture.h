// For tests under the stand-in driver.
#pragma once

#include "targets/cuda/cuda.h"
#include "tests/harness.h"
#include "tests/listings/tools.h"

namespace lastbit::test {

class WithStandIn : public WithFiles {
 protected:
  void SetUp() override {
    SKIP_UNLESS(std::filesystem::exists(helper_path("stand-in/program")) && has_nvrtc() && has_sass_tools(),
                "the CUDA Toolkit with CUPTI and nvdisasm");
    const std::string source = "#line 1 \"kernels.cu\"\n" + read_file("tests/drift/stand_in/kernels.cu");
    file("cubin", open_nvrtc("", "sm_90")->compile({source, {"-lineinfo"}}));
  }

  // The first line of that file that holds the text.
  static std::string line_with(const std::string& text, const std::string& name = "kernels.cu") {
    const Strings lines = lines_of(read_file("tests/drift/stand_in/" + name));
    return name + ":" +
           std::to_string(
               std::ranges::find_if(lines, [&](const std::string& own) { return contains(own, text); }) -
               lines.begin() + 1);
  }
};

}  // namespace lastbit::test
