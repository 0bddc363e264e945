// `check --as quantize`, on a quantizer that is written as public ones are, with one fault at a time.
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using Quantizers = OnEachTarget;

constexpr const char* mxfp4_by_hand = R"(
#include <math.h>
#include <lastbit/lastbit.h>
void f(const lastbit::bf16* block, unsigned char* scale, unsigned char* codes) {
  float x[32], most = 0;
  bool is_special = false;
  for (int i = 0; i < 32; ++i) {
    x[i] = lastbit::cast<float>(block[i]);
    most = fabsf(x[i]) > most ? fabsf(x[i]) : most;
    is_special |= x[i] - x[i] != 0;
  }
  int exponent = most == 0 ? -127 : most > 3.4028e38f ? 125 : ilogbf(most) - 2;
  if (exponent < -127) exponent = -127;
  *scale = is_special ? 255 : exponent + 127;
  const float edges[] = {0.25f, 0.75f, 1.25f, 1.75f, 2.5f, 3.5f, 5};
  const float step = ldexpf(1, exponent);
  for (int i = 0; i < 32; ++i) {
    const float y = fabsf(x[i]) / step;
    int code = 0;
    for (int k = 0; k < 7; ++k) code += y > edges[k] || (y == edges[k] && k % 2 == 1);
    codes[i] = code | (x[i] < 0 ? 8 : 0);
  }
})";

TEST_P(Quantizers, EachPublicFaultIsCaughtAndNamed) {
  const Strings sampled{"--inputs", GetParam() == "cpu" ? "random" : "all"};
  EXPECT_EQ(check(mxfp4_by_hand, "quantize.bf16.mxfp4", sampled).result().verdict, Verdict::pass);
  for (const auto& [right, wrong, named] : std::vector<std::array<const char*, 3>>{
           {" && k % 2 == 1", "", "ties are rounded away"},
           {"ilogbf(most) - 2", "ilogbf(most)", "omits emax"},
           {"is_special ? 255", "is_special || most == 0 ? 255", "a block of zeros"},
           {"if (exponent < -127) exponent = -127;", "", "a tiny block"},
           {"ldexpf(1, exponent)", "exponent == -127 ? 0 : ldexpf(1, exponent)", "flushed"},
           {"is_special ? 255", "false ? 255", "is dropped"},
           {"most = fabsf(x[i]) > most", "most = i != 19 && fabsf(x[i]) > most", "some positions"}}) {
    const Result result =
        check(replaced(mxfp4_by_hand, right, wrong), "quantize.bf16.mxfp4", sampled).result();
    EXPECT_EQ(result.verdict, Verdict::fail) << named;
    ASSERT_FALSE(result.causes.empty()) << named << result.summary;
    EXPECT_THAT(result.causes[0].detail, HasSubstr(named));
    EXPECT_EQ(result.causes.size(), 1) << named << result.causes.back().detail;
  }
}

TEST_P(Quantizers, ARoundedLogarithmIsCaught) {
  const std::string from_f32 = replaced(mxfp4_by_hand, "const lastbit::bf16*", "const float*");
  const Result result = check(replaced(from_f32, "ilogbf(most)", "int(floorf(log2f(most)))"),
                              "quantize.f32.mxfp4", {"--inputs", "edges"})
                            .result();
  ASSERT_THAT(causes_of(result), ElementsAre(StartsWith("approximate-function")));
}

TEST_P(Quantizers, AReciprocalIsCaught) {
  const std::string source = R"(
#include <lastbit/lastbit.h>
using namespace lastbit;
void f(const bf16* block, float* scale, unsigned char* codes) {
  quantize_fp8_128(block, scale, codes);
  for (int i = 0; i < 128; ++i)
    codes[i] = cast<e4m3fn, rounding::nearest_even, overflow::saturate>(cast<float>(block[i]) * (1 / *scale)).bits;
})";
  EXPECT_THAT(causes_of(check(source, "quantize.bf16.fp8_128", {"--inputs", "random"}).result()),
              ElementsAre(StartsWith("approximate-division")));
}

TEST_P(Quantizers, ANearMissGetsNoCauseThatItOnlyResembles) {
  const auto altered = [&](const std::string& block, const std::string& change, const char* inputs) {
    const std::string source = fmt::format(
        "#include <lastbit/lastbit.h>\nvoid f(const lastbit::bf16* x, unsigned char* s, unsigned char* c) "
        "{{ lastbit::quantize_mx<lastbit::{}>(x, s, c); {} }}",
        block, change);
    return causes_of(check(source, "quantize.bf16." + block, {"--inputs", inputs}).result());
  };
  EXPECT_THAT(altered("mxfp4", "for (int i = 0; i < 31; ++i) c[i] = c[i + 1];", "random"),
              ElementsAre(StartsWith("unknown")));
  EXPECT_THAT(altered("mxfp8", "for (int i = 0; i < 32; ++i) if ((c[i] & 0x78) == 0) c[i] = 0;", "random"),
              ElementsAre(StartsWith("flush-to-zero")));
  EXPECT_THAT(altered("mxfp8", "if (*s == 130 && c[7] == 0x31) c[7] = 0x32;", "all"),
              ElementsAre(StartsWith("unknown")));
}

TEST_P(Quantizers, TheRuleThatIsFollowedIsNamed) {
  for (const char* rule : {"ceil", "rceil", "even"}) {
    const std::string source = fmt::format(
        "#include <lastbit/lastbit.h>\nvoid f(const lastbit::f16* x, unsigned char* scale, unsigned char* "
        "codes) "
        "{{ lastbit::quantize_mx<lastbit::mxfp8, lastbit::scale_rule::{}>(x, scale, codes); }}",
        rule);
    const Result result = check(source, "quantize.f16.mxfp8", {"--inputs", "random"}).result();
    EXPECT_EQ(result.verdict, Verdict::fail);
    EXPECT_EQ(result.behaviour, std::string("quantize.f16.mxfp8.") + rule);
  }
}

TEST_P(Quantizers, TheHeadersAreRight) {
  const Ran ran =
      on_target({"sweep", is_thorough() ? "quantize.*" : "quantize.bf16.*", "--inputs", "random"});
  ASSERT_GE(ran.report.results.size(), 7) << ran.errors;
  for (const Result& result : ran.report.results) EXPECT_EQ(result.verdict, Verdict::pass) << result.id;
}

LASTBIT_ON_EACH_TARGET(Quantizers);

}  // namespace
}  // namespace lastbit::test
