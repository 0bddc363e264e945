#include "causes/flag_search.h"

#include <random>
#include <set>

#include "tests/harness.h"

namespace lastbit::test {
namespace {

// Position i changes when all of needs[i] are given.
Difference planted(const std::vector<Strings>& needs) {
  return [needs](const Strings& before, const Strings& after) {
    Positions changed;
    for (std::size_t i = 0; i < needs.size(); ++i) {
      const auto has_them = [&](const Strings& flags) {
        return has_all({flags.begin(), flags.end()}, needs[i]);
      };
      if (has_them(before) != has_them(after)) changed.push_back(i);
    }
    return std::optional(changed);
  };
}

TEST(FlagSearch, FindsThePlantedFlagsOfEveryPosition) {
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
    for (const FlagFinding& finding :
         trace_flags(CompilerFamily::gcc, flags, planted(needs)({}, flags).value(), planted(needs))) {
      found.insert(finding.flags);
    }
    ASSERT_EQ(found, std::set(needs.begin(), needs.end()));
  }
}

TEST(FlagSearch, KeepsAnOptionWithItsValue) {
  const auto findings = trace_flags(CompilerFamily::gcc, {"-D", "A", "-D", "B"}, {0}, planted({{"B"}}));
  EXPECT_THAT(findings.at(0).flags, ElementsAre("-D B"));
}

}  // namespace
}  // namespace lastbit::test
