// Seeded numbers that are the same on every machine, which those of <random>'s distributions are not.
#pragma once

#include <cstdint>
#include <random>

namespace lastbit::sparse {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  int below(int limit) { return static_cast<int>(engine_() % static_cast<std::uint64_t>(limit)); }
  // A random number in (0, 1].
  double fraction() { return static_cast<double>((engine_() >> 11U) + 1) * 0x1p-53; }
  // Of either sign, with a magnitude from 1/2 to 2 and every bit in use.
  double operand() {
    const double magnitude = 0.5 + (1.5 * fraction());
    return below(2) == 0 ? magnitude : -magnitude;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace lastbit::sparse
