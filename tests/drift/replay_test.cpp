// What is concluded from the bytes that replays leave, and from racecheck's report.
#include <bit>
#include <numeric>
#include <random>

#include "drift/replay/racecheck.h"
#include "drift/replay/values.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

template <class T>
std::string buffer_of(std::initializer_list<T> values) {
  return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

TEST(ReplayValues, RoundingIsToldFromLostTermsAndFromIntegers) {
  const std::string sums = buffer_of({1000.0F, 0.001F});
  EXPECT_TRUE(drift::differ_by_rounding(sums, buffer_of({1000.001F, 0.0011F}), {"f32"}));
  EXPECT_FALSE(drift::differ_by_rounding(sums, buffer_of({990.0F, 0.001F}), {"f32"}));
  EXPECT_FALSE(drift::differ_by_rounding(sums, buffer_of({1000.001F, 0.001F}), {}));
  EXPECT_FALSE(drift::differ_by_rounding(buffer_of({100'000}), buffer_of({100'001}), {"f32"}));
  EXPECT_FALSE(drift::differ_by_rounding(buffer_of({1.0}), buffer_of({1.00001}), {"f64"}));
  EXPECT_FALSE(drift::differ_by_rounding(sums, buffer_of({1000.25F, 0.001F}), {"f32"}, true));
  EXPECT_TRUE(drift::hold_same_words(buffer_of({1, 2, 3}), buffer_of({3, 1, 2})));
  EXPECT_FALSE(drift::hold_same_words(buffer_of({1, 2, 3}), buffer_of({2, 2, 2})));
}

TEST(ReplayValues, ASumThatIsCalledFreeOfOrderGivesOneResultInEveryOrder) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto bits = [](float value) { return std::uint64_t{std::bit_cast<std::uint32_t>(value)}; };
  int free = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    const unsigned digits = 1 + (random() % 24);
    const int spread = 1 << (random() % 6);
    const auto draw = [&] {
      const auto size = static_cast<float>(random() % (1U << digits));
      return std::ldexp(random() % 16 == 0 && size != 0 ? -size : size, static_cast<int>(random() % spread));
    };
    const float start = trial % 2 == 0 ? 0 : draw();
    std::vector<float> terms(1 + (random() % 5));
    std::ranges::generate(terms, draw);
    const float result = std::accumulate(terms.begin(), terms.end(), start);
    drift::Terms facts{bits(start), bits(result), 0, UINT32_MAX, 0, 0};
    for (const float term : terms) {
      facts = {facts.start,
               facts.result,
               (facts.sum + bits(term)) & UINT32_MAX,
               std::min(facts.least, bits(term)),
               std::max(facts.most, bits(term)),
               facts.any | bits(term)};
    }
    if (!drift::is_free_of_order(facts, "f32")) continue;
    free += terms.size() > 2 ? 1 : 0;
    std::ranges::sort(terms);
    do {
      ASSERT_EQ(std::accumulate(terms.begin(), terms.end(), start), result) << trial;
    } while (std::ranges::next_permutation(terms).found);
  }
  EXPECT_GT(free, 3000);
}

TEST(Racecheck, BothAccessesOfEachErrorAreReadWithTheUsersLines) {
  const std::string report = read_file("tests/fuzz/corpus/racecheck/two-races");
  const std::string sass =
      ".text.k:\n//## File \"/usr/include/a.h\", line 3\n//## File \"/home/k.cu\", line 9\n/*0100*/ LDS R0, "
      "[R2] ;\n";
  const std::vector<Race> races = drift::read_races(report, sass);
  ASSERT_EQ(races.size(), 2);
  EXPECT_EQ(races[0].text, "the write at k.cu:7 and the read at /home/k.cu:9");
  EXPECT_EQ(races[0].location, "/home/k.cu:9");
  EXPECT_EQ(races[1].text, "the write at k.cu:7 and the write at offset 0x2a0");
}

}  // namespace
}  // namespace lastbit::test
