#include "tests/harness.h"

namespace lastbit::test {
namespace {

using ::testing::EndsWith;

class GpuRepeat : public WithFiles {
 protected:
  void SetUp() override { SKIP_UNLESS(has_gpu() && find_program("nvcc"), "an NVIDIA GPU and nvcc"); }

  void build(const std::string& source, const Strings& more = {}) {
    const Finished built = run({.words = joined({"nvcc", "-arch=native", "-lineinfo",
                                                 "tests/drift/programs/" + source, "-o", path("program")},
                                                more)});
    ASSERT_TRUE(built.succeeded()) << built.errors;
  }

  Result repeat(const Strings& arguments) {
    return lastbit_json(joined({"repeat", "--", path("program")}, arguments)).result();
  }

  static void expect_blame(const Result& result, const std::string& kernel, const std::string& kind,
                           Basis basis) {
    EXPECT_THAT(result.kernel, HasSubstr(kernel));
    ASSERT_THAT(causes_of(result), ElementsAre(kind)) << result.summary;
    EXPECT_EQ(result.causes[0].basis(), basis) << kernel;
  }
};

TEST_F(GpuRepeat, AFloatAtomicIsFoundHoweverItsMemoryIsReached) {
  build("cases.cu");
  const Result beside_scratch = repeat({"scratch", "atomic"});
  expect_blame(beside_scratch, "atomic_sum", "atomic-order", Basis::removed);
  EXPECT_THAT(beside_scratch.location, EndsWith("cases.cu:20"));
  for (const auto& [name, kernel] : {std::pair{"graph", "atomic_sum"},
                                     {"managed", "atomic_sum"},
                                     {"variable", "sum_into_variable"},
                                     {"table", "sum_through_table"}})
    expect_blame(repeat({name}), kernel, "atomic-order", Basis::removed);
}

TEST_F(GpuRepeat, RacesAndUnwrittenMemoryAreToldFromAtomics) {
  build("cases.cu");
  const Result race = repeat({"race"});
  EXPECT_THAT(race.kernel, StartsWith("racy_sum("));
  EXPECT_THAT(causes_of(race), ElementsAre("data-race"));
  expect_blame(repeat({"partly-initialised"}), "ordered_sum", "uninitialised-memory", Basis::removed);
  EXPECT_THAT(causes_of(lastbit_json({"repeat", "--", path("program"), "streams"}).report.results.at(0)),
              ElementsAre("data-race"));
}

TEST_F(GpuRepeat, HarmlessScratchAndThreadsAreNotBlamed) {
  build("cases.cu");
  for (const char* name : {"scratch", "workers"}) EXPECT_EQ(repeat({name}).verdict, Verdict::pass) << name;
}

TEST_F(GpuRepeat, VaryingBitsThatReachTheHostFailWhateverIsPrinted) {
  build("hidden.cu", {"-lcuda"});
  for (const char* output : {"brief", "silent"}) {
    expect_blame(repeat({"plain", output}), "sum", "atomic-order", Basis::removed);
    EXPECT_EQ(repeat({"plain", "sound", output}).verdict, Verdict::pass) << output;
  }
  for (const char* name : {"managed-variable", "mapped", "shared-atomic", "batch"})
    expect_blame(repeat({name, "brief"}), "sum", "atomic-order", Basis::removed);
  expect_blame(repeat({"mapped", "sound", "unwritten"}), "sum", "uninitialised-memory", Basis::removed);
}

TEST_F(GpuRepeat, AHarmlessAtomicIsNotBlamedForARace) {
  build("hidden.cu", {"-lcuda"});
  for (const char* name : {"race-beside-ticket", "race-beside-count"})
    expect_blame(repeat({name}), "racy_parts", "data-race", Basis::replayed);
}

TEST_F(GpuRepeat, GraphsTablesAndHostMemoryAreFollowed) {
  build("hidden.cu", {"-lcuda"});
  for (const char* name :
       {"built-graph", "stored-pointer", "large-table", "managed-struct", "large-pinned"}) {
    expect_blame(repeat({name, "brief", "copy-node"}), "sum", "atomic-order", Basis::removed);
    EXPECT_EQ(repeat({name, "sound"}).verdict, Verdict::pass) << name;
  }
}

TEST_F(GpuRepeat, ResultsThatMayReachTheHostUnseenNeverPass) {
  build("hidden.cu", {"-lcuda"});
  const Result result = repeat({"malloc", "brief"});
  EXPECT_EQ(result.verdict, Verdict::inconclusive);
  EXPECT_EQ(result.as<DriftDetails>().blind_spots.size(), 1);
}

TEST_F(GpuRepeat, TheUsersAllocatorSettingsAreKept) {
  build("cases.cu");
  const std::string setting = "expandable_segments:True";
  const Ran ran =
      lastbit_json({"repeat", "--", "sh", "-c",
                    "test $PYTORCH_CUDA_ALLOC_CONF = " + setting + " && \"$0\" steady", path("program")},
                   {"PYTORCH_CUDA_ALLOC_CONF=" + setting});
  EXPECT_EQ(ran.result().verdict, Verdict::pass);
  EXPECT_EQ(ran.result().target, "cuda");
}

}  // namespace
}  // namespace lastbit::test
