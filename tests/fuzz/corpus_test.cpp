// Replays the fuzzer's seeds, and each input on which it once failed. The name says which must be refused.
#include "tests/fuzz/targets.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

TEST(Corpus, EachInputIsAcceptedOrRefusedAsItsNameSays) {
  for (const fuzz::Target& target : fuzz::targets) {
    int count = 0;
    for (const auto& entry : std::filesystem::directory_iterator(Path("tests/fuzz/corpus") / target.name)) {
      EXPECT_NE(fuzz::accepts(target.run, read_file(entry.path())),
                entry.path().filename().string().starts_with("refused"))
          << entry.path();
      ++count;
    }
    EXPECT_GT(count, 0) << target.name;
  }
}

}  // namespace
}  // namespace lastbit::test
