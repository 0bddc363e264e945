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

  static bool has_module(const std::string& name) {
    return run({.words = {"python3", "-c", "import importlib.util as u; assert u.find_spec('" + name + "')"}})
        .succeeded();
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
  expect_blame(beside_scratch, "atomic_sum", "atomic-order", Basis::replayed);
  EXPECT_THAT(beside_scratch.location, EndsWith("cases.cu:20"));
  for (const auto& [name, kernel] : {std::pair{"graph", "atomic_sum"},
                                     {"managed", "atomic_sum"},
                                     {"variable", "sum_into_variable"},
                                     {"table", "sum_through_table"}})
    expect_blame(repeat({name}), kernel, "atomic-order", Basis::replayed);
}

TEST_F(GpuRepeat, RacesAndUnwrittenMemoryAreToldFromAtomics) {
  build("cases.cu");
  const Result race = repeat({"race"});
  EXPECT_THAT(race.kernel, StartsWith("racy_sum("));
  EXPECT_THAT(causes_of(race), ElementsAre("unknown"));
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
    expect_blame(repeat({"plain", output}), "sum", "atomic-order", Basis::replayed);
    EXPECT_EQ(repeat({"plain", "sound", output}).verdict, Verdict::pass) << output;
  }
  for (const char* name : {"managed-variable", "mapped", "shared-atomic", "batch"})
    expect_blame(repeat({name, "brief"}), "sum", "atomic-order", Basis::replayed);
  expect_blame(repeat({"mapped", "sound", "unwritten"}), "sum", "uninitialised-memory", Basis::removed);
}

TEST_F(GpuRepeat, NoCauseIsNamedThatTheReplaysDoNotSingleOut) {
  build("hidden.cu", {"-lcuda"});
  for (const auto& [name, kernel] : {std::pair{"race-beside-ticket", "racy_parts"},
                                     {"race-beside-count", "racy_parts"},
                                     {"scan", "DeviceScanKernel"}}) {
    const Result result = repeat({name});
    EXPECT_EQ(result.verdict, Verdict::fail) << name;
    EXPECT_THAT(result.kernel, HasSubstr(kernel));
    EXPECT_THAT(causes_of(result), ElementsAre("unknown")) << name;
  }
}

TEST_F(GpuRepeat, UnseenWorkOnTheDeviceHidesTheCauseButNotTheVerdict) {
  build("hidden.cu", {"-lcuda"});
  for (const char* name : {"built-graph", "stored-pointer", "large-table"}) {
    const Result result = repeat({name, "brief"});
    EXPECT_EQ(result.verdict, Verdict::fail) << name;
    EXPECT_EQ(result.kernel, "") << name;
    EXPECT_THAT(causes_of(result), ElementsAre("unknown")) << name;
    EXPECT_FALSE(result.as<DriftDetails>().blind_spots.empty()) << name;
    EXPECT_EQ(repeat({name, "sound"}).verdict, Verdict::pass) << name;
  }
}

TEST_F(GpuRepeat, ResultsThatMayReachTheHostUnseenNeverPass) {
  build("hidden.cu", {"-lcuda"});
  for (const char* name : {"built-graph", "managed-struct", "large-pinned", "malloc"}) {
    const Result result = repeat({name, "brief", "copy-node"});
    EXPECT_EQ(result.verdict, Verdict::inconclusive) << name;
    EXPECT_EQ(result.as<DriftDetails>().blind_spots.size(), 1) << name;
  }
}

TEST_F(GpuRepeat, CusparseIsBlamedOnlyWhereItsResultVaries) {
  build("library.cu", {"-lcusparse"});
  expect_blame(repeat({"spmv"}), "transpose", "atomic-order", Basis::replayed);
  EXPECT_EQ(repeat({"spsv"}).verdict, Verdict::pass);
}

TEST_F(GpuRepeat, PyTorchsIndexAddIsNamed) {
  SKIP_UNLESS(has_module("torch"), "PyTorch");
  expect_blame(
      lastbit_json({"repeat", "--", "python3", "tests/drift/programs/train.py", "index_add"}).result(),
      "indexFunc", "atomic-order", Basis::replayed);
}

TEST_F(GpuRepeat, PyTorchWithoutIndexAddIsNotBlamed) {
  SKIP_UNLESS(has_module("torch"), "PyTorch");
  const Ran ran = lastbit_json({"repeat", "--runs", "20", "--", "python3", "tests/drift/programs/train.py"});
  EXPECT_EQ(ran.result().verdict, Verdict::pass);
  EXPECT_THAT(ran.report.warnings, ElementsAre());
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

TEST_F(GpuRepeat, AProgramThatCannotUseTheRecordersAllocatorRunsWithItsOwn) {
  build("cases.cu");
  const Ran ran = lastbit_json(
      {"repeat", "--", "sh", "-c", R"(test -z "$PYTORCH_CUDA_ALLOC_CONF" && "$0" managed)", path("program")});
  expect_blame(ran.result(), "atomic_sum", "atomic-order", Basis::replayed);
}

TEST_F(GpuRepeat, ATritonAtomicIsNamedWithItsLine) {
  SKIP_UNLESS(has_module("triton"), "Triton");
  const Result result =
      lastbit_json({"repeat", "--", "python3", "tests/drift/programs/triton_sum.py"}).result();
  expect_blame(result, "add_parts", "atomic-order", Basis::replayed);
  EXPECT_THAT(result.location, EndsWith("triton_sum.py:11"));
}

}  // namespace
}  // namespace lastbit::test
