// Finding the strips that mismatches lie in, when only the counts of whole parts can be had.
#include "probes/cells/sweeper.h"

#include <gtest/gtest.h>

#include <random>

namespace lastbit::test {
namespace {

struct StripSearch {
  static constexpr std::uint64_t width = 8;

  std::map<std::uint64_t, std::uint64_t> found;
  std::map<std::uint64_t, std::uint64_t> truth;
  std::uint64_t parts = 0;
  std::uint64_t inputs = 0;

  StripSearch(IndexRange range, const std::function<bool(std::uint64_t)>& is_wrong) {
    const auto wrong_in = [&](IndexRange part) {
      std::uint64_t wrong = 0;
      for (std::uint64_t i = part.begin; i < part.end; ++i) wrong += is_wrong(i) ? 1 : 0;
      return wrong;
    };
    for (std::uint64_t i = range.begin; i < range.end; ++i) {
      if (is_wrong(i)) ++truth[i / width];
    }
    found = locate_by_strip(range, width, wrong_in(range), [&](IndexRange part) {
      ++parts;
      inputs += part.size();
      return wrong_in(part);
    });
  }
};

constexpr IndexRange all_strips{0, 512 * StripSearch::width};

TEST(Regions, EveryStripGetsItsOwnCount) {
  std::mt19937_64 random(8);
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<bool> is_wrong;
    while (is_wrong.size() < all_strips.end) {
      const std::uint64_t thirds = random() % 4;
      for (std::uint64_t left = random() % (2U << (trial % 10)); left > 0; --left)
        is_wrong.push_back(random() % 3 < thirds);
    }
    const std::uint64_t begin = random() % all_strips.end;
    const IndexRange range{begin, begin + 1 + (random() % (all_strips.end - begin))};
    const StripSearch search(range, [&](std::uint64_t i) -> bool { return is_wrong[i]; });
    ASSERT_EQ(search.found, search.truth) << "trial " << trial;
    ASSERT_LE(search.parts, ((range.end - 1) / StripSearch::width) - (begin / StripSearch::width));
  }
}

TEST(Regions, NothingIsSweptAgainIfAllOrNoneAreWrong) {
  for (const bool are_wrong : {false, true}) {
    const StripSearch search(all_strips, [&](std::uint64_t) { return are_wrong; });
    EXPECT_EQ(search.found.size(), are_wrong ? 512 : 0);
    EXPECT_EQ(search.parts, 0);
  }
}

TEST(Regions, MismatchesEverywhereCostOneMoreSweep) {
  const StripSearch search(all_strips, [](std::uint64_t i) { return i % 2 == 0; });
  EXPECT_EQ(search.found, search.truth);
  EXPECT_LT(search.inputs, all_strips.size());
}

// As the NaNs of f32 lie.
TEST(Regions, MismatchesInTwoStripsTakeFewParts) {
  const StripSearch search(all_strips, [](std::uint64_t i) { return (i + 1) % (all_strips.end / 2) == 0; });
  EXPECT_EQ(search.found, (std::map<std::uint64_t, std::uint64_t>{{255, 1}, {511, 1}}));
  EXPECT_LE(search.parts, 20);
}

TEST(Regions, CountsThatDoNotRepeatStillFitTheirStrips) {
  std::mt19937_64 random(9);
  for (int trial = 0; trial < 100; ++trial) {
    const std::uint64_t wrong = random() % all_strips.end;
    std::uint64_t total = 0;
    for (const auto& [strip, count] :
         locate_by_strip(all_strips, StripSearch::width, wrong,
                         [&](IndexRange part) { return random() % (part.size() + 1); })) {
      ASSERT_LE(count, StripSearch::width) << "strip " << strip;
      total += count;
    }
    ASSERT_EQ(total, wrong);
  }
}

}  // namespace
}  // namespace lastbit::test
