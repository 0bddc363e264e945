// What recordings know of numbers: their type, the size of a difference, its way through fused kernels, and
// NaNs.
#include <cmath>
#include <random>

#include "drift/recording/diagnosis.h"
#include "drift/recording/nan_results.h"
#include "reports/html/page.h"
#include "tests/drift/simulated.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using drift::hashing::Element;
using Floats = std::vector<float>;

Floats normal_floats(unsigned seed) {
  std::minstd_rand random(seed);
  Floats values(1024);
  for (float& value : values) value = std::normal_distribution<float>()(random);
  return values;
}

template <class Function>
Floats mapped(Floats values, Function function) {
  for (float& value : values) value = function(value);
  return values;
}

template <class T>
Element guessed(const std::vector<T>& values) {
  const auto tally =
      tally_on_host({}, {}, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
  return static_cast<Element>(tally.words[drift::hashing::tally::elements] >> 8U);
}

class RecordedValues : public WithFiles {
 protected:
  Report diff_of(const std::string& a, const std::string& b) {
    Report report;
    diff_recordings(drift::read_recording(file("a", a)), drift::read_recording(file("b", b)), report);
    return report;
  }

  std::vector<Result> nans_in(Simulated& run) {
    return drift::nan_results(drift::read_recording(file("a", run.finish())));
  }
};

TEST_F(RecordedValues, ABuffersTypeIsToldFromItsBits) {
  for (unsigned seed = 1; seed <= 24; ++seed) {
    const Floats values =
        mapped(normal_floats(seed), [&](float x) { return std::ldexp(x, static_cast<int>(seed % 12) - 6); });
    std::vector<std::uint16_t> brain;
    std::vector<_Float16> half;
    std::vector<int> integers;
    for (const float value : values) {
      brain.push_back(std::bit_cast<std::uint32_t>(value) >> 16U);
      half.push_back(static_cast<_Float16>(value));
      integers.push_back(static_cast<int>(value * 1000) - 1);
    }
    EXPECT_EQ(guessed(values), Element::f32) << seed;
    EXPECT_EQ(guessed(std::vector<double>(values.begin(), values.end())), Element::f64) << seed;
    EXPECT_EQ(guessed(brain), Element::bf16) << seed;
    EXPECT_EQ(guessed(half), Element::f16) << seed;
    EXPECT_EQ(guessed(integers), Element::other) << seed;
    EXPECT_EQ(guessed(Floats{values[0]}), Element::f32) << seed;
  }
  EXPECT_EQ(guessed(Floats(64, NAN)), Element::f32);
  EXPECT_EQ(guessed(std::vector<double>(64, INFINITY)), Element::f64);
}

// Two differences can cancel in one sum of the sketch.
TEST_F(RecordedValues, TheEstimatedErrorIsNearlyAlwaysWithinAFactorOfTwoHoweverFewElementsDiffer) {
  int misses = 0;
  for (unsigned seed = 1; seed <= 40; ++seed) {
    const Floats values = normal_floats(seed);
    Floats changed = values;
    for (std::size_t i = seed; i < values.size(); i += std::size_t{1} << (seed % 11))
      changed[i] = std::nextafter(values[i], 0.0F);
    double norm = 0;
    double error = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      norm = std::hypot(norm, values[i]);
      error = std::hypot(error, double{changed[i]} - values[i]);
    }
    const auto recorded = [](const Floats& result) {
      Simulated run;
      const std::uint32_t out = run.allocate();
      run.compute("k", {out}, result);
      run.fetch(out);
      return run.finish();
    };
    const DriftDetails found = diff_of(recorded(values), recorded(changed)).results.at(0).as<DriftDetails>();
    EXPECT_EQ(found.estimated, true);
    misses += std::abs(std::log2(found.relative_error.value_or(1) * norm / error)) > 1 ? 1 : 0;
  }
  EXPECT_LE(misses, 2);
}

// Each layer is three kernels, or one that is fused. From layer `first` on, the fused one rounds less often.
std::string layers(bool is_fused, unsigned first, unsigned trials) {
  Simulated run;
  Floats x = normal_floats(1);
  std::uint32_t input = run.allocate();
  run.send(input, x);
  for (unsigned layer = 0; layer < 8; ++layer) {
    const std::string module = fmt::format("layers.{}", layer);
    const Floats scaled = mapped(x, [](float value) { return value * 2.3F; });
    const Floats shifted = mapped(scaled, [](float value) { return value + 0.7F; });
    x = is_fused && layer >= first
            ? mapped(x, [](float value) { return std::sin(std::fma(value, 2.3F, 0.7F)); })
            : mapped(shifted, [](float value) { return std::sin(value); });
    const std::array own{run.allocate(), run.allocate(), run.allocate()};
    for (unsigned trial = 1; trial <= trials; ++trial)
      run.compute("fused", {input, own[2]},
                  mapped(x, [&](float value) { return value * (1 + (1e-4F * static_cast<float>(trial))); }),
                  module);
    if (is_fused) {
      run.compute("fused", {input, own[2]}, x, module);
    } else {
      run.compute("multiply", {input, own[0]}, scaled, module);
      run.compute("add", {own[0], own[1]}, shifted, module);
      run.compute("sine", {own[1], own[2]}, x, module);
    }
    input = own[2];
  }
  run.fetch(input);
  return run.finish();
}

TEST_F(RecordedValues, TheFirstLayerToDifferIsFoundThoughNoKernelIsTheSameAndSomeAreTrials) {
  for (unsigned first = 0; first < 8; ++first) {
    const std::string plain = layers(false, 0, 0);
    const std::string fused = layers(true, first, first % 3);
    for (const Report& report : {diff_of(plain, fused), diff_of(fused, plain)}) {
      ASSERT_EQ(report.results.size(), 1) << first;
      const auto& found = report.results[0].as<DriftDetails>();
      EXPECT_EQ(found.module, fmt::format("layers.{}", first));
      EXPECT_THAT(report.results[0].summary, HasSubstr(" replaced by "));
      EXPECT_THAT(kinds_of(report.results[0]), ElementsAre("changed-kernel"));
      EXPECT_EQ(found.echoes, 7 - first);
      EXPECT_LT(found.relative_error.value_or(1), 1e-6);
      EXPECT_THAT(to_html(report), HasSubstr("layers.7</text>"));
    }
  }
  EXPECT_EQ(diff_of(layers(false, 0, 0), layers(true, 8, 2)).results.at(0).verdict, Verdict::pass);
}

TEST_F(RecordedValues, ANanThatIsDroppedIsNotBlamedForALaterOneThatIsNot) {
  for (const bool has_fault : {false, true}) {
    Simulated run;
    const std::array own{run.allocate(), run.allocate(), run.allocate(), run.allocate()};
    const Floats x = normal_floats(2);
    const Floats roots = mapped(x, [](float value) { return std::sqrt(value); });
    const Floats kept = mapped(roots, [](float value) { return std::fmax(value, 0.1F); });
    run.send(own[0], x);
    run.compute("root", {own[0], own[1]}, roots);
    run.compute("keep", {own[1], own[2]}, kept);
    run.compute("logarithm", {own[2], own[3]},
                mapped(kept, [&](float value) { return std::log(value - (has_fault ? 1.0F : 0.0F)); }));
    run.fetch(own[3]);
    const std::vector<Result> results = nans_in(run);
    ASSERT_EQ(results.size(), has_fault ? 1 : 0);
    for (const Result& result : results) EXPECT_EQ(result.kernel, "logarithm");
  }
}

TEST_F(RecordedValues, AnOverflowAndTheNanThatComesOfItAreBothNamed) {
  Simulated run;
  const std::array own{run.allocate(), run.allocate(), run.allocate()};
  const Floats powers =
      mapped(normal_floats(3), [](float value) { return value > 2 ? INFINITY : std::exp(value); });
  run.send(own[0], normal_floats(3));
  run.compute("power", {own[0], own[1]}, powers);
  run.compute("divide", {own[1], own[2]}, mapped(powers, [](float value) { return value / (1 + value); }));
  run.fetch(own[2]);
  const std::vector<Result> results = nans_in(run);
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].kernel + " " + kinds_of(results[0]).at(0), "power overflow");
  EXPECT_EQ(results[1].kernel + " " + kinds_of(results[1]).at(0), "divide invalid-operation");
  EXPECT_EQ(results[0].mismatches, std::ranges::count(powers, INFINITY));
}

// XLA's tuner leaves bytes of 0xff in its pool, which count as NaNs once floats are written in front of them.
TEST_F(RecordedValues, ALeftoverFillBehindAProductInAPoolIsNotBlamedOnIt) {
  Simulated run;
  run.is_pooled = true;
  const std::array own{run.allocate(), run.allocate(), run.allocate()};
  const Floats fill(1024, std::bit_cast<float>(~0U));
  Floats product = normal_floats(4);
  std::copy_n(fill.begin(), 100, product.end() - 100);
  run.send(own[0], normal_floats(3));
  run.compute("tune", {own[1]}, fill);
  run.compute("product", {own[0], own[1]}, product);
  run.compute("root", {own[1], own[2]}, mapped(normal_floats(4), [](float x) { return std::sqrt(x); }));
  run.fetch(own[2]);
  EXPECT_EQ(nans_in(run).at(0).kernel, "root");
}

TEST_F(RecordedValues, AKernelsOwnNanInFrontOfALeftoverFillIsBlamedOnIt) {
  Simulated run;
  run.is_pooled = true;
  const std::array own{run.allocate(), run.allocate(), run.allocate()};
  const Floats fill(1024, std::bit_cast<float>(~0U));
  Floats product = normal_floats(4);
  product[9] = NAN;
  const Floats doubled = mapped(product, [](float x) { return 2 * x; });
  std::copy_n(fill.begin(), 100, product.end() - 100);
  run.send(own[0], normal_floats(3));
  run.compute("tune", {own[1]}, fill);
  run.compute("product", {own[0], own[1]}, product);
  run.compute("twice", {own[1], own[2]}, doubled);
  run.fetch(own[2]);
  EXPECT_EQ(nans_in(run).at(0).kernel, "product");
}

TEST_F(RecordedValues, AnInfinityIsAMasksOnlyIfAReplayShowsThat) {
  Simulated run;
  const std::array own{run.allocate(), run.allocate()};
  run.send(own[0], normal_floats(3));
  run.compute("scores", {own[0], own[1]},
              mapped(normal_floats(3), [](float value) { return value > 2 ? -INFINITY : value; }));
  run.fetch(own[1]);
  const drift::Recording recording = drift::read_recording(file("a", run.finish()));
  const auto verdicts = [&](const drift::NanReplay& replay) {
    std::vector<Verdict> all;
    const auto replay_first = [&](const std::vector<drift::Stop>& stops) {
      return std::map{std::pair{stops.at(0), replay}};
    };
    for (const Result& result : drift::nan_results(recording, replay_first)) all.push_back(result.verdict);
    return all;
  };
  using enum drift::NanOrigin;
  EXPECT_THAT(verdicts({.made = 5, .origin = constant}), ElementsAre());
  EXPECT_THAT(verdicts({.made = 5, .origin = computed}), ElementsAre(Verdict::fail));
  EXPECT_THAT(verdicts({.made = 5, .origin = maybe_constant}), ElementsAre(Verdict::inconclusive));
  EXPECT_THAT(verdicts({.problem = "no room"}), ElementsAre(Verdict::inconclusive));
}

}  // namespace
}  // namespace lastbit::test
