#include "causes/search.h"

#include <random>
#include <set>
#include "tests/harness.h"

namespace lastbit::test {
namespace {

// Position i changes when all of needs[i] are among the flags, or among the arrays that are filled.
struct Planted final : Experiment {
  explicit Planted(std::vector<Strings> given) : needs(std::move(given)) {}

  [[nodiscard]] Interventions interventions() const override { return can; }
  Observation observe(const Conditions& conditions, unsigned /*runs*/) override {
    ++observations;
    const Strings& filled = conditions.only.empty() ? arrays : conditions.only;
    return {.outputs = conditions.fresh == 0 ? conditions.flags : filled};
  }
  [[nodiscard]] Positions compare(const Observation& one, const Observation& other) const override {
    Positions changed;
    for (std::size_t i = 0; i < needs.size(); ++i) {
      const auto has_them = [&](const Strings& words) {
        return has_all({words.begin(), words.end()}, needs[i]);
      };
      if (has_them(one.as<Strings>()) != has_them(other.as<Strings>())) changed.push_back(i);
    }
    return changed;
  }
  std::optional<Strings> places(CauseKind kind, const Conditions& /*conditions*/) override {
    return kind == CauseKind::uninitialised_memory ? arrays : Strings{};
  }
  std::vector<Finding> findings(const Strings& flags = {}) {
    return find_causes(*this, observe({flags}, 1), {}, flags).findings;
  }

  std::vector<Strings> needs;
  Interventions can;
  Strings arrays;
  int observations = 0;
};

TEST(Search, FindsThePlantedFlagsOfEveryPosition) {
  std::mt19937 random(9);
  const Strings flags{"-a", "-b", "-c", "-d", "-e", "-f"};
  for (int round = 0; round < 200; ++round) {
    // Disjoint groups, so that each position has one right answer.
    std::vector<Strings> needs(3);
    for (const std::string& flag : flags) {
      if (const auto group = random() % 5; group < 3) needs[group].push_back(flag);
    }
    std::erase(needs, Strings{});
    std::set<Strings> found;
    for (const Finding& finding : Planted(needs).findings(flags))
      found.insert(split_words(finding.cause.flags));
    ASSERT_EQ(found, std::set(needs.begin(), needs.end()));
  }
}

TEST(Search, KeepsAnOptionWithItsValue) {
  EXPECT_EQ(Planted({Strings{"B"}}).findings({"-D", "A", "-D", "B"}).at(0).cause.flags, "-D B");
}

TEST(Search, NamesEachUninitialisedArrayOrTheFirstInFewRuns) {
  std::mt19937 random(4);
  for (int round = 0; round < 100; ++round) {
    Planted planted({});
    planted.can.fills = {nan_fill};
    Strings read;
    for (int i = 0; i < 200; ++i) {
      planted.arrays.push_back(std::to_string(i));
      if (i != 2 * round && random() % 100 != 0) continue;
      read.push_back(planted.arrays.back());
      planted.needs.push_back({read.back()});
    }
    ASSERT_EQ(planted.findings().at(0).with.only, read);

    planted.can.most_places = 1;
    planted.observations = 0;
    ASSERT_EQ(planted.findings().at(0).with.only, Strings{read.front()});
    ASSERT_LE(planted.observations, 4 + 8 + 1);  // To confirm it, to halve 200 arrays, and that array alone.
  }
}

// Two builds that agree once they are given `cure`.
struct TwoBuilds final : Experiment {
  [[nodiscard]] Interventions interventions() const override {
    return {.pins = pins_of(CompilerFamily::gcc)};
  }
  Observation observe(const Conditions& conditions, unsigned /*runs*/) override {
    return {2, has_all({conditions.flags.begin(), conditions.flags.end()}, cure) ? 1U : 2U};
  }
  [[nodiscard]] Positions compare(const Observation& one, const Observation& /*other*/) const override {
    return Positions(one.distinct - 1);
  }

  Strings cure;
};

TEST(Search, NamesALibertyOnlyIfTakingItAloneAwayMakesTwoBuildsAgree) {
  const auto cause_given = [](const Strings& cure) {
    TwoBuilds builds;
    builds.cure = cure;
    const Cause cause = find_causes(builds, {2, 2}).findings.at(0).cause;
    return std::pair(cause.kind, cause.basis() == Basis::removed);
  };
  EXPECT_EQ(cause_given({"-ffp-contract=off"}), std::pair(CauseKind::contraction, true));
  EXPECT_EQ(cause_given({"-fsigned-zeros"}), std::pair(CauseKind::signed_zero, true));
  EXPECT_EQ(cause_given({"-fsigned-zeros", "-fno-associative-math"}), std::pair(CauseKind::unknown, true));
  EXPECT_EQ(cause_given({"-O0"}), std::pair(CauseKind::unknown, false));
}

}  // namespace
}  // namespace lastbit::test
