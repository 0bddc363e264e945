#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Reproducers : public OnEachTarget {
 protected:
  // Runs the command that the file's own comment gives.
  static Finished run_from_comment(const Path& file) {
    const Strings lines = lines_of(read_file(file));
    const auto command = std::ranges::find(lines, "//") + 1;
    return run({.words = {"sh", "-c", command->substr(3)}, .folder = file.parent_path()});
  }

  Report reproduced(const Strings& command, std::size_t at_least) {
    const Ran ran = on_target(joined(command, {"--reproducer", path("out")}));
    EXPECT_THAT(ran.report.warnings, ElementsAre());
    EXPECT_GE(ran.report.reproducers.size(), at_least) << ran.errors;
    EXPECT_EQ(
        std::ssize(ran.report.reproducers),
        std::ranges::count_if(ran.report.results, [](const Result& own) { return !own.causes.empty(); }));
    for (const Reproducer& one : ran.report.reproducers) EXPECT_EQ(one.shown, true) << one.file;
    return ran.report;
  }
};

TEST_P(Reproducers, OneStandsWithoutTheUsersFilesAndStopsShowingOnceMended) {
  file("a $(b) 'c'/inc/shift.h",
       "#pragma once\n#include <cstdint>\ninline std::uint32_t shifted(std::uint16_t x) { return "
       "std::uint32_t{x} << BITS; }\n");
  const std::string header =
      file("a $(b) 'c'/f.h",
           "/*\n#include <shift.h>\n*/\n#ifdef NEVER\n#include <shift.h>\n#endif\n#define NAMED "
           "<shift.h>\n#include NAMED\n#include <shift.h>\nunsigned f(const unsigned short& "
           "x) { return shifted(x) | (x == 7); }\nint main() {}\n");
  const Report report = reproduced(
      {"check", header + ":f", "--as", "cast.bf16.f32", "-DBITS=16", "-I", path("a $(b) 'c'/inc")}, 1);
  std::filesystem::remove_all(path("a $(b) 'c'"));
  const Path source = report.reproducers.at(0).file;
  const Finished shown = run_from_comment(source);
  EXPECT_EQ(describe_status(shown.status), "exited with status 1") << shown.errors;
  EXPECT_EQ(shown.output, "0x0007 gave 0x00070001, expected 0x00070000: reproduced\n");
  write_file(source, replaced(read_file(source), " | (x == 7)", ""));
  EXPECT_TRUE(run_from_comment(source).succeeded());
}

TEST_P(Reproducers, AFaultInOneLaneAndACrashAreShown) {
  const std::string header = file("f.h", R"(struct Pair { unsigned low, high; };
Pair packed(unsigned x) { return {x << 16, (x & 0xffff0000) | (x >> 16 == 9)}; }
Pair apart(unsigned short x, unsigned short y) { return {unsigned{x} << 16, unsigned{y} << 16 | (y == 9)}; }
template <class T> T lesser(T a, T b) { return a < b ? a : b; }
unsigned crashes(unsigned short x) { if (x == 3) *(volatile int*)0 = 0; return unsigned{x} << 16; })");
  for (const char* function : {":packed", ":apart", ":crashes"})
    reproduced({"check", header + function, "--as", "cast.bf16.f32"}, 1);
  reproduced({"check", header + ":lesser", "--as", "minimum.f64", "--inputs", "edges"}, 1);
}

TEST_P(Reproducers, SubjectsThatNoPlainCallReachesAreShown) {
  const std::string header = "tests/cases/functions/signatures.h:";
  reproduced({"check", header + "Brain", "--as", "cast.f32.bf16.rz", "--range", "1:2"}, 1);
  reproduced({"check", header + "flipped", "--as", "abs.f16"}, 1);
  reproduced({"check", header + "in_place", "--as", "add.f32", "--inputs", "edges"}, 1);
}

TEST_P(Reproducers, BuiltInSubjectsAndContractionsAreShown) {
  reproduced({"sweep", "fmin.f32", "--subject", "compare-select", "--inputs", "edges"}, 1);
  reproduced({"sweep", "cast.f64.i32.rz", "--subject", "static_cast", "--inputs", "boundaries"}, 0);
  reproduced({"sweep", "contract.f32", "--subject", "rotation (alone)"}, GetParam() == "cpu" ? 0 : 1);
}

LASTBIT_ON_EACH_TARGET(Reproducers);

TEST_F(WithFiles, AModelledFindingGetsAHipReproducerThatIsNotCalledShown) {
  SKIP_UNLESS(can_model("gfx90a"), "Clang and LLVM");
  const Ran ran = lastbit_json({"sweep", "fmin.f32", "--subject", "fminf", "--inputs", "edges", "--target",
                                "amdgpu:gfx90a", "--flags=-fno-honor-nans", "--reproducer", path("out")});
  const Reproducer& one = ran.report.reproducers.at(0);
  EXPECT_EQ(one.shown, std::nullopt);
  EXPECT_THAT(one.command, StartsWith("hipcc"));
  EXPECT_THAT(one.command, HasSubstr("--offload-arch=gfx90a -O2 -fno-honor-nans"));
  EXPECT_THAT(read_file(one.file), HasSubstr("Modelled, not measured"));
}

}  // namespace
}  // namespace lastbit::test
