// Whatever a build reads, a change in it is noticed by the cache and by a checkpoint.
#include "targets/target.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

class BuildInputs : public WithFiles {
 protected:
  void SetUp() override {
    file("f.h", "float impl(float, float);\ninline float f(float a, float b) { return impl(a, b); }");
  }

  // Runs in the scratch folder, with $op as the operator and impl.o made from it.
  void shell(const std::string& script, const std::string& op) {
    file("impl.cpp", "float impl(float a, float b) { return a " + op + " b; }");
    const Finished finished = run({.words = {"sh", "-ec", "c++ -fPIC -c impl.cpp; " + script},
                                   .folder = path(""),
                                   .environment = {"op=" + op}});
    ASSERT_TRUE(finished.succeeded()) << finished.errors;
  }

  int check(const Strings& more, const Strings& environment = {}) {
    const Strings words{
        helper_path("lastbit"), "check", "f.h:f", "--as", "add.f32", "--inputs", "edges", "--target", "cpu"};
    last = run({.words = joined(words, more), .folder = path(""), .environment = environment});
    return last.status / 256;
  }

  // The function adds after the first run of the script, and subtracts after the second.
  void expect_noticed(const std::string& script, const Strings& more, const Strings& environment = {}) {
    shell(script, "+");
    EXPECT_EQ(check(more, environment), 0) << script << last.errors;
    shell(script, "-");
    EXPECT_EQ(check(more, environment), 1) << script << last.errors;
  }

  Finished last;
};

TEST_F(BuildInputs, TheCacheNoticesWhatIsLinked) {
  expect_noticed("ar rcs libimpl.a impl.o", {"--flags=-L. -limpl"});
  expect_noticed("echo 'INPUT(impl.o)' >script.ld", {"--flags=-Wl,script.ld"});
  expect_noticed("echo impl.o >inner; echo @inner >outer", {"--flags=@outer"});
  expect_noticed("ar rcsT libthin.a impl.o", {"--flags=-lthin"}, {"LIBRARY_PATH=" + path("")});
  expect_noticed("true", {"--flags=impl.cpp"});
  expect_noticed(
      "mkdir -p near; if [ $op = + ]; then ar rcs libx.a impl.o; else ar rcs near/libx.a impl.o; fi",
      {"--flags=-Lnear -L. -lx"});
}

TEST_F(BuildInputs, TheCacheNoticesWhatSteersTheCompiler) {
  file("f.h", "#include <op.h>\ninline float f(float a, float b) { return a OP b; }");
  expect_noticed("mkdir -p far near; echo \"#define OP $op\" >$([ $op = + ] && echo far || echo near)/op.h",
                 {}, {"CPATH=near:far"});
  // No macro shows this flag, and the command line stays the same.
  file("f.h", "inline float f(float a, float b) { return a + b * (1.00000001 == 1 ? -1 : 1); }");
  const std::string flag = "$([ $op = + ] || echo -fsingle-precision-constant)";
  expect_noticed("echo -O2 " + flag + " >options", {"--compiler=g++", "--flags=@options"});
  expect_noticed(R"(printf '#!/bin/sh\nexec g++ "$@" %s' ")" + flag + "\" >cc; chmod +x cc",
                 {"--compiler=./cc"});
}

TEST_F(BuildInputs, AnUnchangedBuildIsNotCompiledAgain) {
  shell(R"(ar rcs libimpl.a impl.o; printf '#!/bin/sh\necho "$*" >>log\nexec c++ "$@"' >cc; chmod +x cc)",
        "+");
  const auto compilations = [&] {
    file("log", "");
    EXPECT_EQ(check({"--compiler=./cc", "--flags=-L. -limpl"}), 0);
    return std::ranges::count_if(lines_of(read_file(path("log"))), [](const std::string& line) {
      return contains(line, "-x c++ - ") && !contains(line, "-###");
    });
  };
  EXPECT_EQ(compilations(), 1);
  EXPECT_EQ(compilations(), 0);
}

TEST_F(BuildInputs, ACheckpointNoticesALibraryThatAnotherLoads) {
  file("f.h", "float outer(float, float);\ninline float f(float a, float b) { return outer(a, b); }");
  file("outer.cpp", "float impl(float, float);\nfloat outer(float a, float b) { return impl(a, b); }");
  const std::string inner = "c++ -shared impl.o -o libimpl.so";
  shell(inner + "; c++ -shared -fPIC outer.cpp -L. -limpl -Wl,-rpath,$PWD -o libouter.so", "+");
  const Strings more{"--flags=-L. -louter -Wl,-rpath," + path(""), "--resume=checkpoint"};
  EXPECT_EQ(check(more), 0) << last.errors;
  shell(inner, "+");
  EXPECT_EQ(check(more), 0) << last.errors;
  shell(inner, "-");
  EXPECT_EQ(check(more), 2);
  EXPECT_THAT(last.errors, HasSubstr("another build"));
}

TEST_F(BuildInputs, ACheckpointNoticesALibraryThatTheFunctionOpens) {
  file("f.h", R"(#include <dlfcn.h>
static void* impl = dlsym(dlopen("./libimpl.so", RTLD_NOW), "_Z4implff");
inline float f(float a, float b) { return reinterpret_cast<float (*)(float, float)>(impl)(a, b); })");
  shell("c++ -shared impl.o -o libimpl.so", "+");
  EXPECT_EQ(check({"--resume=checkpoint"}), 0) << last.errors;
  shell("c++ -shared impl.o -o libimpl.so", "-");
  EXPECT_EQ(check({"--resume=checkpoint"}), 2);
}

TEST_F(BuildInputs, ACheckpointNoticesACallOfAnotherFunctionOfTheSameLibrary) {
  const auto call = [&](const std::string& name) {
    file("f.h", "#include <math.h>\ninline float f(float a, float b) { return " + name + "(a, b); }");
    return check({"--resume=checkpoint"});
  };
  EXPECT_EQ(call("hypotf"), 1);
  EXPECT_EQ(call("atan2f"), 2);
}

TEST_F(BuildInputs, AUsersOwnMathFunctionIsTheOneThatRuns) {
  file("f.h", "#include <math.h>\ninline float f(float a, float b) { return hypotf(a, b); }");
  file("own.cpp", "extern \"C\" float hypotf(float a, float b) { return a + b; }");
  shell("c++ -fPIC -c own.cpp; ar rcs libown.a own.o; c++ -shared own.o -o libshared.so", "+");
  EXPECT_EQ(check({"--flags=-L. -lown"}), 0) << last.errors;
  EXPECT_EQ(check({"--flags=-L. -lshared -Wl,-rpath," + path("")}), 0) << last.errors;
}

class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name) { setenv(name, value, 1); }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

TEST_F(BuildInputs, TheCacheNoticesTheVariablesThatAddFlagsForAGpu) {
  SKIP_UNLESS(find_program("nvcc") && can_model("gfx90a"), "nvcc and Clang");
  const Source source{"LASTBIT_KERNEL(k, float*) { const_cast<float*>(p)[0] = p[1] * p[2] + p[3]; }"};
  const auto expect_other_code = [&](const TargetChoice& choice, const char* name, const char* value) {
    const std::string usual = open_compiler(choice)->compile(source);
    const Variable variable(name, value);
    EXPECT_TRUE(open_compiler(choice)->compile(source) != usual) << name;
  };
  expect_other_code({.backend = &cuda_backend, .architecture = "sm_90", .compiler = "nvcc"},
                    "NVCC_APPEND_FLAGS", "-fmad=false");
  expect_other_code(parse_target("amdgpu:gfx90a"), "CCC_OVERRIDE_OPTIONS", "# +-ffp-contract=off");
}

}  // namespace
}  // namespace lastbit::test
