#include "support/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <future>

#include "support/hash.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Cache : public WithFiles {
 protected:
  // Each number is another subject, and so another entry.
  Ran widen(int number = 0, const Strings& environment = {}) {
    return lastbit_json({"check", subject_ + ":f", "--as", "cast.bf16.f32", "--target", "cpu",
                         "-DN=" + std::to_string(number)},
                        joined(environment, {"LASTBIT_CACHE=" + path("cache")}));
  }

  [[nodiscard]] std::vector<Path> entries(const std::string& folder = "cache") const {
    std::vector<Path> all;
    for (const auto& entry : std::filesystem::directory_iterator(path(folder))) {
      if (entry.path().filename().string().size() == 32) all.push_back(entry.path());
    }
    return all;
  }

  [[nodiscard]] unsigned mode_of(const std::string& name) const {
    return static_cast<unsigned>(std::filesystem::status(path(name)).permissions());
  }

 private:
  std::string subject_ = file("f.h", "unsigned f(unsigned short x) { return unsigned{x} << 16; }");
};

TEST_F(Cache, IsClosedToOtherUsersAndDropsWhatTheyCouldHaveWritten) {
  const std::string planted = file("cache/" + std::string(32, 'a'), "planted");
  chmod(path("cache").c_str(), 0777);
  EXPECT_EQ(widen().status, 0);
  EXPECT_EQ(mode_of("cache"), 0700U);
  EXPECT_FALSE(std::filesystem::exists(planted));
  EXPECT_EQ(mode_of(entries().at(0)), 0600U);
}

TEST_F(Cache, LeavesAFolderOfOtherFilesAsItIs) {
  const std::string own = file("cache/notes.txt", "mine");
  chmod(path("cache").c_str(), 0755);
  EXPECT_EQ(widen().status, 0);
  const std::string inner = "cache/lastbit-" + std::to_string(geteuid());
  EXPECT_EQ(mode_of("cache"), 0755U);
  EXPECT_EQ(mode_of(inner), 0700U);
  EXPECT_THAT(entries(inner), Not(ElementsAre()));
  EXPECT_EQ(read_file(own), "mine");
}

TEST_F(Cache, ADamagedEntryIsMadeAgain) {
  const std::vector<Result> results = widen().report.results;
  std::map<Path, std::string> whole;
  for (const Path& entry : entries()) whole[entry] = read_file(entry);
  const std::vector<std::function<void(const Path&)>> damages{
      [&](const Path& entry) {
        write_file(entry, whole[entry].substr(0, 2000) + std::string(64, 'x') + whole[entry].substr(2064));
      },
      [](const Path& entry) { write_file(entry, ""); },
      [](const Path& entry) { std::filesystem::remove(entry), std::filesystem::create_directory(entry); }};
  for (const auto& damage : damages) {
    std::ranges::for_each(entries(), damage);
    EXPECT_EQ(widen().report.results, results);
    for (const auto& [entry, bytes] : whole) EXPECT_TRUE(read_file(entry) == bytes);
  }
}

TEST_F(Cache, PastItsLimitTheOldestEntriesGo) {
  const std::string filler(600'000, 'x');
  const std::string older = file("cache/" + std::string(32, 'a'), filler);
  const std::string newer = file("cache/" + std::string(32, 'b'), filler);
  std::filesystem::last_write_time(older, std::filesystem::last_write_time(newer) - std::chrono::hours(1));
  EXPECT_EQ(widen(0, {"LASTBIT_CACHE_MIB=1"}).status, 0);
  EXPECT_FALSE(std::filesystem::exists(older));
  EXPECT_TRUE(std::filesystem::exists(newer));
  EXPECT_THAT(widen(0, {"LASTBIT_CACHE_MIB=lots"}).errors, HasSubstr("whole number of MiB"));
}

TEST_F(Cache, OneProcessKeepsItWithinItsLimitAfterEveryEntry) {
  // A new process, since each chooses its cache once.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      {
        setenv("LASTBIT_CACHE", path("cache").c_str(), 1);
        setenv("LASTBIT_CACHE_MIB", "1", 1);
        std::uint64_t most = 0;
        for (int i = 0; i < 300; ++i) {
          cached(hash_of(std::to_string(i)), [] { return std::string(5000, 'x'); });
          std::uint64_t total = 0;
          for (const Path& entry : entries()) total += std::filesystem::file_size(entry);
          most = std::max(most, total);
        }
        std::filesystem::remove_all(path(""));
        _exit(most <= mebibyte && most > mebibyte - 6000 ? 0 : 1);
      },
      ::testing::ExitedWithCode(0), "");
}

TEST_F(Cache, ProcessesCanShareItWhileEachEmptiesIt) {
  std::vector<std::future<Ran>> runs;
  for (const int number : {0, 0, 1, 1})
    runs.push_back(
        std::async(std::launch::async, [this, number] { return widen(number, {"LASTBIT_CACHE_MIB=0"}); }));
  for (std::future<Ran>& ran : runs) EXPECT_EQ(ran.get().result().verdict, Verdict::pass);
  EXPECT_THAT(entries(), ElementsAre());
}

}  // namespace
}  // namespace lastbit::test
