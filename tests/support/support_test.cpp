#include <unistd.h>

#include <csignal>
#include <random>

#include "support/errors.h"
#include "support/parallel.h"
#include "support/worker.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using Support = WithFiles;

TEST_F(Support, QuotedWordsSplitBackUnchangedAndAShellAgrees) {
  std::mt19937 random(1);
  const std::string letters = "ab '\"\\$`;*\n";
  for (int round = 0; round < 40; ++round) {
    Strings words(1 + (random() % 3));
    for (std::string& word : words) {
      for (auto length = random() % 6; length > 0; --length) word += letters[random() % letters.size()];
    }
    EXPECT_EQ(split_words(join_words(words)), words);
    EXPECT_EQ(run({.words = {"sh", "-c", "printf '%s|' " + join_words(words)}}).output,
              join(words, "|") + "|");
  }
}

TEST_F(Support, LinesMayEndInAnyOfTheThreeWays) {
  EXPECT_THAT(lines_of("a\r\nb\rc\n\nd\r\n"), ElementsAre("a", "b", "c", "", "d"));
}

TEST_F(Support, AnOpenQuoteIsRefused) {
  EXPECT_THAT(message_of<InputError>([] { split_words("-DX='a"); }), HasSubstr("never closed"));
}

TEST_F(Support, WritingThroughALinkKeepsTheLink) {
  std::filesystem::create_symlink(file("real", "old"), path("link"));
  write_file(path("link"), "new", Keeping::durable);
  EXPECT_TRUE(std::filesystem::is_symlink(path("link")));
  EXPECT_EQ(read_file(path("real")), "new");
}

TEST_F(Support, AProgramPastItsLimitIsKilledWithItsChildren) {
  const Finished finished = run({.words = {"sh", "-c", "sleep 60 & echo $!; wait"}, .limit = Seconds(1)});
  EXPECT_TRUE(finished.overran);
  const std::string state =
      run({.words = {"sh", "-c", "sleep 0.2; cat /proc/" + std::string(trim(finished.output)) + "/stat"}})
          .output;
  EXPECT_THAT(state, Not(HasSubstr(") S ")));
}

TEST_F(Support, AParallelLoopVisitsEachItemOnceAndPassesOnAnException) {
  std::vector<int> visits(1000);
  parallel_for(visits.size(), 3, [&](std::uint64_t item, unsigned) { ++visits[item]; });
  EXPECT_THAT(visits, ::testing::Each(1));
  EXPECT_THROW(parallel_for(9, 3, [](std::uint64_t, unsigned) { throw InputError("x"); }), InputError);
}

TEST_F(Support, AWorkersMessagesArriveBeforeItsCrash) {
  Strings messages;
  const WorkerEnd end =
      run_in_worker({[](WorkerLink& link) {
                      link.send(std::string(200000, 'x'));
                      static_cast<void>(std::raise(SIGBUS));
                    }},
                    {.on_message = [&](std::string_view text) { messages.emplace_back(text); }});
  EXPECT_THAT(messages, ElementsAre(std::string(200000, 'x')));
  EXPECT_EQ(end.kind, WorkerEnd::Kind::crashed);
  EXPECT_THAT(end.detail, HasSubstr("SIGBUS"));
}

int changed_by_the_test = 0;

TEST_F(Support, AWorkerStartsAfreshWithOnlyItsArguments) {
  changed_by_the_test = 1;
  const auto ask = [](const Strings& words, const std::optional<Path>& path) {
    return join(words, ",") + path.value().string() + std::to_string(changed_by_the_test);
  };
  EXPECT_EQ(answer_of_worker({ask, Strings{"a", {"\0", 1}}, std::optional<Path>("/b")}),
            std::string("a,\0/b0", 6));
}

TEST_F(Support, AWorkerThatExitsWithZeroHasNotFinished) {
  EXPECT_EQ(run_in_worker({[](WorkerLink&) { std::exit(0); }}, {}).kind, WorkerEnd::Kind::crashed);
}

}  // namespace
}  // namespace lastbit::test
