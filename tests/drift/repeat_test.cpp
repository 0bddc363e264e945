#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Repeat : public WithFiles {
 protected:
  // In the project's folder, the logs of tests that run alongside would be taken for the program's output.
  Repeat() { std::filesystem::current_path(empty_.path()); }
  ~Repeat() override { std::filesystem::current_path(project_); }

  Path project_ = std::filesystem::current_path();
  ScratchFolder empty_;

  // $n is how many runs came before, and $f a file to write.
  Ran repeat(const std::string& script, const Strings& options = {}) {
    const std::string start = R"(n=$(cat "$0"); echo $((n + 1)) >"$0"; f=$1; )";
    return lastbit_json(joined(joined({"repeat"}, options),
                               {"--", "sh", "-c", start + script, file("count", "0"), path("out.txt")}));
  }
};

TEST_F(Repeat, ACauseInPythonIsConfirmedByASettingThatEndsIt) {
  SKIP_UNLESS(find_program("python3") && environment_variable("PYTHONHASHSEED").empty(),
              "Python, with PYTHONHASHSEED unset");
  const auto changes_for = [&](const std::string& value) {
    const std::string script = file("program.py", "import os, random, time\nprint('sum', " + value + ")\n");
    const Ran ran = lastbit_json({"repeat", "--", "python3", script});
    EXPECT_EQ(ran.status, 1) << value;
    Strings changes;
    for (const Cause& cause : ran.result().causes) {
      if (const auto* tried = std::get_if<proof::Intervention>(&cause.proof))
        changes.emplace_back(trim(tried->change + " " + Path(cause.location).filename().string()));
    }
    return changes;
  };
  const std::string in_set_order =
      "sum(i * int(word) / 7 for i, word in enumerate({str(n) for n in range(99)}))";
  EXPECT_THAT(changes_for(in_set_order), ElementsAre("PYTHONHASHSEED=0"));
  EXPECT_THAT(changes_for("random.random() + " + in_set_order),
              ElementsAre("PYTHONHASHSEED=0", "fixed seeds"));
  EXPECT_THAT(changes_for("random.Random(int(time.time())).random()"),
              ElementsAre("a clock that reads the same in every run program.py:2"));
  EXPECT_THAT(changes_for("random.random(), f'took {time.perf_counter():.6f} s'"),
              ElementsAre("fixed seeds"));
  EXPECT_THAT(changes_for("int.from_bytes(os.urandom(6), 'big') / 7"), ElementsAre());
}

TEST_F(Repeat, ASettingIsConfirmedThoughRunsWithoutItOftenAgree) {
  SKIP_UNLESS(find_program("python3") && environment_variable("PYTHONHASHSEED").empty(),
              "Python, with PYTHONHASHSEED unset");
  // The first five runs all differ. Of the later ones without the setting, every seventh does.
  const std::string script =
      R"(if [ "$PYTHONHASHSEED" = 0 ]; then echo 0.5; exit; fi; echo >>"$f"; k=$(wc -l <"$f"); )"
      R"(echo 0.$((k <= 5 || k % 7 == 0 ? k : 0))1 # python)";
  EXPECT_THAT(repeat(script, {"--output", "-"}).result().causes.at(0).remedy, HasSubstr("PYTHONHASHSEED=0"));
}

TEST_F(Repeat, AQuickProgramThatIsSeededByTheSecondDoesNotPass) {
  EXPECT_EQ(repeat("echo sum $(($(date +%s) % 1000)).5").status, 1);
}

TEST_F(Repeat, ATimingOnStandardOutputIsPointedOut) {
  EXPECT_THAT(repeat("echo loss 0.5; echo took 0.$n s").result().causes.at(0).detail, HasSubstr("--mask"));
  // The first runs agree on the loss.
  const Result beside = repeat("echo took 0.$n s; echo loss 0.$((n / 3 + 1))").result();
  EXPECT_THAT(beside.causes.at(0).detail, Not(HasSubstr("--mask")));
  EXPECT_THAT(beside.witnesses.at(0).text, HasSubstr("line 2"));
}

TEST_F(Repeat, OutputsAreComparedWithOrWithoutAGpu) {
  EXPECT_EQ(repeat("echo sum 1.5").status, 0);
  const Ran ran = repeat("echo same; echo sum 0x1.00000$((n / 3 * 2))p+0", {"--runs", "6"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.result().runs, 6);
  EXPECT_EQ(ran.result().distinct, 2);
  EXPECT_EQ(ran.result().as<DriftDetails>().first, 2);
  EXPECT_EQ(ran.result().as<DriftDetails>().max_steps, 1);
  EXPECT_EQ(repeat("echo took $n; echo sum 1.5", {"--ignore", "took"}).status, 0);
}

TEST_F(Repeat, NamedFilesAreComparedAndAStaleOneIsNoResult) {
  EXPECT_EQ(repeat("echo 1.$n >\"$f\"", {"--output", path("out.txt")}).result().subject, path("out.txt"));
  EXPECT_EQ(repeat("sleep 0.02; echo 1.5 >\"$f\"", {"--output", path("out.txt")}).status, 0);
  EXPECT_THAT(repeat("echo 1.5", {"--output", path("out.txt")}).result().summary, HasSubstr("did not write"));
  EXPECT_EQ(read_file(path("out.txt")), "1.5\n");
}

TEST_F(Repeat, AProgramThatFailsHangsOrIsSilentNeverPasses) {
  const Ran failed = repeat("echo no data >&2; exit 7");
  EXPECT_EQ(failed.status, 3);
  EXPECT_THAT(failed.result().summary, HasSubstr("exited with status 7; it last printed: no data"));
  EXPECT_THAT(repeat("sleep 60", {"--timeout", "0.2"}).result().summary, HasSubstr("--timeout of 0.2 s"));
  EXPECT_EQ(repeat("true").status, 3);
  EXPECT_EQ(repeat("echo 1; test $n != 2").status, 1);
  EXPECT_THAT(lastbit({"repeat", "--", "./absent"}).errors, HasSubstr("there is no such file"));
}

TEST_F(Repeat, RecordReplacesOnlyARecordingOrAnEmptyFile) {
  EXPECT_EQ(lastbit({"record", "-o", file("train.py", "print(1)\n"), "--", "true"}).status, 2);
  EXPECT_EQ(read_file(path("train.py")), "print(1)\n");
  file("a.rec", "");
  for (int i = 0; i < 2; ++i) EXPECT_EQ(lastbit({"record", "-o", path("a.rec"), "--", "true"}).status, 3);
}

TEST_F(Repeat, RecordLetsTheProgramSpeakAndSaysWhyItHoldsNothing) {
  const Ran ran = lastbit({"record", "-o", path("a"), "--", "printf", "%s|", "", "[a,b]", "--json", "$HOME"});
  EXPECT_EQ(ran.status, 3);
  EXPECT_THAT(ran.output, StartsWith("|[a,b]|--json|$HOME|"));
  EXPECT_THAT(ran.output, HasSubstr(has_gpu() ? "never touched the GPU" : "could not be watched on a GPU"));
  EXPECT_THAT(
      lastbit_json({"record", "-o", path("b"), "--", "sh", "-c", "echo noise; kill -9 $$"}).result().summary,
      HasSubstr("SIGKILL"));
  EXPECT_EQ(lastbit_json({"diff", path("a"), path("b")}).status, 3);
}

}  // namespace
}  // namespace lastbit::test
