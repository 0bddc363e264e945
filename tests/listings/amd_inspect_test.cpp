// `inspect` on AMD's code, in each of the files that hold it.
#include <random>

#include "targets/hip/rocm.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

// It needs none of HIP's headers.
const std::string kernels = R"(#define KERNEL extern "C" __attribute__((global)) void
#define I __builtin_amdgcn_workitem_id_x()
KERNEL least(float* x, const float* y) { x[I] = __builtin_fminf(x[I], y[I]); }
KERNEL least_of_sums(float* x, int n) {
  float low = 1;
  for (int i = 0; i < n; ++i) low = __builtin_fminf(low, -__builtin_fabsf(x[i + I] + 1));
  x[I] = low;
}
KERNEL native(float* x) { __hip_atomic_fetch_add(x + I / 2, x[I + 99], __ATOMIC_RELAXED, 4); }
KERNEL by_hand(unsigned long long* x, const double* y) {
  unsigned long long old = x[I / 2];
  while (!__atomic_compare_exchange_n(x + I / 2, &old, __builtin_bit_cast(unsigned long long, __builtin_bit_cast(double, old) + y[I]), false, 0, 0)) {}
}
KERNEL raise(unsigned* x, const float* y) {
  const float own = y[I] * y[I + 1];
  unsigned old = x[I / 2];
  while (__builtin_bit_cast(float, old) < own && !__atomic_compare_exchange_n(x + I / 2, &old, __builtin_bit_cast(unsigned, own), false, 0, 0)) {}
}
KERNEL count(int* n, const float* y) { __atomic_fetch_add(n + I / 2, int(y[I] + 1), 0); }
KERNEL exact(float* x, double* d, long* n) { x[I] = __builtin_sqrtf(x[I] / x[I + 1]); d[I] = __builtin_sqrt(d[I] / d[I + 1]); n[I] = n[I] / n[I + 1] + int(n[I]) / int(n[I + 2]); }
)";

// The kernels with a cause of this kind.
Strings with_cause(const Ran& ran, const std::string& kind) {
  Strings names;
  for (const Result& result : ran.report.results) {
    if (contains(kinds_of(result), kind) && result.id == "inspect") append_once(names, result.kernel);
  }
  return names;
}

class AmdInspect : public WithFiles {
 protected:
  void SetUp() override {
    SKIP_UNLESS(can_model("gfx1200") && find_program("clang++-19"), "Clang 19 and LLVM");
  }

  Ran inspect(const std::string& architecture, const Strings& more = {}) {
    return lastbit_json(
        joined({"inspect", file("k.hip", kernels), "--target", "amdgpu:" + architecture}, more),
        {"ROCM_PATH=/nowhere"});
  }

  std::string code_object(const std::string& architecture) {
    const Finished built =
        run({.words = {"clang++-19", "-x", "hip", "-O2", "--cuda-device-only", "-nogpulib", "-nogpuinc",
                       "--offload-arch=" + architecture, "-S", "-Xclang", "-emit-obj", file("k.hip", kernels),
                       "-o", path(architecture + ".co")}});
    EXPECT_TRUE(built.succeeded()) << built.errors;
    return path(architecture + ".co");
  }

  std::string bundle(const std::string& name, const Strings& more = {}) {
    const std::string amd = "hipv4-amdgcn-amd-amdhsa--";
    const Path bundler =
        std::filesystem::canonical(*find_program("clang++-19")).parent_path() / "clang-offload-bundler";
    const Finished built =
        run({.words = joined({bundler, "-type=o", "-bundle-align=4096", "-input=/dev/null",
                              "-input=" + code_object("gfx803"), "-input=" + code_object("gfx90a"),
                              "-targets=host-x86_64-unknown-linux-gnu," + amd + "gfx803," + amd + "gfx90a",
                              "-output=" + path(name)},
                             more)});
    EXPECT_TRUE(built.succeeded()) << built.errors;
    return path(name);
  }
};

TEST_F(AmdInspect, FindsFloatAtomicsHoweverTheyAreWrittenAndNothingElse) {
  for (const char* architecture : {"gfx803", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1200"}) {
    const Ran ran = inspect(architecture);
    EXPECT_THAT(with_cause(ran, "atomic-order"), ElementsAre("by_hand", "native"))
        << architecture << ran.errors;
    for (const char* kind : {"nan-handling", "approximate-division", "approximate-function"})
      EXPECT_THAT(with_cause(ran, kind), ElementsAre()) << architecture << " " << kind;
    EXPECT_THAT(with_cause(ran, "contraction"), Not(::testing::Contains("exact"))) << architecture;
  }
  EXPECT_THAT(with_cause(inspect("gfx90a", {"--flags=-O0"}), "atomic-order"), ::testing::Contains("native"));
  EXPECT_THAT(with_cause(inspect("gfx90a", {"--flags=-ffast-math"}), "approximate-division"),
              ElementsAre("exact"));
}

TEST_F(AmdInspect, ShowsTheModesAndAMinThatASignallingNanCanReach) {
  const Ran ran = inspect("gfx803", {"--flags=-fno-honor-nans"});
  EXPECT_THAT(with_cause(ran, "nan-handling"), ElementsAre("least"));
  EXPECT_EQ(ran.report.results.at(0).behaviour,
            "IEEE=1; f32 subnormals flushed; f16 and f64 subnormals kept; 64 lanes");
  const Ran cleared = inspect("gfx1100", {"--flags=-fno-honor-nans -mno-amdgpu-ieee"});
  EXPECT_THAT(with_cause(cleared, "nan-handling"), ElementsAre());
  EXPECT_EQ(cleared.report.results.at(0).behaviour,
            "IEEE=0; f32 subnormals kept; f16 and f64 subnormals kept; 32 lanes");
  EXPECT_THAT(with_cause(inspect("gfx1200", {"--flags=-fno-honor-nans"}), "nan-handling"), ElementsAre());
  EXPECT_THAT(with_cause(inspect("gfx90a", {"--other-flags=-fno-honor-nans"}), "nan-handling"),
              ::testing::Contains("least"));
}

TEST_F(AmdInspect, ReadsAWholeHipProgramAndComparesTwoBuildsByLine) {
  SKIP_UNLESS(hip_include_folder() && std::filesystem::exists(helper_path("lastbit-llvm")),
              "HIP's headers and lastbit-llvm");
  const std::string program = file(
      "p.cpp",
      "#include <hip/hip_runtime.h>\n#include <hip/hip_fp16.h>\n__global__ void k(float* x, float* y) {\n"
      "  x[threadIdx.x] = x[threadIdx.x] * y[threadIdx.x] + 3;\n}\nint main() { k<<<1, 1>>>(nullptr, "
      "nullptr); }\n");
  const Ran ran = lastbit_json({"inspect", program, "--other-flags=-ffp-contract=off"});
  ASSERT_THAT(kinds_of(ran.result()), ElementsAre("contraction")) << ran.errors;
  EXPECT_EQ(ran.result().causes[0].location, program + ":4");
  EXPECT_EQ(ran.result().causes[0].detail, "the product arg0[0] * arg8[0] is no longer fused");
  EXPECT_EQ(lastbit_json({"inspect", program, "--other-flags=-O3"}).result().verdict, Verdict::pass);
}

TEST_F(AmdInspect, ReadsBundlesPlainCompressedAndInsideLibraries) {
  const std::string plain = bundle("k.hipfb");
  const std::string section = ".section .hip_fatbin,\"a\"\n.incbin \"" + plain +
                              "\"\n.p2align 12\n.incbin \"" + bundle("z.hipfb", {"-compress"}) + "\"\n";
  ASSERT_TRUE(run({.words = {"c++", "-c", file("host.s", section), "-o", path("host.o")}}).succeeded());
  ASSERT_TRUE(run({.words = {"c++", "-shared", path("host.o"), "-o", path("lib.so")}}).succeeded());
  ASSERT_TRUE(run({.words = {"ar", "rc", path("lib.a"), path("host.o")}}).succeeded());
  for (const char* name : {"k.hipfb", "z.hipfb", "host.o", "lib.so", "lib.a"}) {
    EXPECT_THAT(with_cause(lastbit_json({"inspect", path(name)}), "atomic-order"),
                ElementsAre("by_hand [gfx803]", "by_hand [gfx90a]", "native [gfx803]", "native [gfx90a]"))
        << name;
  }
  EXPECT_THAT(with_cause(lastbit_json({"inspect", plain, "--target", "amdgpu:gfx803", "--kernel", "nat*"}),
                         "atomic-order"),
              ElementsAre("native"));
  EXPECT_THAT(lastbit({"inspect", plain, "--target", "amdgpu:gfx1100"}).errors,
              HasSubstr("no code for gfx1100, only for gfx803, gfx90a"));
}

TEST_F(AmdInspect, ADamagedFileIsRefusedOrReadAndNeverCrashes) {
  std::mt19937 random(3);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  for (const std::string& whole :
       {read_file(code_object("gfx1100")), read_file(bundle("z.hipfb", {"-compress"}))}) {
    const Ran cut = lastbit({"inspect", file("cut", whole.substr(0, whole.size() / 2))});
    EXPECT_EQ(cut.status, 2);
    EXPECT_THAT(cut.errors, HasSubstr("truncated"));
    for (int round = 0; round < 20; ++round) {
      std::string bytes = whole;
      for (int i = 0; i < 30; ++i) bytes[8 + (random() % (bytes.size() - 8))] = static_cast<char>(random());
      const Ran ran = lastbit({"inspect", file("damaged", bytes)});
      EXPECT_THAT(ran.status, ::testing::AnyOf(0, 2, 3)) << ran.errors;
      EXPECT_THAT(ran.errors, Not(HasSubstr("internal")));
    }
  }
}

}  // namespace
}  // namespace lastbit::test
