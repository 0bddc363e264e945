// `check --against` and `flags --inputs`, beyond what tests/cases holds.
#include "probes/comparisons/comparison.h"
#include <cstring>
#include <numeric>
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using Against = OnEachTarget;

// Both define f, as two versions of one header do.
constexpr const char* old_version = "float f(float x) { return x + x; }";
constexpr const char* new_version = R"(
float f(float x) {
  const unsigned bits = __float_as_uint(x);
  const unsigned kind = bits * 2654435761u >> 24;
  const unsigned y = __float_as_uint(x + x);
  return __uint_as_float(kind == 0 ? y + 1 : kind == 1 ? y + 9 : kind == 2 ? 0x7fc00001 : kind == 3 ? y ^ 0x80000000 : y);
})";

TEST_P(Against, TilesOnAGpuCountAsTheHostDoes) {
  Heartbeat heartbeat;
  Target target = open_target(parse_target(GetParam()));
  const ComparisonRule rule;
  std::vector<CompiledSubject> compiled;
  std::vector<std::unique_ptr<Subject>> subjects;
  std::vector<Contender> sides;
  for (const auto& [name, text] : {std::pair{"new.h", new_version}, {"old.h", old_version}}) {
    const SubjectSource source{name, rule, UserFunction{file(name, text), "f"}};
    compiled.push_back(compile_together(*target.compiler, {source}, {}).at(0));
    sides.push_back(
        {target, source, {}, *subjects.emplace_back(load_subject(*target.device, compiled.back()))});
  }
  Comparer comparer(sides[0], sides[1], difference_problem(rule, {.ulps = 2}), heartbeat);
  for (const char* range : {"-1.3e-38:7e-39", "1.1e38:inf"}) {
    const FunctionInputs inputs(rule, "all", 0, parse_domain({range}, rule));
    const kernels::FilterTotals fast = comparer.compare(inputs, {5, inputs.size()});
    const kernels::FilterTotals plain = comparer.compare_on_host(inputs, {5, inputs.size()});
    EXPECT_EQ(std::memcmp(&fast, &plain, sizeof fast), 0) << range;
    std::uint64_t planted = 0;
    for (std::uint64_t i = 5; i < inputs.size(); ++i)
      planted += static_cast<std::uint32_t>(inputs[i].a) * 2654435761U >> 24U < 4 ? 1 : 0;
    EXPECT_EQ(std::accumulate(std::begin(fast.count), std::end(fast.count), 0ULL), planted) << range;
  }
}

TEST_P(Against, ShardsMergeIntoTheWholeResultUnlessTheOtherFunctionHasChanged) {
  const Strings command{"check",     file("new.h", new_version) + ":f",
                        "--against", file("old.h", old_version) + ":f",
                        "--range",   "1:3",
                        "--target",  GetParam()};
  const Ran whole = lastbit_json(command);
  EXPECT_EQ(whole.result().checked, (3U << 22U) + 1);
  for (const std::string part : {"1", "2"})
    lastbit(joined(command, {"--shard", part + "/2", "--json", path(part)}));
  EXPECT_EQ(lastbit_json({"report", path("1"), path("2")}).result(), whole.result());
  file("old.h", "float f(float x) { return 3 * x; }");
  lastbit(joined(command, {"--shard", "2/2", "--json", path("2")}));
  EXPECT_THAT(lastbit({"report", path("1"), path("2")}).errors, HasSubstr("has changed"));
}

TEST_P(Against, TheOtherMayRunOnTheCpu) {
  const std::string root = file("root.h", "#include <math.h>\nfloat f(float x) { return sqrtf(x); }") + ":f";
  const Ran ran =
      on_target({"check", root, "--against", root, "--against-target", "cpu", "--range", "0.3:70"});
  EXPECT_EQ(ran.result().verdict, Verdict::pass);
  EXPECT_THAT(ran.result().as<ComparisonDetails>().against_build, StartsWith("on cpu"));
}

TEST_P(Against, ACrashInEitherIsFoundWithItsInput) {
  const std::string sound = file("a.h", "int f(unsigned short x) { return x; }") + ":f";
  const std::string crashing =
      file("b.h", "int f(unsigned short x) { if (x == 777) *(volatile int*)8 = 0; return x; }") + ":f";
  const Ran ran = on_target({"check", sound, "--against", crashing});
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.result().witnesses.at(0).inputs, ElementsAre("0x0309"));
}

TEST_P(Against, SignaturesThatDifferAreRefused) {
  const std::string header = file("a.h",
                                  "float f(float x) { return x; }\ndouble g(float x) { return x; }\nfloat "
                                  "h(float x, float) { return x; }");
  for (const char* other : {":g", ":h"})
    EXPECT_THAT(on_target({"check", header + ":f", "--against", header + other}).errors,
                HasSubstr("takes 1 operand of f32 and returns f32, but"));
}

LASTBIT_ON_EACH_TARGET(Against);

}  // namespace
}  // namespace lastbit::test
