// lastbit_add_baseline_check in small projects. The project's own program says whether its answer has
// changed, and the check must agree with it.
#include "targets/target.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

// Fast-math folds the rounding away, flushing loses the tiny product, and an FMA keeps the last term's error.
constexpr const char* subject_header = R"(#include <scale.h>
inline float f(float x) {
  const float rounded = (x + 12582912.f) - 12582912.f;
  return x < 1e-30f ? x * SCALE : x > 2 ? x * x - 6.5f : rounded + OFFSET;
})";
constexpr const char* scale_header = R"(#define SCALE 0.25f
#if defined(BUMP) || __cplusplus != 201703L
#define OFFSET 1
#else
#define OFFSET 0
#endif
)";
constexpr const char* main_source = R"(#include <cstdio>
float call(float);
int main() { for (float x : (float[]){1.25f, 1e-38f, 2.55f}) std::printf("%a\n", call(x)); })";

// Each hook is a line of CMake that a test may set on the command line.
constexpr const char* project = R"(cmake_minimum_required(VERSION 3.20)
project(k CXX)
set(CMAKE_CXX_STANDARD 17)
include("${GATE}")
enable_testing()
cmake_language(EVAL CODE "${BEFORE}")
add_library(headers INTERFACE)
target_include_directories(headers INTERFACE "my include")
add_library(kernels STATIC call.cpp)
target_link_libraries(kernels PUBLIC headers)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE kernels)
add_executable(unrelated EXCLUDE_FROM_ALL main.cpp call.cpp)
lastbit_add_baseline_check(NAME f BASELINE f.json ${FOLLOW} COMMAND flags f.h:f --flag-set default ${MORE})
cmake_language(EVAL CODE "${AFTER}")
)";

class Gate : public WithFiles {
 protected:
  void SetUp() override {
    SKIP_UNLESS(find_program("cmake") && find_program("ninja") && find_program("make"),
                "CMake, Ninja and make");
    file("CMakeLists.txt", project);
    file("f.h", subject_header);
    file("my include/scale.h", scale_header);
    file("call.cpp", "#include \"f.h\"\nfloat call(float x) { return f(x); }");
    file("main.cpp", main_source);
  }

  [[nodiscard]] Finished in_project(const Strings& words) const {
    return run({.words = words, .folder = path("")});
  }

  // Settings last for one call.
  Finished configure(const Strings& settings) {
    const Strings usual{"cmake",
                        "-S.",
                        "-Bbuild",
                        "-G" + generator,
                        "-UAFTER",
                        "-UBEFORE",
                        "-DCMAKE_CXX_FLAGS=",
                        "-DCMAKE_BUILD_TYPE=Release",
                        "-DCMAKE_CXX_FLAGS_RELEASE=-O2",
                        "-DFOLLOW=" + follow,
                        "-DGATE=" + std::filesystem::absolute("cmake/LastbitBaseline.cmake").string(),
                        "-DLASTBIT_EXECUTABLE=" + helper_path("lastbit").string()};
    return in_project(joined(usual, settings));
  }

  [[nodiscard]] Finished build(const std::string& target) const {
    return in_project({"cmake", "--build", "build", "--config", configuration, "--target", target});
  }

  [[nodiscard]] std::string answer() const {
    const Finished built = build("app");
    EXPECT_TRUE(built.succeeded()) << built.output << built.errors;
    return in_project({contains(generator, "Multi") ? "build/" + configuration + "/app" : "build/app"})
        .output;
  }

  [[nodiscard]] Finished check() const {
    return in_project({"ctest", "--test-dir", "build", "-C", configuration, "--output-on-failure"});
  }

  void accept(const Strings& settings = {}) {
    const Finished configured = configure(settings);
    ASSERT_TRUE(configured.succeeded()) << configured.errors;
    accepted_ = answer();
    const Finished written = build("f-accept");
    ASSERT_TRUE(written.succeeded()) << written.output << written.errors;
  }

  void expect_change(bool changes, const Strings& settings) {
    SCOPED_TRACE(join_words(settings));
    const Finished configured = configure(settings);
    ASSERT_TRUE(configured.succeeded()) << configured.errors;
    EXPECT_EQ(answer() != accepted_, changes);
    const Finished checked = check();
    EXPECT_EQ(!checked.succeeded(), changes) << checked.output;
    if (changes) {
      EXPECT_THAT(checked.output, HasSubstr("from the baseline"));
    }
  }

  std::string generator = "Ninja";
  std::string configuration = "Release";
  std::string follow = "TARGET;app";

 private:
  std::string accepted_;
};

TEST_F(Gate, FailsHoweverFastMathArrives) {
  accept();
  for (const char* setting :
       {"-DCMAKE_CXX_FLAGS_RELEASE=-Ofast", "-DBEFORE=add_definitions(-ffast-math)",
        "-DAFTER=target_compile_options(headers INTERFACE $<$<CONFIG:Release>:-ffast-math>)",
        "-DAFTER=set_target_properties(kernels PROPERTIES COMPILE_FLAGS -ffast-math)",
        "-DAFTER=set_source_files_properties(call.cpp PROPERTIES COMPILE_OPTIONS -ffast-math)",
        "-DAFTER=target_link_libraries(kernels INTERFACE -ffast-math)"})
    expect_change(true, {setting});
}

TEST_F(Gate, FollowsDefinitionsTheStandardAndTheInstructionSet) {
  generator = "Unix Makefiles";
  accept();
  expect_change(true, {"-DAFTER=target_compile_definitions(headers INTERFACE BUMP=a[1])"});
  expect_change(true, {"-DAFTER=target_compile_features(headers INTERFACE cxx_std_20)"});
  expect_change(true, {"-DAFTER=set_target_properties(kernels PROPERTIES CXX_STANDARD 14)"});
  expect_change(true, {"-DAFTER=target_link_options(app PRIVATE -ffast-math)"});
  if (__builtin_cpu_supports("fma")) expect_change(true, {"-DBEFORE=add_compile_options(-mfma)"});
}

TEST_F(Gate, FollowsWhatASourceSetsBeforeItIncludesTheFunction) {
  accept();
  const std::string call = read_file(path("call.cpp"));
  for (const auto& [lines, changes] : std::vector<std::pair<std::string, bool>>{
           {"#pragma GCC optimize(\"fast-math\")\n", true},
           {"#ifndef OTHER /* two\nlines */\n  # define BUMP \\\n  a[1]\n#endif\n", true},
           {"#if 0\n#define BUMP a[1]\n#endif\n// #pragma GCC optimize(\"fast-math\")\n#define OTHER 1\n",
            false}}) {
    file("call.cpp", lines + call);
    expect_change(changes, {});
  }
}

TEST_F(Gate, PassesFlagsThatDoNotReachTheFunction) {
  accept();
  for (const char* setting :
       {"-DAFTER=target_compile_options(unrelated PRIVATE -ffast-math)",
        "-DAFTER=target_compile_options(app PRIVATE -ffast-math)",
        "-DBEFORE=add_compile_options($<$<CONFIG:Debug>:-ffast-math> -Wall -Werror -g -fPIE -fno-exceptions)",
        "-DCMAKE_CXX_FLAGS=-ffast-math -fno-fast-math -fsanitize=undefined"})
    expect_change(false, {setting});
}

TEST_F(Gate, TakesTheConfigurationThatIsTested) {
  generator = "Ninja Multi-Config";
  follow = "TARGET;headers";
  const Strings settings{"-DBEFORE=add_compile_options($<$<CONFIG:RelWithDebInfo>:-ffast-math>)"};
  accept(settings);
  expect_change(false, settings);
  configuration = "RelWithDebInfo";
  expect_change(true, settings);
}

TEST_F(Gate, WithoutATargetTheBuildTypesFlagsCount) {
  follow = "";
  const std::string more = "-DMORE=--target;cpu;-I;my include;--flags=";
  accept({more});
  expect_change(false, {more});
  expect_change(true, {more + "-O2", "-DCMAKE_CXX_FLAGS=-O2", "-DCMAKE_CXX_FLAGS_RELEASE=-Ofast"});
}

TEST_F(Gate, SourcesThatDisagreeNeedACheckEach) {
  file("other.cpp", "#include \"f.h\"\nfloat other(float x) { return f(x); }");
  file("CMakeLists.txt", project + std::string("target_sources(app PRIVATE other.cpp)"));
  accept({"-DAFTER=target_compile_definitions(app PRIVATE UNUSED)"});
  const std::string baseline = read_file(path("f.json"));
  const Strings two_ways{"-DAFTER=target_compile_options(app PRIVATE -ffast-math)"};
  ASSERT_TRUE(configure(two_ways).succeeded());
  EXPECT_FALSE(check().succeeded());
  EXPECT_FALSE(build("f-accept").succeeded());
  EXPECT_EQ(read_file(path("f.json")), baseline);
  follow = "TARGET;app;SOURCE;call.cpp";
  ASSERT_TRUE(configure(two_ways).succeeded());
  EXPECT_TRUE(check().succeeded());
}

TEST_F(Gate, ACudaTargetIsBuiltWithItsNvccAndItsOptions) {
  SKIP_UNLESS(find_program("nvcc"), "nvcc");
  file("k.cu", "__global__ void k(float* x) { x[0] = x[1] / x[2]; }");
  file("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 80)
project(k CUDA)
include("${GATE}")
enable_testing()
add_library(k STATIC k.cu)
target_include_directories(k PRIVATE "my include")
target_compile_options(k PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math>)
lastbit_add_baseline_check(NAME f BASELINE f.json TARGET k COMMAND check k.cu:f --as div.f32)
)");
  // Stands in for lastbit, which would need a GPU.
  std::filesystem::permissions(file("echo", "#!/bin/sh\nprintf '%s\\n' \"$@\"\nexit 1"),
                               std::filesystem::perms::owner_all);
  ASSERT_TRUE(configure({"-DLASTBIT_EXECUTABLE=" + path("echo")}).succeeded());
  const Strings words = lines_of(check().output);
  EXPECT_THAT(words, ::testing::IsSupersetOf(
                         Strings{"--target=cuda", "--compiler=" + find_program("nvcc")->string()}));
  const auto flags =
      std::ranges::find_if(words, [](const std::string& word) { return word.starts_with("--flags="); });
  ASSERT_NE(flags, words.end());
  const Strings given = split_words(flags->substr(flags->find('=') + 1));
  EXPECT_THAT(given, ::testing::IsSupersetOf(Strings{"--use_fast_math", path("my include")}));
  const auto nvcc = open_compiler({.backend = &cuda_backend, .architecture = "sm_90", .compiler = "nvcc"});
  EXPECT_THAT(nvcc->compile({read_file(path("k.cu")), given}), StartsWith("\177ELF"));
}

TEST_F(Gate, ATargetThatTheCommandWouldIgnoreIsRefused) {
  const Finished configured = configure(
      {"-DAFTER=lastbit_add_baseline_check(NAME g BASELINE g.json TARGET app COMMAND repeat -- true)"});
  EXPECT_FALSE(configured.succeeded());
  EXPECT_THAT(configured.errors, HasSubstr("TARGET_FILE:app"));
}

}  // namespace
}  // namespace lastbit::test
