#include "drift/replay/input_changes.h"

#include <cmath>

#include "tests/harness.h"

namespace lastbit::test {
namespace {

std::vector<double> halves_after(drift::InputChange change) {
  // 0, -0, 1, -1, 3 and -infinity.
  const std::array<std::uint16_t, 6> bits{0x0000, 0x8000, 0x3c00, 0xbc00, 0x4200, 0xfc00};
  const drift::Floats floats = drift::changed(
      {drift::hashing::Element::f16, {reinterpret_cast<const char*>(bits.data()), sizeof bits}}, change);
  std::vector<double> values(floats.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = floats[i];
  return values;
}

TEST(InputChanges, EachTouchesOnlyTheValuesThatItNames) {
  using enum drift::InputChange;
  EXPECT_THAT(halves_after(without_infinities), ElementsAre(0, 0, 1, -1, 3, -1));
  EXPECT_THAT(halves_after(without_zeros), ElementsAre(1, 1, 1, -1, 3, -INFINITY));
  EXPECT_THAT(halves_after(negated), ElementsAre(0, 0, -1, 1, -3, INFINITY));
  EXPECT_THAT(halves_after(all_tiny), ElementsAre(0, 0, 0x1p-12, -0x1p-12, 0x1p-12, -0x1p-12));
  EXPECT_THAT(halves_after(near_ends),
              ElementsAre(0x1p-14, -0x1p-14, 1 - 0x1p-11, 0x1p-11 - 1, 3, -INFINITY));
  EXPECT_THAT(halves_after(far_from_ends), ElementsAre(0.125, -0.125, 0.875, -0.875, 3, -INFINITY));
}

TEST(InputChanges, OnlyAWholeIntegerOfZeroBecomesOne) {
  using namespace std::string_literals;
  const std::string five_and_zero = "\5\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"s;
  EXPECT_EQ(drift::without_zero_integers(five_and_zero, 8), "\5\0\0\0\0\0\0\0\1\0\0\0\0\0\0\0"s);
  EXPECT_EQ(drift::without_zero_integers(five_and_zero, 4), "\5\0\0\0\1\0\0\0\1\0\0\0\1\0\0\0"s);
}

}  // namespace
}  // namespace lastbit::test
