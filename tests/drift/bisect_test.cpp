#include "reports/json/json.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using ::testing::Contains;

class Bisect : public WithFiles {
 protected:
  std::string shell(const std::string& script) {
    std::filesystem::create_directories(path("my project"));
    const Finished ran = run({.words = {"bash", "-ec", script}, .folder = path("my project")});
    EXPECT_TRUE(ran.succeeded()) << ran.errors;
    return std::string(trim(ran.output));
  }

  void make_example(const std::string& source) {
    EXPECT_TRUE(run({.words = {"examples/drift/make_history.sh", source, path("my project")}}).succeeded());
  }

  // One commit for each text of the file, with its number for a message.
  void make_history(const std::string& name, const Strings& texts) {
    shell("git init -q");
    for (std::size_t i = 0; i < texts.size(); ++i) {
      file("my project/" + name, texts[i]);
      shell("git add .; git -c user.name=test -c user.email= commit -q --allow-empty -m " +
            std::to_string(i));
    }
  }

  std::string commit(const std::string& message) {
    return shell("git log --format=%H --grep " + quote_word("^" + message + "$"));
  }
  std::string state() { return shell("find . -type f -exec sha1sum {} + | sort"); }

  Finished start(const std::string& build, const std::string& program, const Strings& more = {}) {
    std::filesystem::create_directories(path("scratch"));
    return run({.words = joined({"env", "--default-signal=INT", helper_path("lastbit"), "bisect",
                                 shell("git rev-list --max-parents=0 HEAD"), "HEAD", "--build", build,
                                 "--run", program, "--json", "-"},
                                more),
                .folder = path("my project"),
                .environment = {"TMPDIR=" + path("scratch")}});
  }

  Report bisect(const std::string& build, const std::string& program, const Strings& more = {}) {
    const Finished ran = start(build, program, more);
    return report_from_json(ran.output, ran.errors);
  }

  void expect_rotate(const Report& report, const std::string& line, Basis basis) {
    ASSERT_EQ(report.results.size(), 1);
    const Result& result = report.results[0];
    EXPECT_EQ(result.as<DriftDetails>().commit, commit("Log the first term"));
    EXPECT_THAT(result.as<DriftDetails>().skipped, ElementsAre(commit("Start on a scale factor")));
    EXPECT_THAT(result.kernel, StartsWith("step("));
    ASSERT_THAT(causes_of(result), ElementsAre("contraction"));
    EXPECT_EQ(result.causes[0].location, line);
    EXPECT_EQ(result.causes[0].basis(), basis);
    EXPECT_EQ(result.witnesses.at(0).expected, "0x40815518");
    EXPECT_EQ(result.witnesses.at(0).got, "0x40815517");
  }

  // Each pair is what the two ends do, beside printing one real number.
  void expect_ends(Verdict verdict, const std::vector<std::pair<std::string, std::string>>& scripts) {
    for (const auto& [good, bad] : scripts) {
      std::filesystem::remove_all(path("my project"));
      make_history("a", {"echo a 0.5; " + good, "echo a 0.5; " + bad});
      const Result result = bisect("true", "sh a").results.at(0);
      EXPECT_EQ(name_of(result.verdict), name_of(verdict)) << good << "\n" << result.summary;
    }
  }

  static bool can_read_fused_code() {
    return __builtin_cpu_supports("fma") && std::filesystem::exists(helper_path("lastbit-llvm"));
  }
};

TEST_F(Bisect, NamesTheCommitTheLineAndTheFusionAndLeavesTheCheckoutAlone) {
  SKIP_UNLESS(can_read_fused_code(), "a CPU with FMA, and LLVM");
  make_example("rotate.cpp");
  shell("echo 'not committed' >>rotate.cpp; echo mine >notes");
  const std::string before = state();
  const Report confirmed =
      bisect("g++ -O2 -mfma -fno-tree-vectorize {flags} rotate.cpp -o rotate", "./rotate");
  expect_rotate(confirmed, "rotate.cpp:9", Basis::removed);
  EXPECT_EQ(confirmed.results.at(0).causes.at(0).flags, "-ffp-contract=off");
  expect_rotate(bisect("g++ -O2 -mfma -fno-tree-vectorize rotate.cpp -o rotate", "./rotate"), "rotate.cpp:9",
                Basis::read_from_code);
  EXPECT_EQ(state(), before);
}

TEST_F(Bisect, NamesTheKernelOnAGpu) {
  SKIP_UNLESS(has_gpu() && find_program("nvcc"), "an NVIDIA GPU and nvcc");
  make_example("rotate.cu");
  const Report report = bisect("nvcc -arch=native {flags} rotate.cu -o rotate", "./rotate");
  expect_rotate(report, "rotate.cu:10", Basis::removed);
  EXPECT_EQ(report.results.at(0).causes.at(0).flags, "-fmad=false");
}

TEST_F(Bisect, AnEditedFormulaIsNotLaidToTheCompiler) {
  SKIP_UNLESS(can_read_fused_code(), "a CPU with FMA, and LLVM");
  const auto source = [](const std::string& formula) {
    return "#include <stdio.h>\n__attribute__((noipa)) float f(float a, float b) {\n  return " + formula +
           ";\n}\nint main() { printf(\"%a\\n\", f(1.1f, 3.3f)); }\n";
  };
  make_history("a.c", {source("a * b + a"), source("a * b + a"), source("a * b * b + 0.5f"),
                       source("a * b * b + 0.5f")});
  for (const char* flags : {"", "{flags}"}) {
    const Result result = bisect(std::string("gcc -O2 -mfma a.c -o a ") + flags, "./a").results.at(0);
    EXPECT_EQ(result.as<DriftDetails>().commit, commit("2"));
    EXPECT_THAT(causes_of(result), ElementsAre("changed-source"));
    EXPECT_EQ(result.location, "a.c:3");
    EXPECT_EQ(result.kernel, "f");
  }
}

const std::string two_functions = R"(#include <stdio.h>
#define K 1.1f
__attribute__((noipa)) float unused(float a, float b, float c) { return a + b + c + 2 * a; }
__attribute__((noipa)) float scale(float a) { return a * K; }
int main() { printf("%a\n", scale(1e-40f)); }
)";

TEST_F(Bisect, NeitherACommentNorAFunctionThatNeverRunsIsBlamed) {
  SKIP_UNLESS(can_read_fused_code(), "a CPU with FMA, and LLVM");
  make_history("a.c", {two_functions,
                       replaced(replaced(replaced(two_functions, "1.1f", "1.2f"), "K; }", "K; }  // Larger."),
                                "2 * a", "b * a")});
  const Result result = bisect("gcc -O2 -mfma a.c -o a", "./a").results.at(0);
  EXPECT_THAT(causes_of(result), ElementsAre("changed-source"));
  EXPECT_THAT(result.kernel, Not("unused"));
  EXPECT_THAT(result.location, Not(::testing::AnyOf("a.c:3", "a.c:4")));
}

TEST_F(Bisect, OfSeveralEditedLinesOneIsNamedOnlyIfItsArithmeticChanged) {
  SKIP_UNLESS(can_read_fused_code(), "a CPU with FMA, and LLVM");
  const auto source = [](const std::string& input, const std::string& body) {
    return "#include <stdio.h>\nvolatile float x = " + input +
           ";\n__attribute__((noipa)) float f(float a) { " + body +
           " }\nint main() { printf(\"%a\\n\", f(x)); }\n";
  };
  const auto line_named = [&](const std::string& edited) {
    std::filesystem::remove_all(path("my project"));
    make_history("a.c", {source("1.1f", "return a * a;"), edited});
    const Result result = bisect("gcc -O2 a.c -o a", "./a").results.at(0);
    EXPECT_THAT(causes_of(result), ElementsAre("changed-source"));
    return result.location;
  };
  EXPECT_EQ(line_named(source("1.2f", "float r = a * a; return r;")), "");
  EXPECT_EQ(line_named(source("1.10f", "return a * a / 3;")), "a.c:3");
}

TEST_F(Bisect, ResultsThatOnlyOneEndWritesAreNoPass) {
  expect_ends(Verdict::inconclusive, {{"echo 1.5 >r.txt", "echo 9.7 >s.txt"},
                                      {R"(printf '\0\1' >r.bin)", ""},
                                      {"", "echo 3 1 2 >classes.txt"},
                                      {"echo loss 1.5 >&2", "echo loss 9.7 >log.txt"}});
  expect_ends(Verdict::pass, {{"echo 1.5 >r.txt", "echo 1.5 >s.txt"}, {"", "echo took 0.$$ s >log.txt"}});
}

TEST_F(Bisect, WhatEachEndRepeatsIsNotTakenForNoise) {
  expect_ends(Verdict::inconclusive,
              {{"echo 0x3fa9c2d1 >r.txt", "echo 0x3fa9c2e7 >r.txt"},
               {"echo worker $$ iterations 12 >&2", "echo worker $$ iterations 19 >&2"},
               {"echo period 2.006 s >&2", "echo period 2.107 s >&2"}});
  const std::string noise = "echo worker $$ took 0.$$ s >&2; date >&2; echo worker $$ >>log";
  expect_ends(Verdict::pass, {{noise, noise}});
  EXPECT_EQ(bisect("sleep 1", "sh a").results.at(0).verdict, Verdict::pass);
}

TEST_F(Bisect, AFlagThatACommitAddsIsNamedWithItsEffect) {
  SKIP_UNLESS(can_read_fused_code(), "a CPU with FMA, and LLVM");
  file("my project/a.c", two_functions);
  make_history("build", {"gcc -O2 a.c -o a $@\n", "gcc -O2 -ffast-math a.c -o a $@\n"});
  for (const char* build : {"sh build", "sh build {flags}"}) {
    const Result result = bisect(build, "./a").results.at(0);
    EXPECT_THAT(causes_of(result), ElementsAre("flush-to-zero"));
    EXPECT_THAT(result.summary, HasSubstr("adds -ffast-math at build:1"));
  }
}

TEST_F(Bisect, FlagsThatNeverReachTheCompilerRuleNothingOut) {
  SKIP_UNLESS(can_read_fused_code(), "a CPU with FMA, and LLVM");
  make_example("rotate.cpp");
  expect_rotate(bisect("IDLE='{flags}' g++ -O2 -mfma -fno-tree-vectorize rotate.cpp -o rotate", "./rotate"),
                "rotate.cpp:9", Basis::read_from_code);
}

TEST_F(Bisect, NamesTheEarliestChangeThatLastsAndMentionsTheOthers) {
  make_history("a", {"echo 1.5 7.5", "echo hello; echo 1.5 7.5", "echo 0.5 7.5", "echo 2.5 7.5",
                     "echo 2.5 7.5", "echo 2.5 8.5"});
  const Report report = bisect("true", "sh a");
  EXPECT_EQ(report.results.at(0).as<DriftDetails>().commit, commit("3"));
  EXPECT_THAT(report.warnings, Contains(HasSubstr(commit("5").substr(0, 10))));
  EXPECT_THAT(report.warnings, Contains(HasSubstr(commit("2").substr(0, 10))));
}

// Each letter is a commit that runs one script. The commit to be named is in upper case.
TEST_F(Bisect, AChangeThatIsFlakyRevertedOrOnlyInTheWordsIsNotNamed) {
  const std::map<char, std::string> scripts{{'a', "echo loss 0.53125"},
                                            {'b', "echo loss 0.753125"},
                                            {'f', "echo loss 0.53125$$1"},
                                            {'x', "echo loss 7.5"},
                                            {'r', "echo 'Loss: 0.531250 (lr 0.1)'"},
                                            {'s', "echo 'Loss: 0.753125 (lr 0.1)'"},
                                            {'p', "echo loss 0.753"},
                                            {'e', "echo loss 0.753125 >&2"},
                                            {'n', "echo quiet"}};
  for (const std::string history : {"aafffaaBb", "aarrrrrSs", "aaaxxaaBb", "abbbbaBbb", "aaaffBbbb",
                                    "aaBbbbsss", "aaBbbbppp", "aBbbnnbbb", "aaaaaBbee"}) {
    std::filesystem::remove_all(path("my project"));
    Strings texts;
    for (const char letter : history) texts.push_back(scripts.at(static_cast<char>(std::tolower(letter))));
    make_history("a", texts);
    const auto named = std::ranges::find_if(history, [](char letter) { return std::isupper(letter) != 0; });
    const Result result = bisect("true", "sh a").results.at(0);
    EXPECT_EQ(result.as<DriftDetails>().commit, commit(std::to_string(named - history.begin()))) << history;
  }
}

TEST_F(Bisect, ResultsOnStandardErrorOrInAFileAreFollowed) {
  for (const std::string place : {">&2", ">out.txt"}) {
    std::filesystem::remove_all(path("my project"));
    const std::string script = "echo lr 0.1; echo took 0.$$ s >&2; echo 1.5 " + place;
    make_history("a", {script, script, replaced(script, "1.5", "2.5")});
    const Result result = bisect("true", "sh a").results.at(0);
    EXPECT_EQ(result.as<DriftDetails>().commit, commit("2")) << place;
    EXPECT_EQ(result.as<DriftDetails>().compared.size(), 2);
  }
}

TEST_F(Bisect, APassNeedsNumbersAndOtherWordsAloneNameNoCommit) {
  make_history("a", {"echo loss 0.5", "echo Loss: 0.5"});
  const Result reworded = bisect("true", "sh a").results.at(0);
  EXPECT_EQ(reworded.verdict, Verdict::inconclusive);
  EXPECT_EQ(reworded.as<DriftDetails>().commit, "");
  EXPECT_EQ(bisect("true", "echo done").results.at(0).verdict, Verdict::inconclusive);
  const Result masked = bisect("true", "sh a", {"--mask", "(?i)loss:?"}).results.at(0);
  EXPECT_EQ(masked.verdict, Verdict::pass);
  EXPECT_NE(masked.digest, bisect("true", "echo 0.75").results.at(0).digest);
}

TEST_F(Bisect, NamesNoCommitWhereABrokenOneMayBeTheFirst) {
  make_history("a", {"echo 1.5", "echo 1.5", "exit 1", "echo 2.5", "echo 2.5"});
  const Result result = bisect("true", "sh a").results.at(0);
  EXPECT_EQ(result.as<DriftDetails>().commit, "");
  EXPECT_THAT(result.as<DriftDetails>().skipped, ElementsAre(commit("2")));
}

TEST_F(Bisect, FollowsAChangeIntoAMergedBranch) {
  make_history("a", {"echo 1.5"});
  shell(
      "c() { git -c user.name=test -c user.email= \"$@\"; }; git checkout -qb side; c commit -q "
      "--allow-empty -m s1; echo 'echo 2.5' >a; c commit -qam s2;"
      "git checkout -q -; c commit -q --allow-empty -m m1; c merge -q --no-edit side; c commit -q "
      "--allow-empty -m m2");
  EXPECT_EQ(bisect("true", "sh a").results.at(0).as<DriftDetails>().commit, commit("s2"));
}

TEST_F(Bisect, EndsThatAgreeVaryOrFailAreNotSearched) {
  make_history("a", {"echo 1.5", "echo 1.5"});
  EXPECT_EQ(bisect("true", "sh a").results.at(0).verdict, Verdict::pass);
  EXPECT_THAT(bisect("true", "sh " + quote_word(path("my project/a"))).results.at(0).summary,
              HasSubstr("use relative paths"));
  const std::string count = quote_word(file("count", "0"));
  const Result noise =
      bisect("true", "n=$(cat " + count + "); echo $((n + 2)) >" + count + "; printf '0x1.0000%02xp0' $n")
          .results.at(0);
  EXPECT_EQ(noise.verdict, Verdict::inconclusive);
  EXPECT_GT(noise.distinct, 1U);
  EXPECT_THAT(bisect("echo no compiler; false", "sh a").results.at(0).summary,
              HasSubstr("does not build: the command exited with status 1: no compiler"));
  EXPECT_THAT(bisect("true", "sleep 60", {"--timeout", "0.2"}).results.at(0).summary, HasSubstr("--timeout"));
}

TEST_F(Bisect, CtrlCLeavesNothingBehind) {
  make_history("a", {"echo 1.5", "kill -INT $PPID; sleep 60", "echo 2.5"});
  const std::string before = state();
  EXPECT_THAT(describe_status(start("true", ". ./a").status), HasSubstr("SIGINT"));
  EXPECT_EQ(state(), before);
  EXPECT_TRUE(std::filesystem::is_empty(path("scratch")));
}

TEST_F(Bisect, AFlagThatChangesOnlyTheLaterCommitIsKnownToReachTheCompiler) {
  SKIP_UNLESS(contains(read_file("/proc/cpuinfo"), " fma "), "a CPU with FMA");
  const auto source = [](const std::string& term) {
    return "#include <cstdio>\nvolatile float d = 7;\nint main() {\n  float s = 0;\n  for (int i = 1; i < "
           "99; ++i) s += " +
           term + ";\n  printf(\"%a\\n\", s);\n}\n";
  };
  make_history("m.cpp", {source("i / d"), source("i * (1.5F / d)")});
  EXPECT_THAT(bisect("g++ -O2 -mfma {flags} m.cpp -o m", "./m").warnings,
              Not(Contains(HasSubstr("do not reach the compiler"))));
}

}  // namespace
}  // namespace lastbit::test
