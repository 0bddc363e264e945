// `check --as sum`, `dot` and `matmul`. The subjects share no code with the models that must find them.
#include <random>

#include "include/lastbit/matrix_unit.h"
#include "probes/engine/probe.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Sums : public OnEachTarget {
 protected:
  Result found(const std::string& source, const std::string& id, unsigned length, const Strings& more = {}) {
    Strings options{"--length", std::to_string(length)};
    append(options, more);
    const Ran ran = check(source, id, options);
    EXPECT_EQ(ran.report.results.size(), 1) << ran.errors;
    return ran.report.results.at(0);
  }
};

SumDetails sum_of(const Result& result) { return std::get<SumDetails>(result.details); }
Accumulator accumulator_of(const Result& result) {
  return sum_of(result).accumulator.value_or(Accumulator{});
}

std::string sum_with(const std::string& body) { return "float f(const float* x, int n) {" + body + "}"; }
constexpr const char* in_turn = "float s = 0; for (int i = 0; i < n; ++i) s += x[i]; return s;";
constexpr const char* in_lanes = R"(
  float s[32] = {};
  for (int i = 0; i < n; ++i) s[i % 32] += x[i];
  for (int half = 16; half > 0; half /= 2) for (int i = 0; i < half; ++i) s[i] += s[i + half];
  return s[0];)";

TEST_P(Sums, AUsualOrderIsSaidInWordsAndDrawn) {
  const Result result = found(sum_with(in_lanes), "sum.f32", 256, {"--html", path("sum.html")});
  EXPECT_EQ(result.verdict, Verdict::pass);
  EXPECT_THAT(result.behaviour, HasSubstr("32 strided lanes, then a tree"));
  EXPECT_EQ(accumulator_of(result).format, "f32");
  EXPECT_THAT(read_file(path("sum.html")), HasSubstr("The order of each sum"));
}

TEST_P(Sums, SeededTreesAreFound) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    const unsigned length = 5 + (random() % 60);
    const bool is_wide = seed % 3 == 2;
    Strings code;
    Strings order;
    for (unsigned i = 0; i < length; ++i) {
      code.push_back(fmt::format("{}(x[{}])", is_wide ? "double" : "", i));
      order.push_back(std::to_string(i));
    }
    for (unsigned left = length; left > 1; --left) {
      const unsigned second = 1 + (random() % (left - 1));
      const unsigned first = random() % second;
      for (Strings* parts : {&code, &order}) {
        parts->at(first) = fmt::format("({}+{})", parts->at(first), parts->at(second));
        parts->erase(parts->begin() + second);
      }
    }
    const Result result = found(sum_with("return float" + code[0] + ";"), "sum.f32", length);
    EXPECT_EQ(sum_of(result).order, order[0]) << result.summary;
    EXPECT_EQ(accumulator_of(result).format, is_wide ? "f64" : "f32") << seed;
    EXPECT_EQ(result.verdict, Verdict::pass) << seed;
  }
}

constexpr const char* odd_unit = R"(
#include <math.h>
inline int exponent_of(double x, int least) { return x == 0 ? -999 : ilogb(x) < least ? least : ilogb(x); }
inline double cut(double x, int place, bool down) { return ldexp(down ? floor(ldexp(x, -place)) : trunc(ldexp(x, -place)), place); }
float f(const lastbit::f16* a, const lastbit::f16* b, int n) {
  float total = 0, sum = 0;
  for (int i = 0; i < n; i += PRODUCTS) {
    int top = sum - sum == 0 ? exponent_of(sum, -126) : 0;
    double terms[PRODUCTS], plain = sum;
    for (int k = 0; k < PRODUCTS; ++k) {
      const double x = lastbit::cast<float>(a[i + k]), y = lastbit::cast<float>(b[i + k]);
      plain += terms[k] = x * y;
      if (x * y != 0 && plain - plain == 0 && exponent_of(x, -14) + exponent_of(y, -14) > top) top = exponent_of(x, -14) + exponent_of(y, -14);
    }
    double exact = cut(sum, top - BITS, DOWN);
    for (int k = 0; k < PRODUCTS; ++k) exact += cut(terms[k], top - BITS, DOWN);
    sum = plain - plain != 0 ? plain : exact == 0 ? 0 : NEAREST ? exact : cut(exact, ilogb(exact) - 23, DOWN);
    if (EVERY != 0 && (i + PRODUCTS) % (EVERY + !EVERY) == 0) total += sum, sum = 0;
  }
  return EVERY != 0 ? total : sum;
})";

TEST_P(Sums, SeededMatrixUnitsAreFound) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const unsigned products = std::array{3, 5, 6, 7, 12, 20}.at(random() % 6);
    const unsigned bits = 15 + (random() % 13);
    const unsigned every = seed % 4 == 3 ? 2 * products : 0;
    const std::string source = fmt::format(
        "#include <lastbit/lastbit.h>\nconstexpr int PRODUCTS = {}, BITS = {}, EVERY = {}, DOWN = {}, "
        "NEAREST = {};{}",
        products, bits, every, int{seed % 3 == 1}, int{seed % 3 == 2}, odd_unit);
    const Result result = found(source, "dot.f16.f32", 6 * products);
    const Accumulator own = accumulator_of(result);
    SCOPED_TRACE(fmt::format("seed {}: {} {}", seed, result.summary, result.behaviour));
    EXPECT_EQ(own.products, products);
    EXPECT_EQ(own.fraction_bits, bits);
    EXPECT_EQ(own.cut, seed % 3 == 1 ? "rd" : "rz");
    EXPECT_EQ(own.promoted_every.value_or(0), every);
    if (bits > 22) {
      EXPECT_EQ(own.rounding, (std::array{"rz", "rd", "rn"}.at(seed % 3)));
    }
  }
}

TEST_P(Sums, AUnitIsFoundBehindANarrowResult) {
  const std::string source = std::string(
                                 "#include <lastbit/lastbit.h>\nconstexpr int PRODUCTS = 16, BITS = 25, "
                                 "EVERY = 0, DOWN = 0, NEAREST = 0;") +
                             replaced(odd_unit, "float f(", "float wide(") +
                             "lastbit::f16 f(const lastbit::f16* a, const lastbit::f16* b, int n) { return "
                             "lastbit::cast<lastbit::f16>(wide(a, b, n)); }";
  EXPECT_EQ(accumulator_of(found(source, "dot.f16.f16", 64)).fraction_bits, 25);
}

TEST_P(Sums, FusedAndNarrowedProductsAreTold) {
  const auto dot = [&](const std::string& step) {
    return found(
        "#include <math.h>\n#include <lastbit/lastbit.h>\nusing lastbit::cast;\n"
        "float f(const float* a, const float* b, int n) { float s = 0; for (int i = 0; i < n; ++i) s = " +
            step + "; return s; }",
        "dot.f32.f32", 24);
  };
  EXPECT_EQ(accumulator_of(dot("fmaf(a[i], b[i], s)")).fused, true);
  EXPECT_EQ(accumulator_of(dot("s + lastbit::mul(a[i], b[i])")).fused, false);
  const Result narrow =
      dot("fmaf(cast<float>(cast<lastbit::bf16>(a[i])), cast<float>(cast<lastbit::bf16>(b[i])), s)");
  EXPECT_EQ(accumulator_of(narrow).factors, "bf16.rn");
  EXPECT_EQ(narrow.verdict, Verdict::fail);
  EXPECT_THAT(causes_of(narrow), ElementsAre(StartsWith("reduced-precision")));
}

TEST_P(Sums, NoModelIsClaimedWhereThereIsNone) {
  for (const char* body :
       {"float s = 0; for (int sign = 0; sign < 2; ++sign) for (int i = 0; i < n; ++i) "
        "if ((x[i] < 0) == sign) s += x[i]; return s;",
        "float s = 0; for (int i = 0; i < n; ++i) s += x[(__float_as_uint(x[0]) & 1) ? n - 1 - i : i]; "
        "return s;",
        "float s = 0; for (int i = 0; i < n; ++i) s += x[i]; const unsigned u = __float_as_uint(s); "
        "return s - s == 0 && u % 509 == 7 ? __uint_as_float(u ^ 1) : s;"}) {
    const Result result = found(sum_with(body), "sum.f32", 40);
    EXPECT_EQ(sum_of(result).order, "") << body;
    EXPECT_THAT(result.summary, HasSubstr("No model is claimed")) << body;
  }
}

TEST_P(Sums, ADroppedTermFails) {
  EXPECT_EQ(found(sum_with(replaced(in_turn, "i < n", "i < n / 4 * 4")), "sum.f32", 1023).verdict,
            Verdict::fail);
}

TEST_P(Sums, ASplitMatrixProductIsFound) {
  const std::string each =
      "float p[2] = {}; for (int l = 0; l < k; ++l) p[l >= k / 2] += a[i / n * k + l] * b[l * n + i % n]; "
      "c[i] = p[0] + p[1];";
  const std::string parameters = "(const float* a, const float* b, float* c, int m, int n, int k)";
  const std::string source =
      GetParam() == "cpu"
          ? fmt::format("void f{} {{ for (int i = 0; i < m * n; ++i) {{ {} }} }}", parameters, each)
          : fmt::format(
                "__global__ void g{0} {{ const int i = blockIdx.x * n + threadIdx.x; {1} }}\nvoid f{0} {{ "
                "g<<<m, n>>>(a, b, c, m, n, k); }}",
                parameters, each);
  EXPECT_EQ(sum_of(found(source, "matmul.f32.f32", 6)).order, "(((0+1)+2)+((3+4)+5))");
  EXPECT_NE(sum_of(found(replaced(source, "p[0] + p[1]", "0.0f + p[0] + p[1]"), "matmul.f32.f32", 6)).order,
            "");
  const Result transposed = found(replaced(source, "l * n + i % n", "i % n * k + l"), "matmul.f32.f32", 6);
  ASSERT_THAT(causes_of(transposed), ElementsAre(StartsWith("unknown")));
  EXPECT_THAT(transposed.causes[0].detail, HasSubstr("row-major"));
}

TEST_P(Sums, ACompensatedSumIsRecognised) {
  const Result result =
      found(sum_with("float s = 0, c = 0; for (int i = 0; i < n; ++i) { const float y = x[i] - c, "
                     "t = s + y; c = (t - s) - y; s = t; } return s;"),
            "sum.f32", 64);
  EXPECT_EQ(result.behaviour, "compensated") << result.summary;
}

TEST_P(Sums, AVaryingSumIsRecognised) {
  SKIP_UNLESS(GetParam() == "cpu", "a variable that outlives a call");
  const Result result =
      found(sum_with("static thread_local unsigned seed; seed = seed * 1664525 + 1013904223; float s = 0; "
                     "for (int i = 0; i < n; ++i) s += x[(i + (seed >> 9)) % n]; return s;"),
            "sum.f32", 64);
  EXPECT_EQ(result.behaviour, "varying") << result.summary;
}

TEST_P(Sums, TwoOrdersAreCompared) {
  const Strings against{"--against", file("old.h", sum_with(in_turn)) + ":f"};
  const Result result = found(sum_with(in_lanes), "sum.f32", 64, against);
  EXPECT_THAT(causes_of(result), ElementsAre("reassociation"));
  EXPECT_THAT(sum_of(result).against_order, HasSubstr("(((0+1)+2)+3)"));
  EXPECT_EQ(found(sum_with(in_turn), "sum.f32", 64, against).verdict, Verdict::pass);
}

LASTBIT_ON_EACH_TARGET(Sums);

TEST(MatrixUnit, ATermBelowTheKeptBitsIsLost) {
  const std::array a{1.0F, 0x1p-12F, -1.0F};
  const std::array b{1.0F, 0x1p-13F, 1.0F};
  EXPECT_EQ(matrix_unit::dot({16, 25, -14}, a.data(), b.data(), 3), 0x1p-25F);
  EXPECT_EQ(matrix_unit::dot({16, 24, -14}, a.data(), b.data(), 3), 0);
  EXPECT_EQ(matrix_unit::dot({2, 25, -14}, a.data(), b.data(), 3), 0);
}

// In units of 2^-25, the small products are 1.5, 2.75 and 6.5, which are cut to 1, 2 and 6.
TEST(MatrixUnit, ExplainTriesIt) {
  const Ran ran = lastbit_json({"explain", "dot(a,b)", "a=[1,1.5,2.75,6.5,-1]",
                                "b=[1,0x1p-25,0x1p-25,0x1p-25,1]", "--got", "0x1.2p-22"});
  EXPECT_THAT(ran.result().summary, HasSubstr("a matrix unit of 16 products and 25 bits"));
}

TEST(MatrixUnit, TheKernelsCompile) {
  SKIP_UNLESS(has_nvrtc(), "NVRTC");
  const std::unique_ptr<Compiler> compiler = open_compiler(parse_target("cuda:sm_90"));
  EXPECT_THAT(compiler->compile({"#include <subjects/built_in/mma.cu>\n#include <probes/kernels/blocks.cu>\n",
                                 {"-arch=sm_90a"},
                                 probe_include_folders()}),
              HasSubstr("wgmma_e5m2_f32"));
}

TEST(GpuMatrixUnit, EachInstructionHasAModelThatPredictsAMillionProducts) {
  SKIP_UNLESS(has_gpu(), "a GPU");
  const Ran ran = lastbit_json({"sweep", "mma.*", "--target", "cuda"});
  EXPECT_EQ(ran.status, 0) << ran.errors;
  ASSERT_GE(ran.report.results.size(), 5);
  for (const Result& result : ran.report.results)
    EXPECT_GE(sum_of(result).confirmed.value_or(0), 1000000) << result.subject << result.summary;
}

}  // namespace
}  // namespace lastbit::test
