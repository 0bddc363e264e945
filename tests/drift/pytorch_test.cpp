// Names, sizes, ranges and NaNs of a model, through the real recorder and a stand-in for PyTorch.
#include "drift/recording/recording.h"
#include "reports/text/phrases.h"
#include "tests/drift/stand_in/fixture.h"

namespace lastbit::test {
namespace {

class PyTorch : public WithStandIn {
 protected:
  Ran model_under(const Strings& command, const std::string& word = "plain") {
    return lastbit_json(joined(command, {"--", helper_path("venv/bin/python"),
                                         "tests/drift/stand_in/model.py", path("cubin"), word}),
                        {"LD_LIBRARY_PATH=" + helper_path("stand-in").string()});
  }

  static std::string finding(const Result& result) {
    return fmt::format("{} in {}: {}", join(kinds_of(result), " "), result.kernel,
                       place_text(result.as<DriftDetails>()));
  }
};

TEST_F(PyTorch, ANanHasItsStepModuleLineElementAndInput) {
  const Ran ran = model_under({"find-nan"}, "negative");
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(finding(ran.result()), "invalid-operation in root: step 1, forward, block.root, aten::sqrt");
  EXPECT_THAT(ran.result().as<DriftDetails>().stack,
              ::testing::Contains(HasSubstr(line_with("# in root", "model.py") + " in <lambda>")));
  EXPECT_EQ(ran.result().witnesses.at(0).text, "element [2, 6] is NaN; its operand holds -0.5 at that index");
  EXPECT_EQ(ran.result().causes.at(0).basis(), Basis::removed);
  EXPECT_EQ(model_under({"find-nan", "--once"}, "negative").result().causes.at(0).basis(),
            Basis::read_from_code);
}

TEST_F(PyTorch, CtrlCEndsTheProgramAndGivesTheReport) {
  const Ran ran = lastbit_json(
      {"find-nan", "--", "sh", "-c", R"("$@"; kill -INT $PPID; sleep 60)", "sh",
       helper_path("venv/bin/python"), "tests/drift/stand_in/model.py", path("cubin"), "negative"},
      {"LD_LIBRARY_PATH=" + helper_path("stand-in").string()});
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.result().kernel, "root");
}

TEST_F(PyTorch, AGradientHasTheNamesOfItsForwardOperation) {
  const Result result = model_under({"find-nan"}, "gradient").result();
  EXPECT_EQ(finding(result),
            "invalid-operation in root: step 2, backward, block.root, SqrtBackward0 of aten::sqrt");
  EXPECT_THAT(result.as<DriftDetails>().stack,
              ::testing::Contains(HasSubstr(line_with("# in root", "model.py"))));
}

TEST_F(PyTorch, AnOverflowInTheWeightsMattersThoughTheHostNeverReadsThem) {
  EXPECT_EQ(finding(model_under({"find-nan"}, "huge").result()),
            "overflow in scale: step 1, optimizer, block.shift, aten::mul_");
}

TEST_F(PyTorch, AHealthyModelPassesAndARecordingMentionsANan) {
  EXPECT_EQ(model_under({"find-nan"}).status, 0);
  EXPECT_THAT(join(model_under({"record", "-o", path("a")}).report.warnings, ""), Not(HasSubstr("NaN")));
  for (const Strings& command : {Strings{"record", "-o", path("a")}, Strings{"repeat"}})
    EXPECT_THAT(join(model_under(command, "negative").report.warnings, ""), HasSubstr("reads a NaN"));
}

TEST_F(PyTorch, ARangeLeavesTheRestOutAndKeepsTheNumbers) {
  const std::optional<std::uint64_t> launch =
      model_under({"find-nan"}, "negative").result().as<DriftDetails>().first;
  EXPECT_EQ(launch, 9);
  EXPECT_EQ(model_under({"find-nan", "--steps", "1"}, "negative").result().as<DriftDetails>().first, launch);
  EXPECT_EQ(model_under({"find-nan", "--launches", "8:"}, "negative").result().as<DriftDetails>().first,
            launch);
  EXPECT_THAT(model_under({"find-nan", "--steps", "2:"}, "negative").result().summary,
              HasSubstr("only steps from 2 on"));
  EXPECT_EQ(model_under({"find-nan", "--steps", "7:9"}).status, 3);
  model_under({"record", "-o", path("a")});
  model_under({"record", "-o", path("b"), "--steps", ":1"});
  EXPECT_EQ(lastbit_json({"diff", path("a"), path("b")}).status, 3);
  for (const char* range : {"3:1", "1:2:3", "-1", "x"})
    EXPECT_EQ(lastbit({"find-nan", "--steps=" + std::string(range), "--", "true"}).status, 2) << range;
}

TEST_F(PyTorch, AnExtraOperationInPlaceIsFoundWithItsModule) {
  model_under({"record", "-o", path("a")});
  model_under({"record", "-o", path("b")}, "scaled");
  const Result result = lastbit_json({"diff", path("a"), path("b")}).result();
  EXPECT_EQ(finding(result), "changed-source in scale: step 0, forward, block.shift, aten::mul_");
  EXPECT_THAT(result.as<DriftDetails>().stack.at(1), ::testing::EndsWith(" in größer"));
}

// The pool hands each block out again at once, so a hash that waited too long would be of another tensor.
TEST_F(PyTorch, HashesThatWaitOrAreLeftOutAreThoseThatWouldBeTakenAtOnce) {
  model_under({"record", "-o", path("light")}, "scaled");
  lastbit({"record", "-o", path("full"), "--", "env", "LASTBIT_RECORDER_LIGHT=",
           helper_path("venv/bin/python"), "tests/drift/stand_in/model.py", path("cubin"), "scaled"},
          {"LD_LIBRARY_PATH=" + helper_path("stand-in").string()});
  const drift::Recording light = drift::read_recording(path("light"));
  const drift::Recording full = drift::read_recording(path("full"));
  ASSERT_EQ(light.launches, 27);
  EXPECT_GT(std::ranges::count(light.slots, drift::wire::Look::never, &drift::Slot::look), 15);
  EXPECT_EQ(std::ranges::count(full.slots, drift::wire::Look::before_and_after, &drift::Slot::look),
            full.slots.size());
  EXPECT_TRUE(
      std::ranges::equal(light.slots, full.slots, [](const drift::Slot& one, const drift::Slot& other) {
        return one.before == other.before && one.after == other.after && one.writer == other.writer;
      }));
}

// The operation that takes a root stashes its operand first. The others stash theirs last.
TEST_F(PyTorch, AWorkspaceIsHashedOnlyForALaterLaunchOfItsOperation) {
  model_under({"record", "-o", path("a")}, "workspace");
  const drift::Recording recording = drift::read_recording(path("a"));
  std::map<std::string, std::set<bool>> is_hashed;
  for (const drift::Event& event : recording.events) {
    if (event.kernel == drift::none || recording.kernels[event.kernel].symbol != "stash") continue;
    const drift::Slot& workspace = recording.slots_of(event).back();
    ASSERT_TRUE(workspace.is_workspace);
    is_hashed[recording.sites[event.site].operation].insert(workspace.after != 0);
  }
  EXPECT_THAT(is_hashed["aten::sqrt"], ElementsAre(true));
  EXPECT_THAT(is_hashed["aten::sub"], ElementsAre(false));
}

}  // namespace
}  // namespace lastbit::test
