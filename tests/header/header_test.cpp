// include/lastbit/, beyond what the sweeps cover.
#include <algorithm>
#include <cmath>
#include <random>
#include <thread>

#include "include/lastbit/lastbit.h"
#include "semantics/reference.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

TEST(Header, CastsSayWhatTheyDo) {
  EXPECT_EQ(cast<int>(2.5F), 2);
  EXPECT_EQ(cast<int>(-3.5), -4);
  EXPECT_EQ((cast<int, rounding::toward_zero>(-3.5)), -3);
  EXPECT_EQ(cast<unsigned>(-1), 0);
  EXPECT_EQ(cast<int>(1ULL << 40U), INT32_MAX);
  EXPECT_EQ(cast<long>(-7), -7);
  EXPECT_EQ(cast<bf16>(from_bits<double>(0x3ff0100000001000)).bits, 0x3f81);
  EXPECT_EQ(cast<e4m3fn>(1000.0F).bits, 0x7f);
  EXPECT_EQ((cast<e4m3fn, rounding::nearest_even, overflow::saturate>(1000.0F).bits), 0x7e);
}

TEST(Header, TolerancesAreInStepsOrRelativeAndNeverAdmitANanOrAnInfinity) {
  EXPECT_EQ(epsilon<double>(), 0x1p-52);
  EXPECT_EQ(cast<float>(epsilon<e4m3fn>()), 0.125F);
  EXPECT_EQ(distance(-0x1p-149F, 0x1p-148F), 3);
  EXPECT_TRUE(is_equal(0.0, -0.0, steps{0}));
  EXPECT_TRUE(is_equal(1.0F, 0x1.000004p0F, steps{2}));
  EXPECT_FALSE(is_equal(1.0F, 0x1.000004p0F, steps{1}));
  EXPECT_FALSE(is_equal(NAN, NAN, steps{UINT64_MAX}));
  EXPECT_FALSE(is_equal(INFINITY, 0x1.fffffep127F, tolerance{1}));
  EXPECT_TRUE(is_equal(INFINITY, INFINITY, tolerance{0}));
  EXPECT_TRUE(is_equal(99.0, 100.0, tolerance{0.01}));
  EXPECT_FALSE(is_equal(98.0, 100.0, tolerance{0.01}));
  EXPECT_TRUE(is_equal(0.0, 1e-9, tolerance{0.01, 1e-9}));
  EXPECT_EQ(add(1.0F, 0x1p-24F, 0x1p-24F), 1);
}

template <class T>
Real exactly(T x) {
  return decode({&formats::f64, to_bits(cast<double>(x))});
}

template <class T>
void expect_accurate_products(const Format& format, double most_ulps) {
  std::mt19937_64 random(1);
  const auto draw = [&] { return cast<T>(std::uniform_real_distribution(1.0, 2.0)(random)); };
  for (int i = 0; i < 5000; ++i) {
    const T a = draw();
    const T b = draw();
    const T c = draw();
    const T d = i % 2 == 0 ? draw() : lastbit::div(mul(a, b), c);
    Real error(256);
    mpfr_fmms(error.get(), exactly(a).get(), exactly(b).get(), exactly(c).get(), exactly(d).get(), MPFR_RNDN);
    const long exponent = mpfr_zero_p(error.get()) != 0
                              ? format.emin()
                              : std::max<long>(mpfr_get_exp(error.get()) - 1, format.emin());
    mpfr_sub(error.get(), error.get(), exactly(difference_of_products(a, b, c, d)).get(), MPFR_RNDN);
    mpfr_mul_2si(error.get(), error.get(), format.fraction_bits - exponent, MPFR_RNDN);
    ASSERT_LE(std::abs(mpfr_get_d(error.get(), MPFR_RNDN)), most_ulps) << format.name << " " << i;
  }
}

TEST(Header, SumsOfProductsKeepToTheirBoundUnderCancellation) {
  expect_accurate_products<double>(formats::f64, 1.5);
  expect_accurate_products<float>(formats::f32, 1.5);
  expect_accurate_products<f16>(formats::f16, 0.5);
  expect_accurate_products<e5m2>(formats::e5m2, 0.5);
  EXPECT_EQ(sum_of_products(1.0F, 1.0F, INFINITY, 1.0F), INFINITY);
}

template <class T>
void expect_exact_sums(const Format& format) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 300; ++round) {
    std::vector<T> terms;
    while (std::ssize(terms) <= round % 40) {
      const Value term{&format,
                       random() & format.mask() &
                           (round % 3 == 0 ? format.sign_bit() | (one(format).bits / 16) | 3U : ~0ULL)};
      if (term.is_nan() || term.is_infinite()) continue;
      terms.push_back(from_bits<T>(term.bits));
      if (random() % 4 != 0 && round % 2 == 0) terms.push_back(neg(terms.back()));
    }
    Real exact(2200);
    mpfr_set_zero(exact.get(), 1);
    std::array<exact_sum<T>, 2> parts{};
    for (const T term : terms) {
      mpfr_add(exact.get(), exact.get(), exactly(term).get(), MPFR_RNDN);
      parts.at(random() % 2).add(term);
    }
    parts[0].add(parts[1]);
    ASSERT_EQ(to_bits(parts[0].value()), round_to(format, exact).value.bits) << format.name << " " << round;
    ASSERT_EQ(to_bits(parts[0].template value<double, rounding::upward>()),
              round_to(formats::f64, exact, Rounding::upward).value.bits);
  }
}

TEST(Header, AnExactSumRoundsAsMpfrsDoes) {
  expect_exact_sums<double>(formats::f64);
  expect_exact_sums<float>(formats::f32);
  expect_exact_sums<bf16>(formats::bf16);
  expect_exact_sums<e5m2>(formats::e5m2);
  exact_sum<float> sum{};
  const auto add_many = [&] {
    for (int i = 0; i < 100'000; ++i) sum.atomic_add(0.25F);
  };
  {
    const std::jthread other(add_many);
    add_many();
  }
  EXPECT_EQ(sum.value(), 50'000);
  sum.add(-INFINITY);
  EXPECT_EQ(sum.value(), -INFINITY);
  sum.add(INFINITY);
  EXPECT_TRUE(is_nan(sum.value()));
}

class HeaderBuilds : public WithFiles {
 protected:
  std::string output_of(const std::string& build) {
    const Finished built =
        run({.words = joined(split_words(build), {"-std=c++17", "-Iinclude", "-o", path("program")})});
    EXPECT_TRUE(built.succeeded()) << built.errors;
    return run({.words = {path("program")}}).output;
  }

  // Linked apart, so that no start-up code turns flushing on.
  std::string output_when_compiled_by(const std::string& compile) {
    const Finished built =
        run({.words = joined(split_words(compile), {"-std=c++17", "-Iinclude", "-c", "-x", "c++",
                                                    "tests/header/everywhere.cu", "-o", path("a.o")})});
    EXPECT_TRUE(built.succeeded()) << built.errors;
    return output_of("g++ " + quote_word(path("a.o")));
  }
};

TEST_F(HeaderBuilds, GiveTheSameBitsUnderEveryCompilerAndFlag) {
  const std::string plain = output_when_compiled_by("g++ -O0 -Wall -Wextra -Wpedantic -Werror");
  EXPECT_THAT(plain, HasSubstr(" 0x1.8b8b08p+3"));  // The harmonic number ln(2^17) + 0.5772.
  EXPECT_EQ(output_when_compiled_by("g++ -O1 -march=native -ffast-math"), plain);
  if (is_thorough() && find_program("clang++-19")) {
    EXPECT_EQ(output_when_compiled_by("clang++-19 -O2 -ffast-math"), plain);
  }
  for (const char* flags : {"", "--use_fast_math", "-arch=compute_75"}) {
    if (!has_gpu() || !find_program("nvcc")) break;
    EXPECT_EQ(output_of(std::string(contains(flags, "arch") ? "nvcc " : "nvcc -arch=native ") + flags +
                        " tests/header/everywhere.cu"),
              plain)
        << flags;
  }
}

TEST_F(HeaderBuilds, RotateWithItDoesNotDependOnItsCaller) {
  const std::string source = read_file("examples/drift/rotate_pinned.cu");
  const std::string logged =
      file("logged.cu", replaced(source, "// The logged term goes here.", "*term = by.x * v.x;"));
  for (const std::string compiler : {"g++ -O2 -march=native -x c++ ", "nvcc -arch=native "}) {
    if (compiler.starts_with("nvcc") && (!has_gpu() || !find_program("nvcc"))) break;
    EXPECT_THAT(output_of(compiler + "examples/drift/rotate_pinned.cu"), StartsWith("0x1.02aa"));
    EXPECT_EQ(output_of(compiler + quote_word(logged)),
              output_of(compiler + "examples/drift/rotate_pinned.cu"));
  }
}

// What takes minutes on two cores is left to a GPU, where all of it runs.
class HeaderSweeps : public ::testing::TestWithParam<std::string> {};

TEST_P(HeaderSweeps, Pass) {
  SKIP_UNLESS(GetParam() == "cpu" || (GetParam() == "cuda" ? has_gpu() : can_model("gfx90a")), GetParam());
  const Strings all{"*"};
  const Strings quick{"cast.[be]*",     "cast.f16.*",         "cast.f64.e4m3fn*", "cast.f64.u32*",
                      "cast.i64.bf16*", "[asm][dub][dbl].e*", "minnum.f64",       "fmax.f32"};
  const Ran ran = lastbit_json(joined({"sweep", "--subject", "lastbit::*", "--target", GetParam()},
                                      GetParam() == "cuda" ? all : quick));
  EXPECT_GT(ran.report.results.size(), 100U);
  for (const Result& result : ran.report.results)
    EXPECT_EQ(result.verdict, Verdict::pass) << result.id << ": " << result.summary;
}

INSTANTIATE_TEST_SUITE_P(Target, HeaderSweeps, ::testing::Values("cpu", "cuda", "amdgpu:gfx90a"),
                         [](const auto& instance) { return split(instance.param, ':').front(); });

}  // namespace
}  // namespace lastbit::test
