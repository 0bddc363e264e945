// `inspect A B` passes the same computation, and nothing else.
#include <fmt/core.h>

#include "tests/harness.h"
#include "tests/listings/tools.h"

namespace lastbit::test {
namespace {

// Two bodies of one function, and the kinds of cause that tell them apart.
struct Versions {
  std::string before;
  std::string after;
  Strings causes{"unknown"};
};

class TwoBuilds : public WithFiles {
 protected:
  void SetUp() override { SKIP_UNLESS(has_llvm_tool(), "LLVM"); }

  std::string build(const std::string& command, const std::string& name, const std::string& text) {
    run_compiler(joined(split_words(command), {"-w", file(name + ".cpp", text), "-o", path(name)}));
    return path(name);
  }

  Ran compare(const std::string& command, const std::string& before, const std::string& after,
              const Strings& more = {}) {
    return lastbit_json(
        joined({"inspect", build(command, "before", before), build(command, "after", after)}, more));
  }

  // `heading` has {} for the function's name. No causes means that the two are the same.
  void expect_verdicts(const std::string& command, const std::string& heading,
                       const std::vector<Versions>& all, const std::string& first = "") {
    std::string before = first;
    std::string after = first;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const std::string own = fmt::format(fmt::runtime(heading), fmt::format("f{:02}", i));
      before += own + " { " + all[i].before + " }\n";
      after += own + " { " + all[i].after + " }\n";
    }
    const Ran ran = compare(command, before, after, {"--kernel", "f[0-9][0-9]"});
    ASSERT_EQ(ran.report.results.size(), all.size()) << ran.errors;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Result& result = ran.report.results[i];
      EXPECT_EQ(result.verdict, all[i].causes.empty() ? Verdict::pass : Verdict::fail) << command << "\n"
                                                                                       << all[i].after << "\n"
                                                                                       << result.summary;
      EXPECT_EQ(kinds_of(result), all[i].causes) << command << "\n" << all[i].after;
    }
  }

  static Verdict verdict_on(const Ran& ran, const std::string& kernel) {
    const auto found = std::ranges::find(ran.report.results, kernel, &Result::kernel);
    return found == ran.report.results.end() ? Verdict::unavailable : found->verdict;
  }
};

const std::string host_function = R"(extern "C" float {}(float a, float b, float c, float* p, int n))";

TEST_F(TwoBuilds, EachChangeToAFunctionFailsWithNoCauseThatWasNotShown) {
  for (const char* command : {"g++ -O2 -g -mfma -c", "g++ -O2 -mfma -shared -fPIC -s", "g++ -O0 -g -c"}) {
    expect_verdicts(
        command, host_function,
        {{"return a + b;", "return a - b;"},
         {"return a - b;", "return b - a;"},
         {"return a * b + c;", "return a * b - c;"},
         {"return a * b + c;", "return a * b;"},
         {"return a / b;", "return a * b;"},
         {"return a * 0.1f;", "return a * 0.2f;"},
         {"return a * b;", "return __builtin_fabsf(a * b);"},
         {"return a < b ? a * c : b * c + 1;", "return a <= b ? a * c : b * c + 1;"},
         {"float s = 0; for (int i = 0; i < n; i++) s += p[i]; return s;",
          "float s = 0; for (int i = n - 1; i >= 0; i--) s += p[i]; return s;"},
         {"p[0] = p[2]; p[1] = p[3]; return a;", "p[0] = p[2]; p[1] = 0; return a;"},
         {"return a;", "return b;"},
         {"return (a + b) - c;", "return a - (b + c);"},
         {"return __builtin_sinf(a);", "return __builtin_sinf(b);"},
         {"float x = a * c; return x - b;", "float renamed = a * c;\n\n return renamed - b;", {}}});
  }
}

TEST_F(TwoBuilds, ACauseIsNamedWhereTheSameFormulaIsRoundedOtherwise) {
  const std::string split = "float head = a * b, tail = __builtin_fmaf(a, b, -head); ";
  expect_verdicts("g++ -O2 -g -mfma -ffp-contract=off -c", host_function,
                  {{split + "return (head + tail) - c;",
                    split + "return __builtin_fmaf(a, b, tail) - c;",
                    {"contraction"}},
                   {"return (a + b) + c;", "return a + (b + c);", {"reassociation"}},
                   {"return a / 3;", "return a * (1.0f / 3);", {"approximate-division"}},
                   {"return a / b;", "return a * (1 / b);", {"approximate-division"}},
                   {"return a * b + c;", "return (double)a * b + c;", {"excess-precision"}},
                   {"return a * b + c;", "return __builtin_fmaf(a, c, b);"}});
}

TEST_F(TwoBuilds, RegistersSpillsAndEncodingsDoNotCount) {
  const std::string source = file("f.cpp", R"(struct V { float x, y, z; };
float gain = 2;
V difference(V a, V b) { return {a.y - b.z, a.z - b.x, a.x / b.y}; }
double wave(double a, double b) { return __builtin_sin(a) / b - __builtin_exp(b); }
void scale(float* y, const float* x, int n) { for (int i = 0; i < n; ++i) y[i] = y[i] / gain - x[i]; })");
  for (const char* flags : {"-ffixed-xmm2 -ffixed-xmm3 -ffixed-rax", "-fno-omit-frame-pointer",
                            "-fcf-protection", "-fPIC", "-mno-avx", "-fschedule-insns"}) {
    const Ran ran = lastbit_json(
        {"inspect", source, "--flags=-ffp-contract=off -fno-tree-vectorize", "--other-flags", flags});
    ASSERT_EQ(ran.report.results.size(), 3U) << ran.errors;
    for (const Result& result : ran.report.results)
      EXPECT_EQ(result.verdict, Verdict::pass) << flags << " " << result.kernel;
  }
}

TEST_F(TwoBuilds, StartUpCodeThatFlushesIsADifferenceAndIostreamIsNone) {
  const std::string program = "int main() { volatile float x = 1e-38f; return x * 0.01f == 0; }";
  for (const std::string command : {"g++ -O2 -g", "g++ -O2 -s", "g++ -O2 -no-pie"}) {
    const std::string plain = build(command, "plain", program);
    const Ran ran = lastbit_json({"inspect", plain, build(command + " -ffast-math", "fast", program)});
    EXPECT_EQ(ran.status, 1) << command;
    EXPECT_THAT(kinds_of(ran.report.results.back()), ElementsAre("flush-to-zero")) << command;
  }
  EXPECT_EQ(compare("g++ -O2", program, "#include <iostream>\n" + program).status, 0);
  ASSERT_EQ(lastbit({"inspect", path("plain"), "--kernel", "main", "--json", path("held.json")}).status, 0);
  std::filesystem::rename(path("fast"), path("plain"));
  EXPECT_EQ(lastbit({"inspect", path("plain"), "--kernel", "main", "--baseline", path("held.json")}).status,
            1);
}

TEST_F(TwoBuilds, WhatAFunctionCallsAndReadsIsPartOfIt) {
  const std::string program = R"(static const float table[4] = {1, 2, 3, LAST};
float VARIABLE = START, other = 2;
__attribute__((noinline)) static float helper(float x, int n) { return n == 0 ? x * FACTOR : helper(x, n - 1) - x; }
void risky(float);
extern "C" float f(float x, int i) {
  try { risky(x); } catch (...) { return CAUGHT; }
  return helper(x, i) * table[i] / READ;
})";
  const auto with = [&](const std::string& changes) {
    return "#define LAST 4\n#define VARIABLE gain\n#define START 2\n#define FACTOR 3\n#define CAUGHT "
           "5\n#define READ VARIABLE\n" +
           changes + "\n" + program;
  };
  for (const char* command : {"g++ -O2 -g -c", "g++ -O2 -g -shared -fPIC"}) {
    for (const std::string change : {"LAST 5", "START 3", "FACTOR 7", "CAUGHT 6", "READ other"})
      EXPECT_EQ(compare(command, with(""), with("#define " + change), {"--kernel", "f"}).status, 1)
          << command << change;
    EXPECT_EQ(
        compare(command, with(""),
                with("#define VARIABLE renamed\nint more; float added(float x) { return x * 9.5f + more; }"))
            .status,
        0)
        << command;
  }
}

TEST_F(TwoBuilds, ATableIsFoundFromAnAddressOutsideItAndAnAssertMayMove) {
  const std::string command = "g++ -O2 -g -fno-pie -fno-toplevel-reorder -c";
  const auto reading = [](const std::string& last) {
    return "static const float front[4] = {9, 8, 7, 6}, table[4] = {1, 2, 3, " + last +
           "};\n"
           "float f(long i) { return table[i - 1]; }\nfloat g(long i) { return front[i]; }";
  };
  EXPECT_NE(compare(command, reading("4"), reading("5")).status, 0);
  const std::string checked = "#include <assert.h>\nfloat f(float x) { assert(x > 0); return x * 3; }";
  EXPECT_EQ(compare(command, checked, "\n\n" + checked).status, 0);
}

TEST_F(TwoBuilds, ACallerWhoseOwnCodeIsTheSameSaysSo) {
  const std::string caller = "extern \"C\" float outer(float x) { return inner(x) - x; }";
  const std::string callee = "extern \"C\" __attribute__((noipa)) float inner(float x) { return x * ";
  const Ran ran = compare("g++ -O2 -g -c", callee + "3; }\n" + caller, callee + "5; }\n" + caller);
  ASSERT_EQ(ran.report.results.size(), 2U);
  EXPECT_EQ(ran.report.results[0].as<ListingDetails>().changed, Changed::arithmetic);
  EXPECT_EQ(ran.report.results[0].location, path("after.cpp:1"));
  EXPECT_EQ(ran.report.results[1].as<ListingDetails>().changed, Changed::callee);
  EXPECT_EQ(ran.report.results[1].verdict, Verdict::fail);
}

TEST_F(TwoBuilds, WhatCannotBeShownEitherWayIsInconclusive) {
  const std::string command = "g++ -O2 -g -c";
  const std::string exotic = R"(float f(float x) { asm volatile("rdpkru" ::: "eax", "edx"); return x * 3; })";
  const Ran unknown = compare(command, exotic, exotic);
  EXPECT_EQ(unknown.status, 3);
  EXPECT_THAT(unknown.result().summary, HasSubstr("rdpkru"));
  const std::string threaded =
      "float f(float x, int i) { static void* to[] = {&&a, &&b}; goto *to[i]; a: return x * 3; b: return x + "
      "1; }";
  EXPECT_EQ(compare(command, threaded, threaded).status, 3);
  EXPECT_EQ(compare(command, "void f(float* p, float* q) { *p = 1; *q = 2; }",
                    "void f(float* p, float* q) { *q = 2; *p = 1; }")
                .status,
            3);
  EXPECT_EQ(
      compare(command, "void f(float* p) { p[0] = 1; p[5] = 2; }", "void f(float* p) { p[5] = 2; p[0] = 1; }")
          .status,
      0);
  const std::string kept = "float kept(float x) { return x * x; }\n";
  EXPECT_EQ(compare(command, kept + "float f(float x) { return x * 3; }",
                    kept + "double f(double x) { return x * 3; }")
                .status,
            3);
  EXPECT_EQ(
      compare(command, "float f(float x) { return x * 3; }", "float g(float x) { return x * 3; }").status, 0);
  EXPECT_EQ(compare(command, "float f(float x) { return x * 3; }", "int unused;").status, 3);
  EXPECT_EQ(compare(command, kept, kept, {"--kernel", "absent"}).status, 2);
}

TEST_F(TwoBuilds, OptionsThatWouldHaveNoEffectAreRefused) {
  const std::string object = build("g++ -O2 -c", "f.o", "float f(float x) { return x * 3; }");
  for (const char* option : {"--other-flags=-ffast-math", "--flags=-O0", "-DX", "--compiler=g++"})
    EXPECT_EQ(lastbit({"inspect", object, option}).status, 2) << option;
}

TEST_F(TwoBuilds, EachChangeToAKernelFailsInSassAndInPtx) {
  SKIP_UNLESS(has_sass_tools(), "nvcc and nvdisasm");
  const std::string split = "float head = __fmul_rn(p[0], p[1]), tail = __fmaf_rn(p[0], p[1], -head); ";
  const auto product = [](const std::string& type) {
    return "unsigned* u = (unsigned*)d; asm volatile(\"mma.sync.aligned.m16n8k8.row.col.f32." + type + "." +
           type +
           R"(.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};" : "+f"(p[0]), "+f"(p[1]), "+f"(p[2]), "+f"(p[3]) : "r"(u[0]), "r"(u[1]), "r"(u[2]));)";
  };
  const std::string tile = "__shared__ float s[64]; s[threadIdx.x] = p[0]; ";
  for (const std::string kind : {"-arch=sm_80 -cubin", "-arch=sm_100 -cubin", "-arch=sm_90 -ptx"}) {
    expect_verdicts(
        find_toolkit_program("nvcc")->string() + " -x cu -lineinfo " + kind,
        R"(extern "C" __global__ void {}(float* p, double2* d, int n))",
        {{"d[0] = d[1];", "d[0].x = d[1].x; d[0].y = 0;"},
         {split + "p[0] = __fadd_rn(head, tail) - p[2];",
          split + "p[0] = __fmaf_rn(p[0], p[1], tail) - p[2];",
          {"contraction"}},
         {"d->x *= 0.1234;", "d->x *= 0.1235;"},
         {"p[0] *= first[1];", "p[0] *= second[1];"},
         {"p[0] = __int_as_float(n ? 0x7fc00001 : 0);", "p[0] = __int_as_float(n ? 0x7fc00002 : 0);"},
         {product("f16"), product("bf16")},
         {tile + "__syncthreads(); p[1] = s[n];", tile + "p[1] = s[n];"},
         {"p[0] = __fadd_rn(p[1], p[2]);", "p[0] = __fadd_rz(p[1], p[2]);", {"rounding-mode"}},
         {"p[0] = p[1] * p[2];", "p[0] = __sinf(p[1]);"},
         {"float x = p[1], y = p[2]; p[0] = x * y;", "float x = p[1], y = p[2]; p[0] = y * x;", {}},
         {"p[n] = p[1] / p[2];", "const float top = p[1];\n p[n] = top / p[2];", {}}},
        "__constant__ float first[2], second[2];\n");
  }
}

TEST_F(TwoBuilds, AnotherConstantBeforeAnIndexedOneChangesNothing) {
  SKIP_UNLESS(has_sass_tools(), "nvcc and nvdisasm");
  const std::string command = find_toolkit_program("nvcc")->string() + " -x cu -arch=sm_80 -cubin";
  const std::string more =
      "__constant__ float more[2] = {5, 6};\n__global__ void g(float* p) { *p = more[1]; }\n";
  const std::string kernel =
      "__constant__ float table[2] = {1, LAST};\n__global__ void f(float* p, int n) { *p *= table[n]; }";
  EXPECT_EQ(compare(command, "#define LAST 2\n" + kernel, "#define LAST 2\n" + more + kernel).status, 0);
  EXPECT_EQ(compare(command, "#define LAST 2\n" + kernel, "#define LAST 3\n" + more + kernel).status, 1);
}

TEST_F(TwoBuilds, TheHostCodeOfAProgramWithKernelsCountsToo) {
  SKIP_UNLESS(has_sass_tools(), "nvcc and nvdisasm");
  const std::string command = find_toolkit_program("nvcc")->string() + " -x cu -arch=sm_90 -O2 -lineinfo";
  const auto launching = [](const std::string& factor) {
    return "__global__ void k(float* p, float a) { *p *= a; }\nint main() { float* p; cudaMalloc(&p, 4); "
           "k<<<1, 1>>>(p, " +
           factor + "); }\n";
  };
  const Ran ran = compare(command, launching("2.5f"), launching("3.5f"));
  EXPECT_EQ(verdict_on(ran, "k(float*, float)"), Verdict::pass);
  EXPECT_EQ(verdict_on(ran, "main"), Verdict::fail) << ran.output;
  const Ran added =
      lastbit({"inspect", path("before"),
               build(command, "more", "__global__ void more(float* p) { *p += 1; }\n" + launching("2.5f"))});
  EXPECT_EQ(added.status, 0) << added.output;
}

TEST_F(TwoBuilds, AmdCodeShowsASecondFmaAndItsAssemblyIsRefused) {
  SKIP_UNLESS(can_model("gfx90a") && find_program("clang++-19"), "Clang 19 and LLVM");
  const std::string text =
      R"(extern "C" __attribute__((global)) void take_log(float* p) { p[0] = __builtin_logf(p[0]); })";
  const Ran ran = lastbit_json({"inspect", file("log.hip", text), "--target", "amdgpu:gfx90a",
                                "--flags=-ffp-contract=fast", "--other-flags=-ffp-contract=off"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(kinds_of(ran.result()), ElementsAre("contraction"));
  const std::string assembly = build(
      "clang++-19 -x hip --cuda-device-only -nogpulib -nogpuinc --offload-arch=gfx90a -O2 -S", "log.s", text);
  EXPECT_EQ(lastbit({"inspect", assembly, assembly}).status, 2);
}

TEST_F(TwoBuilds, LlvmIrIsComparedWithItsFlagsAndPredicates) {
  const auto module = [&](const std::string& name, const std::string& value, const std::string& test,
                          const std::string& sum) {
    return file(name + ".ll", fmt::format(R"(define float @f(float %a, float %b) {{
entry:
  br label %loop
loop:
  %{0} = phi float [ %a, %entry ], [ %next, %loop ]
  %next = {2} float %{0}, 1.5
  %again = fcmp {1} float %next, %b
  br i1 %again, label %loop, label %done
done:
  ret float %next
}})",
                                          value, test, sum));
  };
  const std::string plain = module("plain", "x", "olt", "fadd");
  EXPECT_EQ(lastbit({"inspect", plain, module("renamed", "y", "olt", "fadd")}).status, 0);
  EXPECT_EQ(lastbit({"inspect", plain, module("unordered", "x", "ult", "fadd")}).status, 1);
  EXPECT_EQ(lastbit({"inspect", plain, module("fast", "x", "olt", "fadd fast")}).status, 1);
}

TEST_F(TwoBuilds, AConstantBehindATableOfOffsetsCountsAndItsNeighboursDoNot) {
  SKIP_UNLESS(find_program("clang++-19"), "Clang 19");
  const auto source = [](const std::string& first, const std::string& last) {
    return first + "static const float a[] = {1, 2}, b[] = {3, " + last +
           "}; const float* const t[] = {a, b};\n"
           "float f(int i, int j, float x) { return x * t[i][j]; }";
  };
  for (const char* command : {"clang++-19 -O2 -g -fPIC -c", "clang++-19 -O2 -g -fPIC -fdata-sections -c",
                              "clang++-19 -O2 -g -fPIC -shared"}) {
    EXPECT_EQ(compare(command, source("", "4"), source("", "5")).status, 1) << command;
    EXPECT_EQ(compare(command, source("", "4"), source("extern const float z[] = {7, 8, 9};", "4")).status, 0)
        << command;
  }
}

TEST_F(TwoBuilds, AnAmdKernelsConstantsThatTheHostFillsAreToldApart) {
  SKIP_UNLESS(can_model("gfx90a"), "Clang and LLVM");
  const auto status = [&](const std::string& names, const std::string& sum) {
    const auto source = [](const std::string& constants, const std::string& value) {
      return "__attribute__((constant)) float " + constants +
             ";\n"
             "extern \"C\" __attribute__((global)) void k(float* o) { *o = " +
             value + "; }";
    };
    return lastbit({"inspect", file("a.hip", source("lo, hi", "*o * lo + hi")),
                    file("b.hip", source(names, sum)), "--target", "amdgpu:gfx90a"})
        .status;
  };
  EXPECT_EQ(status("lo, hi", "*o * hi + lo"), 1);
  EXPECT_EQ(status("low, high", "*o * low + high"), 0);
}

TEST_F(TwoBuilds, ARegroupingDoesNotStandForAnotherChangeBesideIt) {
  const auto kinds = [&](const std::string& sum) {
    const std::string heading = "float f(float a, float b, float c) { return ";
    return kinds_of(compare("c++ -O2 -g -c", heading + "(a + c) + b; }", heading + sum + "; }").result());
  };
  EXPECT_THAT(kinds("a + (c + b)"), ElementsAre("reassociation"));
  EXPECT_THAT(kinds("a + (c + b) + 100"), ElementsAre("unknown", "reassociation"));
}

}  // namespace
}  // namespace lastbit::test
