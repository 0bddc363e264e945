// A signal ends every command with nothing left in TMPDIR, and nothing left running.
#include <fmt/core.h>

#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Interrupts : public WithFiles {
 protected:
  // lastbit gets the signal, alone or with its process group, from whatever runs `$signal`. That notes its
  // own process and starts another, both of which would last a minute.
  Finished interrupted(const std::string& signal, bool whole_group, const std::string& arguments) {
    const std::string pids = path("pids");
    std::filesystem::create_directory(path("tmp"));
    executable("signal", fmt::format("sleep 60 & echo $$ $! >'{}'; kill -{} {}$LASTBIT_PID; wait", pids,
                                     signal, whole_group ? "-" : ""));
    return run(
        {.words = {"setsid", "sh", "-c", "export LASTBIT_PID=$$; exec \"$0\" " + arguments,
                   helper_path("lastbit")},
         .folder = Path(file("project/f.h", "float f(float a, float b) { return a + b; }")).parent_path(),
         .environment = {"TMPDIR=" + path("tmp"), "signal=" + path("signal"),
                         "LASTBIT_CACHE=" + path("cache")},
         .limit = Seconds(30)});
  }

  std::string executable(const std::string& name, const std::string& script) {
    std::filesystem::permissions(file(name, "#!/bin/sh\n" + script), std::filesystem::perms::owner_all);
    return path(name);
  }

  void expect_clean_end(const Finished& finished, const std::string& signal) {
    EXPECT_THAT(describe_status(finished.status), HasSubstr("SIG" + signal)) << finished.errors;
    EXPECT_TRUE(std::filesystem::is_empty(path("tmp")));
    for (const std::string& process : split_words(read_file(path("pids")))) {
      const std::string state = run({.words = {"cat", "/proc/" + process + "/stat"}}).output;
      EXPECT_TRUE(state.empty() || contains(state, ") Z")) << state;
    }
  }
};

TEST_F(Interrupts, ACompilerUnderAWorkerIsStoppedAndItsFilesAreRemoved) {
  const std::string compiler =
      executable("c++", "case \"$*\" in *-shared*) mktemp; exec \"$signal\";; esac\nexec c++ \"$@\"");
  for (const auto& [signal, whole_group] : {std::pair{"TERM", false}, {"HUP", true}}) {
    expect_clean_end(
        interrupted(signal, whole_group, "check f.h:f --as add.f32 --target cpu --compiler " + compiler),
        signal);
  }
}

TEST_F(Interrupts, AProgramsBuildIsStoppedThoughItIgnoresTheSignal) {
  expect_clean_end(interrupted("INT", false, "flags --build 'mktemp; $signal {flags}' --run true"), "INT");
}

TEST_F(Interrupts, ARepeatedProgramIsStopped) {
  expect_clean_end(interrupted("TERM", false, "repeat -- $signal"), "TERM");
}

TEST_F(Interrupts, AWorkerThatCrashesWhileItLoadsASubjectLeavesNothing) {
  std::filesystem::create_directory(path("tmp"));
  const std::string header =
      file("f.h", "int start = (__builtin_trap(), 0);\nfloat f(float a, float b) { return a + b; }");
  EXPECT_EQ(lastbit({"check", header + ":f", "--as", "add.f32", "--inputs", "edges", "--target", "cpu"},
                    {"TMPDIR=" + path("tmp")})
                .status,
            1);
  EXPECT_TRUE(std::filesystem::is_empty(path("tmp")));
}

}  // namespace
}  // namespace lastbit::test
