#include "reports/json/json.h"

#include "targets/flag_sets.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

// "kind by flags" for each cause of the one result with this flag set and, if given, subject.
Strings traced(const Ran& ran, const std::string& flag_set, const std::string& id = "flags",
               const std::string& subject = "") {
  for (const Result& result : ran.report.results) {
    if (result.flag_set != flag_set || result.id != id || (!subject.empty() && result.subject != subject))
      continue;
    Strings causes;
    for (const Cause& cause : result.causes)
      causes.push_back(name_of(cause.kind) + " by " + cause.flags +
                       (cause.witness ? "" : " with no witness"));
    return causes;
  }
  return {"no such result in " + ran.output + ran.errors};
}

class Flags : public OnEachTarget {
 protected:
  static std::string on_cpu_else(const char* cpu, const char* gpu) { return GetParam() == "cpu" ? cpu : gpu; }
};

TEST_P(Flags, FastMathIsReducedToThePartThatMakesEachChange) {
  const Ran ran = on_target({"flags", "--flag-set", "fast-math"});
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(traced(ran, "fast-math", "flush.f32", "a*b"),
              ElementsAre("flush-to-zero by " + on_cpu_else("-l:crtfastmath.o", "-ftz=true")));
  EXPECT_THAT(traced(ran, "fast-math", "div.f32", "a/3"),
              ElementsAre("approximate-division by " + on_cpu_else("-freciprocal-math", "-prec-div=false")));
  if (GetParam() == "cpu") {
    EXPECT_THAT(traced(ran, "fast-math", "reassociate.f32", "a+b-a"),
                ElementsAre("reassociation by -fno-signed-zeros -fno-trapping-math -fassociative-math"));
  } else {
    EXPECT_THAT(traced(ran, "fast-math", "sqrt.f32"),
                ElementsAre("approximate-function by -prec-sqrt=false"));
    EXPECT_THAT(traced(ran, "fast-math", "sin.f32"),
                ::testing::Contains("approximate-function by --use_fast_math"));
  }
}

TEST_P(Flags, AUsersFunctionGetsBothOfItsCausesAndAnIdleFlagAWarning) {
  const std::string header =
      file("f.h", "struct V { float x, y; };\nV f(V v, int n) { return {v.x / 3, v.y * n}; }");
  const Ran ran =
      on_target({"flags", header + ":f", "--flag-set", "fast-math", "--flag-set", "idle=-DUNUSED"});
  EXPECT_THAT(traced(ran, "fast-math"), ::testing::UnorderedElementsAre(StartsWith("flush-to-zero"),
                                                                        StartsWith("approximate-division")));
  EXPECT_THAT(ran.report.warnings, ElementsAre(HasSubstr("idle")));
  EXPECT_THAT(
      on_target({"flags", header + ":f", "--flag-set", "default", "--flags", "-DUNUSED"}).report.warnings,
      ElementsAre(HasSubstr("-DUNUSED had no effect")));
}

TEST_P(Flags, AFunctionThatItCannotFeedIsRefused) {
  const Ran ran = on_target({"flags", file("f.h", "void f(float** x) { **x = 1; }") + ":f"});
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.errors, HasSubstr("wrong signature"));
}

TEST_P(Flags, ABaselineFailsUnderFastMathNamingEachCauseAndPassesOnARerun) {
  const Strings command{"flags", "--flag-set", "default", "--target", GetParam()};
  const auto with = [&](Strings more) {
    more.insert(more.begin(), command.begin(), command.end());
    return more;
  };
  ASSERT_EQ(lastbit(with({"--json", path("lock.json")})).status, 0);
  EXPECT_EQ(lastbit(with({"--baseline", path("lock.json")})).status, 0);
  const Ran changed = lastbit_json(
      with({"--baseline", path("lock.json"), "--flags", on_cpu_else("-ffast-math", "--use_fast_math")}));
  EXPECT_EQ(changed.status, 1);
  Strings kinds;
  for (const Result& change : changed.report.changes.value()) {
    EXPECT_FALSE(change.causes.empty()) << change.subject;
    for (const Cause& cause : change.causes) append_once(kinds, name_of(cause.kind));
  }
  EXPECT_THAT(kinds, ::testing::IsSupersetOf(Strings{"flush-to-zero", "approximate-division",
                                                     on_cpu_else("reassociation", "approximate-function")}));
}

TEST_P(Flags, WhatAFunctionWritesThroughAReferenceIsCompared) {
  const std::string header = file("f.h", "int f(float x, float& third) { third = x / 3; return 0; }");
  EXPECT_THAT(traced(on_target({"flags", header + ":f", "--flag-set", "fast-math"}), "fast-math"),
              ::testing::Contains(StartsWith("approximate-division")));
}

LASTBIT_ON_EACH_TARGET(Flags);

class HostFlags : public WithFiles {
 protected:
  Ran function(const std::string& source, const Strings& more) {
    return lastbit_json(joined({"flags", file("f.h", source) + ":f", "--target", "cpu"}, more));
  }

  Ran program(const std::string& source, const Strings& more, const std::string& flags = "{flags}") {
    file("main.cpp", "#include <cstdio>\n#include <unistd.h>\nint main() {" + source + "}");
    Command command{.words = {helper_path("lastbit"), "flags", "--build", "c++ -O2 main.cpp -o main " + flags,
                              "--run", "./main", "--json", "-"},
                    .folder = path("")};
    append(command.words, more);
    const Finished finished = run(command);
    Ran ran{finished.status / 256, finished.output, finished.errors};
    if (!ran.output.empty()) ran.report = report_from_json(ran.output, "output");
    return ran;
  }
};

TEST_F(HostFlags, TwoCompilersStandSideBySide) {
  SKIP_UNLESS(find_program("clang++-19") && __builtin_cpu_supports("fma"), "clang++-19 and FMA");
  // GCC fuses across statements by default, and Clang does not.
  const std::string header =
      file("f.h", "float f(float a, float b, float c) { float p = a * b; return p + c; }");
  const Ran ran = lastbit_json({"flags", header + ":f", "--target", "cpu", "--compiler", "g++", "--compiler",
                                "clang++-19", "--flag-set", "default"});
  ASSERT_EQ(ran.report.results.size(), 2U) << ran.errors;
  EXPECT_EQ(ran.report.results[1].compiler, "clang++-19");
  EXPECT_THAT(causes_of(ran.report.results[1]), ElementsAre(StartsWith("contraction")));
}

TEST_F(HostFlags, AProgramsLinesAreEachTracedAndItsFolderIsLeftAlone) {
  const Ran ran =
      program(R"(volatile float tiny = 1e-38f, five = 5; printf("same\n%a\n%a\n", tiny * 0.25f, five / 3);)",
              {"--flag-set", "fast-math", "--flag-set", "broken=-fnonsense"});
  EXPECT_THAT(traced(ran, "fast-math"),
              ElementsAre("flush-to-zero by -l:crtfastmath.o", "approximate-division by -freciprocal-math"));
  EXPECT_EQ(ran.report.results.at(1).as<DriftDetails>().first, 2U);
  EXPECT_EQ(ran.report.results.at(2).verdict, Verdict::unavailable);
  EXPECT_FALSE(std::filesystem::exists(path("main")));
}

TEST_F(HostFlags, ATestProgramThatStartsToFailIsTracedToo) {
  const Ran ran = program(R"(volatile float five = 5; puts("ran"); return five / 3 != 0x1.aaaaaap0f;)",
                          {"--flag-set", "reciprocal"});
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(traced(ran, "reciprocal"), ElementsAre("approximate-division by -freciprocal-math"));
}

TEST_F(HostFlags, AProgramThatVariesByItselfBlamesNoFlag) {
  const Ran ran = program(R"(printf("%d\n", getpid());)", {});
  EXPECT_EQ(ran.status, 3);
  EXPECT_EQ(ran.result().verdict, Verdict::inconclusive);
  EXPECT_THAT(ran.result().causes, ElementsAre());
  EXPECT_THAT(program("nonsense", {}).errors, HasSubstr("nonsense"));
}

TEST_F(HostFlags, AProgramPassesOnlyIfNumbersWereCompared) {
  const Strings set{"--flag-set", "reciprocal"};
  const Ran silent = program(R"(puts("saved to out2.txt");)", set);
  EXPECT_EQ(silent.status, 3);
  for (const Result& result : silent.report.results) EXPECT_EQ(result.verdict, Verdict::inconclusive);
  const Ran logged =
      program(R"(volatile float five = 5; puts("go"); fprintf(stderr, "%a\n", five / 3);)", set);
  EXPECT_THAT(traced(logged, "reciprocal"), ElementsAre("approximate-division by -freciprocal-math"));
  EXPECT_EQ(program(R"(puts("1.5");)", set).status, 0);
}

TEST_F(HostFlags, AFlagThatReachesNoCompilerDoesNotPass) {
  const Ran ran = program(R"(puts("1.5");)", {"--flag-set", "fast-math"}, "# {flags}");
  EXPECT_EQ(ran.report.results.at(1).verdict, Verdict::inconclusive);
}

TEST_F(HostFlags, AStampOfTheBuildIsLaidToNoFlag) {
  const Ran ran = program(R"(printf("%d\n", STAMP);)", {"--flag-set", "O3"}, "-DSTAMP=$$ {flags}");
  EXPECT_EQ(ran.report.results.at(1).verdict, Verdict::inconclusive);
  EXPECT_THAT(causes_of(ran.report.results[1]), ElementsAre());
}

TEST_F(HostFlags, AFunctionThatThrowsFailsWithItsInput) {
  const Ran ran = function(
      "#include <stdexcept>\nfloat f(float x) { if (x == 1) throw std::domain_error(\"bad one\"); return x; "
      "}",
      {"--flag-set", "O1"});
  EXPECT_EQ(ran.status, 1);
  ASSERT_EQ(ran.report.results.size(), 2U);
  for (const Result& result : ran.report.results) {
    EXPECT_EQ(result.verdict, Verdict::fail);
    EXPECT_THAT(result.witnesses.at(0).inputs, ElementsAre("0x3f800000"));
    EXPECT_THAT(result.causes.at(0).detail, HasSubstr("bad one"));
  }
}

TEST_F(HostFlags, AFunctionWithStateBlamesNoFlag) {
  const Ran ran = function("float f(float x) { static float sum; return sum += 1; }",
                           {"--flag-set", "O1", "--jobs", "1"});
  EXPECT_EQ(ran.status, 3);
}

TEST_F(HostFlags, TheDigestHoldsWhichNanCameBack) {
  const auto digest = [&](const std::string& sign) {
    return function("float f(float x) { return x > 0 ? x : " + sign + "__builtin_nanf(\"\"); }",
                    {"--flag-set", "default"})
        .result()
        .digest;
  };
  EXPECT_NE(digest("+"), digest("-"));
}

TEST_F(HostFlags, AnOptionThatWouldBeIgnoredIsRefused) {
  for (const char* options : {"--inputs nan-first", "--subject expf", "--as exp.f32 --subject expf",
                              "--max-ulp 1", "--flag-set O1 --flag-set ftz"})
    EXPECT_EQ(function("float f(float x) { return x; }", split_words(options)).status, 2) << options;
  for (const char* options :
       {"--inputs edges", "--seed 7", "--target cpu --target cuda", "--compiler g++ --compiler clang++"})
    EXPECT_EQ(program("", split_words(options)).status, 2) << options;
}

TEST_F(HostFlags, AFileOfFlagSetsIsReadAsEditorsSaveIt) {
  FlagSetChoice choice;
  choice.define("\xef\xbb\xbf# ours\r\n\r\n strict = -O2 -DNAME='a b'  # why\r\n", "sets.txt");
  EXPECT_EQ(choice.own.at(0).name, "strict");
  EXPECT_THAT(choice.own[0].flags, ElementsAre("-O2", "-DNAME=a b"));
  EXPECT_THAT(message_of<InputError>([&] { choice.define("a=-O1\n-ffp-contract=off\n", "sets.txt"); }),
              StartsWith("sets.txt:2:"));
}

}  // namespace
}  // namespace lastbit::test
