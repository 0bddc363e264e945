// A sweep's digest holds every output bit, and a baseline passes only what it could compare.
#include <random>

#include "probes/engine/host_digest.h"
#include "probes/kernels/digest.h"
#include "reports/json/json.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

TEST(Digest, ThePartsOfAnyDivisionAddUpAndEveryBitCounts) {
  std::mt19937_64 random(15);
  for (const unsigned bytes : {1U, 2U, 4U, 8U}) {
    std::vector<std::uint8_t> results(300 * std::size_t{bytes});
    for (std::uint8_t& byte : results) byte = static_cast<std::uint8_t>(random());
    const auto digest = [&](std::size_t begin, std::size_t end) {
      return digest_of_results(640 + begin, &results[begin * bytes], bytes, end - begin);
    };
    const std::uint64_t whole = digest(0, 300);
    for (int trial = 0; trial < 200; ++trial) {
      const std::size_t cut = random() % 300;
      EXPECT_EQ(digest(0, cut) + digest(cut, 300), whole);
      // Two flips of one bit, such as the sign, must not cancel.
      const std::size_t byte = random() % bytes;
      const auto bit = static_cast<std::uint8_t>(1U << (random() % 8));
      const std::size_t other = (cut + 1 + (random() % 299)) % 300;
      for (const std::size_t place : {cut, other}) {
        results[(place * bytes) + byte] ^= bit;
        EXPECT_NE(digest(0, 300), whole);
      }
      for (const std::size_t place : {cut, other}) results[(place * bytes) + byte] ^= bit;
    }
  }
}

class BitsOfABaseline : public OnEachTarget {
 protected:
  // The second function against the baseline of the first.
  Ran after(const std::string& old_source, const std::string& new_source, const std::string& id,
            const Strings& more = {}) {
    file("lock.json", to_json(check(old_source, id, more).report));
    return check(new_source, id, joined(more, {"--baseline", path("lock.json")}));
  }

  // A right conversion of an f16 to f32 bits, but for what `edit` does first.
  static std::string widening(const std::string& edit) {
    return "#include <lastbit/lastbit.h>\n"
           "#ifdef __CUDA_ARCH__\n#define TRAP __trap()\n#else\n#define TRAP __builtin_trap()\n#endif\n"
           "float f(lastbit::f16 x) { const unsigned b = x.bits; " +
           edit + " return lastbit::cast<float>(x); }";
  }
};
LASTBIT_ON_EACH_TARGET(BitsOfABaseline);

TEST_P(BitsOfABaseline, AChangeThatLeavesEveryCountAndFirstWitnessIsSeen) {
  for (const auto& [was, is] : std::vector<std::pair<std::string, std::string>>{
           {"if (b > 0x7c00 && b < 0x7d00) return 2;",
            "if (b > 0x7c00 && b < 0x7d00) return b > 0x7c01 ? 3 : 2;"},
           {"if (b == 0x3c00 || b == 0x3c02) return 7;", "if (b == 0x3c00 || b == 0x3c04) return 7;"}}) {
    EXPECT_EQ(after(widening(was), widening(was), "cast.f16.f32").status, 0) << was;
    const Ran ran = after(widening(was), widening(is), "cast.f16.f32");
    EXPECT_EQ(ran.status, 1) << is;
    EXPECT_EQ(ran.report.changes->at(0).as<ChangeDetails>().change, Change::changed);
  }
}

TEST_P(BitsOfABaseline, OneResultAmongAllOfF32IsSeen) {
  const auto rounding = [](const std::string& place) {
    return "unsigned short f(unsigned b) { if (b == 0x3f800000 || b == " + place +
           ") return 0x1234;\n"
           "  return (b & 0x7fffffff) > 0x7f800000 ? b >> 16 | 0x40 : (b + 0x7fff + (b >> 16 & 1)) >> 16; }";
  };
  EXPECT_EQ(after(rounding("0x40000400"), rounding("0x40000401"), "cast.f32.bf16").status, 1);
}

TEST_P(BitsOfABaseline, AFunctionThatStaysWithinItsBoundIsSeenToChangeAndHasAWitness) {
  const auto exponential = [](const std::string& place) {
    return "#include <math.h>\n#include <lastbit/lastbit.h>\nunsigned short f(lastbit::f16 x) {\n"
           "  const unsigned short y = lastbit::cast<lastbit::f16>(exp(lastbit::cast<double>(x))).bits;\n"
           "  return y + 2 * (x.bits == 0x3800) + (x.bits == " +
           place + "); }";
  };
  const Ran ran = after(exponential("0x3c00"), exponential("0x4000"), "exp.f16", {"--max-ulp", "3"});
  EXPECT_EQ(ran.status, 1);
  const Witness witness = ran.report.changes->at(0).witnesses.at(0);
  // e is 0x4170 in f16.
  EXPECT_THAT(witness.inputs, ElementsAre("0x3c00"));
  EXPECT_EQ(witness.got, "0x4170");
  EXPECT_EQ(witness.expected, "0x4171");
}

TEST_P(BitsOfABaseline, AnAcceptedCrashHidesNothingBehindIt) {
  const std::string crash = "if (b == 0x7000) TRAP;";
  const Ran same = after(widening(crash), widening(crash), "cast.f16.f32");
  EXPECT_EQ(same.status, 0);
  EXPECT_EQ(same.result().causes.at(0).count, 1U);
  for (const char* edit : {"if (b == 0x7001) TRAP;", "if (b == 0x7000) TRAP; if (b == 0x9000) return 0;"})
    EXPECT_EQ(check(widening(edit), "cast.f16.f32", {"--baseline", path("lock.json")}).status, 1) << edit;
}

TEST_P(BitsOfABaseline, WhatWasNotCheckedIsNeverAccepted) {
  const std::string hang = widening("for (volatile int i = 0; b == 1;) i = i + 1;");
  EXPECT_EQ(after(hang, hang, "cast.f16.f32", {"--timeout", "1"}).status, 3);
  const std::string crashes = widening("if (b >= 0x8000) TRAP;");
  const Ran ran = after(crashes, crashes, "cast.f16.f32");
  EXPECT_EQ(ran.status, 3);
  EXPECT_EQ(ran.report.changes->at(0).as<ChangeDetails>().change, Change::not_compared);
}

using DigestsOfSweeps = WithFiles;

TEST_F(DigestsOfSweeps, AFunctionThatThrowsFailsWithItsInput) {
  const std::string header =
      file("f.h",
           "#include <stdexcept>\n"
           "float f(float a, float b) { if (a == 1) throw std::domain_error(\"bad one\"); return a + b; }");
  const Ran ran =
      lastbit_json({"check", header + ":f", "--as", "add.f32", "--inputs", "edges", "--target", "cpu"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.result().summary, HasSubstr("std::domain_error: bad one"));
  EXPECT_EQ(ran.result().witnesses.at(0).inputs.at(0), "0x3f800000");
}

// Regular tiles that settle, regular ones that do not, and irregular ones each reach the digest another way.
TEST_F(DigestsOfSweeps, EveryTargetGivesOneDigestForTheSameBits) {
  SKIP_UNLESS(has_gpu(), "a GPU");
  const std::string header = file("f.h",
                                  "unsigned short f(unsigned b) { return b < 0x40000000 ? b >> 16 : b < "
                                  "0x41000000 ? b : b < 0x42000000 ? b * b : 0; }\n"
                                  "unsigned g(unsigned b) { return b ^ (b > 0x70000000 && b < 0x70100000 ? b "
                                  "* b & 3 : 0) ^ 0x80000000; }");
  for (const auto& [function, id] : {std::pair{":f", "cast.f32.bf16"}, {":g", "neg.f32"}}) {
    const Ran ran =
        lastbit_json({"check", header + function, "--as", id, "--target", "cpu", "--target", "cuda"});
    ASSERT_EQ(ran.report.results.size(), 2U);
    EXPECT_EQ(ran.report.results[0].digest.size(), 16U);
    EXPECT_EQ(ran.report.results[0].digest, ran.report.results[1].digest) << id;
  }
}

}  // namespace
}  // namespace lastbit::test
