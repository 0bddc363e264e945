// The forms in which a user's function may come, and the errors for those in which it may not.
#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Signature : public OnEachTarget {
 protected:
  std::string refusal(const std::string& source, const std::string& id) {
    const Ran ran = check(source, id);
    EXPECT_EQ(ran.status, 2) << source;
    return ran.errors;
  }
};

TEST_P(Signature, ManyFormsOfOneConversionPass) {
  for (const char* source :
       {"__host__ __device__ __forceinline__ float f(unsigned short h) { return __uint_as_float(h << 16); }",
        "struct Half { unsigned short bits; };\nstatic unsigned f(const Half& h) noexcept { return h.bits << "
        "16; }",
        "template <class T> unsigned f(T h) { return sizeof(T) == 2 ? (unsigned)h << 16 : 0; }",
        "unsigned f(double) { return 0; }\nunsigned f(unsigned short h) { return h << 16; }",
        "unsigned f(unsigned short h, int shift = 16) { return h << shift; }",
        "extern \"C\" int f(short h) { return (unsigned)h << 16; }\nint main() { return 0; }",
        "\xef\xbb\xbf#define a 1\r\n#define min(x, y) x\r\ntypedef float U32;\r\nunsigned f(unsigned short "
        "h) { return h << 16; }",
        "struct Two { float x, y; };\nTwo f(unsigned short a, unsigned short b) {\n"
        "  return {__uint_as_float(a << 16), __uint_as_float(b << 16)}; }"}) {
    const Ran ran = check(source, "cast.bf16.f32");
    EXPECT_EQ(ran.status, 0) << source << "\n" << ran.errors << ran.output;
  }
}

TEST_P(Signature, ANameMayBeQualifiedAndAPathMayHoldAnything) {
  const std::string header = file(
      "a b/it's $x:1.h", "namespace n { template <int s> unsigned g(unsigned short h) { return h << s; } }");
  EXPECT_EQ(on_target({"check", header + ":n::g<16>", "--as", "cast.bf16.f32"}).status, 0);
}

TEST_P(Signature, VendorTypesPassOnlyAsTheirOwnFormat) {
  SKIP_UNLESS(has_nvrtc(), "the CUDA Toolkit");
  const std::string source =
      "#include <cuda_fp16.h>\n__device__ float f(__half h) { return __half2float(h); }";
  EXPECT_EQ(check(source, "cast.f16.f32").status, 0);
  EXPECT_THAT(refusal(source, "cast.bf16.f32"), HasSubstr("must take bf16"));
}

TEST_P(Signature, AWrongOneIsRefusedWithWhatItShouldBe) {
  EXPECT_THAT(refusal("float f(float x) { return x; }", "cast.f32.bf16"), HasSubstr("return bf16"));
  EXPECT_THAT(refusal("void f(float) {}", "cast.f32.bf16"), HasSubstr("return bf16"));
  EXPECT_THAT(refusal("unsigned short f(double) { return 0; }", "cast.f32.bf16"), HasSubstr("must take f32"));
  EXPECT_THAT(refusal("unsigned short f(const char*) { return 0; }", "cast.f64.bf16"),
              HasSubstr("must take f64"));
  EXPECT_THAT(refusal("unsigned short f(float, float) { return 0; }", "cast.f32.bf16"),
              HasSubstr("one argument"));
  EXPECT_THAT(refusal("unsigned short f() { return 0; }", "cast.f32.bf16"), HasSubstr("one argument"));
  EXPECT_THAT(refusal("float f(float x) { return x; }", "fmin.f32"), HasSubstr("two arguments"));
}

TEST_P(Signature, FloatsInAStructOrAClassAreNeverReadAsADouble) {
  const std::string function = "\nV f(V a, V) { return a; }";
  for (const char* type : {"struct V { float x, y; };", "struct V { float x; int n; };",
                           "class V { float d[2]; public: template <class T> V(const T&) {} };"})
    EXPECT_THAT(refusal(type + function, "add.f64"), HasSubstr("must take f64")) << type;
  EXPECT_THAT(refusal("struct V { double x; };" + function, "add.f32"), HasSubstr("must take f32"));
  const std::string add = "\nV f(V a, V b) { a.x += b.x; return a; }";
  EXPECT_EQ(check("struct V { double x; };" + add, "add.f64", {"--inputs", "edges"}).status, 0);
}

TEST_P(Signature, FlagsReadsAStructByItsMembersAndRefusesWhatItCannotRead) {
  const auto flags = [&](const std::string& type) {
    const std::string header = file("v.h", type + "\nV f(V v) { v.x /= 3; return v; }");
    return on_target({"flags", header + ":f", "--flag-set", "fast-math"});
  };
  for (const char* type : {"struct V { float x, rest[1]; };", "struct V { float x, y; V(double); };"}) {
    const Ran ran = flags(type);
    ASSERT_EQ(ran.report.results.size(), 2U) << type << ran.errors;
    EXPECT_THAT(ran.report.results[1].witnesses.at(0).inputs,
                ElementsAre(::testing::SizeIs(10), ::testing::SizeIs(10)));
  }
  for (const char* type : {"class V { float y; public: float x; template <class T> explicit V(const T&); };",
                           "struct V { float x; int n; };", "struct V { double x; float y, z; };"})
    EXPECT_EQ(flags(type).status, 2) << type;
}

TEST_P(Signature, AMissingFunctionOrACompileErrorIsNamed) {
  EXPECT_THAT(refusal("int g();", "cast.f32.bf16"), HasSubstr("declares no function named 'f'"));
  EXPECT_THAT(refusal("unsigned short f(float x) {\n  return nonsense;\n}", "cast.f32.bf16"),
              ::testing::AllOf(HasSubstr("does not compile"), HasSubstr("nonsense"),
                               ::testing::ContainsRegex("subject.h.2")));
  EXPECT_THAT(refusal("unsigned short f(float x);", "cast.f32.bf16"), HasSubstr("does not compile"));
}

TEST_P(Signature, AnEditToAnIncludedHeaderIsNotHiddenByTheCache) {
  const std::string source = "#include <shift.h>\nunsigned f(unsigned short h) { return h << SHIFT; }";
  file("include/shift.h", "#define SHIFT 16\n");
  EXPECT_EQ(check(source, "cast.bf16.f32", {"-I", path("include")}).status, 0);
  file("include/shift.h", "#define SHIFT 15\n");
  EXPECT_EQ(check(source, "cast.bf16.f32", {"-I", path("include")}).status, 1);
}

LASTBIT_ON_EACH_TARGET(Signature);

}  // namespace
}  // namespace lastbit::test
