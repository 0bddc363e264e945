#include "tests/harness.h"

namespace lastbit::test {
namespace {

using ::testing::EndsWith;

class Repeat : public WithFiles {
 protected:
  // $n is how many runs came before, and $f a file to write.
  Ran repeat(const std::string& script, const Strings& options = {}) {
    const std::string start = R"(n=$(cat "$0"); echo $((n + 1)) >"$0"; f=$1; )";
    return lastbit_json(joined(joined({"repeat"}, options),
                               {"--", "sh", "-c", start + script, file("count", "0"), path("out.txt")}));
  }
};

TEST_F(Repeat, OutputsAreComparedWithOrWithoutAGpu) {
  EXPECT_EQ(repeat("echo sum 1.5").status, 0);
  const Ran ran = repeat("echo same; echo sum 0x1.00000$((n / 3 * 2))p+0", {"--runs", "6"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.result().runs, 6);
  EXPECT_EQ(ran.result().distinct, 2);
  EXPECT_EQ(ran.result().as<DriftDetails>().first, 2);
  EXPECT_EQ(ran.result().as<DriftDetails>().max_steps, 1);
  EXPECT_EQ(repeat("echo took $n; echo sum 1.5", {"--ignore", "took"}).status, 0);
}

TEST_F(Repeat, NamedFilesAreComparedAndAStaleOneIsNoResult) {
  EXPECT_EQ(repeat("echo 1.$n >\"$f\"", {"--output", path("out.txt")}).result().subject, path("out.txt"));
  EXPECT_EQ(repeat("sleep 0.02; echo 1.5 >\"$f\"", {"--output", path("out.txt")}).status, 0);
  EXPECT_THAT(repeat("echo 1.5", {"--output", path("out.txt")}).result().summary, HasSubstr("did not write"));
  EXPECT_EQ(read_file(path("out.txt")), "1.5\n");
}

TEST_F(Repeat, AProgramThatFailsHangsOrIsSilentNeverPasses) {
  const Ran failed = repeat("echo no data >&2; exit 7");
  EXPECT_EQ(failed.status, 3);
  EXPECT_THAT(failed.result().summary, HasSubstr("exited with status 7; it last printed: no data"));
  EXPECT_THAT(repeat("sleep 60", {"--timeout", "0.2"}).result().summary, HasSubstr("--timeout of 0.2 s"));
  EXPECT_THAT(repeat("true").result().summary, HasSubstr("prints nothing"));
  EXPECT_EQ(repeat("echo 1; test $n != 2").status, 1);
  EXPECT_THAT(lastbit({"repeat", "--", "./absent"}).errors, HasSubstr("there is no such file"));
}

TEST_F(Repeat, RecordLetsTheProgramSpeakAndSaysWhyItHoldsNothing) {
  const Ran ran = lastbit({"record", "-o", path("a"), "--", "printf", "%s|", "", "[a,b]", "--json", "$HOME"});
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.output, StartsWith("|[a,b]|--json|$HOME|"));
  EXPECT_THAT(ran.output, HasSubstr(has_gpu() ? "never touched the GPU" : "could not be followed on a GPU"));
  EXPECT_THAT(
      lastbit_json({"record", "-o", path("b"), "--", "sh", "-c", "echo noise; kill -9 $$"}).result().summary,
      HasSubstr("SIGKILL"));
  EXPECT_EQ(lastbit_json({"diff", path("a"), path("b")}).status, 3);
}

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
  expect_blame(repeat({"race"}), "racy_sum", "data-race", Basis::replayed);
  expect_blame(repeat({"partly-initialised"}), "ordered_sum", "uninitialised-memory", Basis::removed);
  EXPECT_THAT(causes_of(lastbit_json({"repeat", "--", path("program"), "streams"}).report.results.at(0)),
              ElementsAre("data-race"));
}

TEST_F(GpuRepeat, HarmlessScratchAndThreadsAreNotBlamed) {
  build("cases.cu");
  for (const char* name : {"scratch", "workers"}) EXPECT_EQ(repeat({name}).verdict, Verdict::pass) << name;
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

TEST_F(GpuRepeat, ATritonAtomicIsNamedWithItsLine) {
  SKIP_UNLESS(has_module("triton"), "Triton");
  const Result result =
      lastbit_json({"repeat", "--", "python3", "tests/drift/programs/triton_sum.py"}).result();
  expect_blame(result, "add_parts", "atomic-order", Basis::replayed);
  EXPECT_THAT(result.location, EndsWith("triton_sum.py:11"));
}

}  // namespace
}  // namespace lastbit::test
