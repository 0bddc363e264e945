// LASTBIT_REQUIRE, as the test program itself obeys it.
#include "tests/harness.h"

namespace lastbit::test {
namespace {

// Runs a test that needs a GPU, with every GPU hidden.
int status_without_gpu(const std::string& requirement) {
  return run({.words = {helper_path("lastbit_tests"),
                        "--gtest_filter=Compilers.NvrtcGivesEachFlagItsOwnCode"},
              .environment = {"CUDA_VISIBLE_DEVICES=-1", "LASTBIT_REQUIRE=" + requirement}})
             .status /
         256;
}

TEST(Requirement, TurnsASkippedGpuTestIntoAFailureAndRefusesAnUnknownValue) {
  EXPECT_EQ(status_without_gpu(""), 0);
  EXPECT_EQ(status_without_gpu("gpu"), 1);
  EXPECT_EQ(status_without_gpu("gpus"), 2);
}

}  // namespace
}  // namespace lastbit::test
