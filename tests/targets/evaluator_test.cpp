// The evaluator of AMD's machine code, against the host's processor and against what AMD's hardware was seen
// to do.
#include <fmt/core.h>

#include <random>

#include "listings/amdgpu/code_object.h"
#include "targets/target.h"
#include "tests/harness.h"
#include "tests/targets/random_function.h"

namespace lastbit::test {
namespace {

using Words = std::vector<std::uint64_t>;

// Functions `U64 (U64 a, U64 b, U64 c)`, built for a target. They also see the first row, as `shared`.
class RandomFunctions {
 public:
  RandomFunctions(const std::string& target, const Strings& bodies, const Strings& flags = {},
                  const std::string& compiler = "") {
    TargetChoice choice = parse_target(target);
    choice.compiler = compiler;
    target_ = open_target(choice);
    std::string text = random_function_prelude() + "struct Rows { const U64* in; U64* out; U32 count; };\n";
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      text += fmt::format(
          "LASTBIT_INLINE U64 f{0}(const U64* __restrict shared, U64 a, U64 b, U64 c) "
          "{{\n{1}\n}}\nLASTBIT_KERNEL(k{0}, Rows) {{\n"
          "LASTBIT_FOR_EACH(i, p.count) p.out[i] = f{0}(p.in, p.in[3 * i], p.in[3 * i + 1], p.in[3 * i + "
          "2]); }}\n",
          i, bodies[i]);
    }
    binary = target_.compiler->compile({text, joined({"-ffp-contract=off"}, flags)});
  }

  // Three words a row.
  Words run(std::size_t which, Words rows) {
    const auto count = static_cast<unsigned>(rows.size() / 3);
    const unsigned blocks = (count + 1023) / 1024;
    rows.resize(3 * 1024UL * blocks);
    Words results(1024UL * blocks);
    const struct {
      const std::uint64_t* in;
      std::uint64_t* out;
      unsigned count;
    } parameters{rows.data(), results.data(), count};
    if (!module_) module_ = target_.device->load(binary);
    module_->kernel(fmt::format("k{}", which)).launch({blocks, 128}, parameters);
    results.resize(count);
    return results;
  }

  std::string binary;

 private:
  Target target_;
  std::unique_ptr<Module> module_;
};

// Each word is in turn random, small, or near an edge of f16, f32 or f64.
Words awkward_rows(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Words words(3 * count);
  for (std::uint64_t& word : words) {
    word = random();
    const Format& format = *std::array{&formats::f16, &formats::f32, &formats::f64}.at(random() % 3);
    const std::array<std::uint64_t, 4> edges{0, one(format).bits, infinity(format).bits,
                                             std::uint64_t{1} << format.fraction_bits};
    const std::uint64_t near =
        (edges.at(random() % 4) + (random() % 2 == 0 ? random() % 3 - 1 : random() % (8 * edges[3]))) %
        format.sign_bit();
    const std::uint64_t kind = random() % 8;
    if (kind == 0) word >>= random() % 64;
    if (kind > 2) word = (word & ~(format.sign_bit() - 1)) | near;
  }
  return words;
}

void expect_as_on_the_host(const std::string& target, const Strings& bodies, const Strings& flags,
                           std::size_t count, const std::string& compiler = "") {
  const Words rows = awkward_rows(count, 5);
  RandomFunctions host("cpu", bodies);
  RandomFunctions model(target, bodies, joined({"-fno-gpu-flush-denormals-to-zero"}, flags), compiler);
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    Words got;
    const std::string trouble = message_of<std::runtime_error>([&] { got = model.run(i, rows); });
    const Words expected = host.run(i, rows);
    if (!trouble.empty()) {
      ADD_FAILURE() << trouble << " in\n" << bodies[i];
    } else if (const std::size_t row = std::ranges::mismatch(got, expected).in1 - got.begin(); row < count) {
      ADD_FAILURE() << fmt::format("{:#x}, {:#x}, {:#x} gave {:#x}, not {:#x}, in\n", rows[3 * row],
                                   rows[(3 * row) + 1], rows[(3 * row) + 2], got[row], expected[row])
                    << bodies[i];
    }
  }
}

// $LASTBIT_FUNCTIONS raises the number of random functions, for a longer search.
Strings random_bodies(std::uint64_t first_seed, std::uint64_t usual) {
  const std::string more = environment_variable("LASTBIT_FUNCTIONS");
  Strings bodies(more.empty() ? usual : usual * std::stoull(more));
  for (std::string& body : bodies) body = random_function_body(first_seed++);
  return bodies;
}

class Evaluator : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { SKIP_UNLESS(can_model(GetParam()), "a Clang and an LLVM that know " + GetParam()); }
  static std::string target() { return "amdgpu:" + GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(Amd, Evaluator, ::testing::ValuesIn(amdgpu::modelled_architectures()),
                         [](const auto& instance) { return instance.param; });

TEST_P(Evaluator, GivesTheHostsBitsForOrdinaryArithmetic) {
  Strings bodies;
  for (const char* type : {"Half", "float", "double"}) {
    for (const char* expression :
         {"x + y", "x - y", "x * y", "x / y", "root(x)", "fused(x, y, z)", "float(x)", "Half(x)", "double(x)",
          "T(I64(a))", "T(U32(a))", "scaled(x, I8(b))"}) {
      bodies.push_back(
          fmt::format("using T = {}; const T x = from_bits<T>(a), y = from_bits<T>(b), z = from_bits<T>(c); "
                      "return bits({});",
                      type, expression));
    }
  }
  // The next test has Clang 19's division of halves.
  if (contains(open_compiler(parse_target(target()))->name(), " 19."))
    std::erase_if(
        bodies, [](const std::string& body) { return contains(body, "= Half") && contains(body, "x / y"); });
  expect_as_on_the_host(target(), bodies, {}, 1U << 16U);
}

// It multiplies by the estimate of a reciprocal, and does not refine the product as Clang 22 does.
TEST(Gfx803, LeavesClang19sDivisionOfHalvesUndecided) {
  SKIP_UNLESS(can_model("gfx803") && find_program("clang++-19"), "clang++-19 and LLVM");
  RandomFunctions division("amdgpu:gfx803", {"return bits(from_bits<Half>(a) / from_bits<Half>(b));"},
                           {"-fno-gpu-flush-denormals-to-zero"}, "clang++-19");
  EXPECT_THAT(message_of<Undecided>([&] { division.run(0, awkward_rows(1U << 16U, 5)); }),
              HasSubstr("v_rcp_f32"));
}

TEST_P(Evaluator, GivesTheHostsBitsForRandomFunctions) {
  expect_as_on_the_host(target(), random_bodies(1000, 40), {}, 1000);
}

TEST_P(Evaluator, RunsUnoptimisedCodeWithItsCallsAndSpills) {
  expect_as_on_the_host(target(), random_bodies(100000, 6), {"-O0"}, 200);
}

TEST_P(Evaluator, RunsTheCodeOfAnOlderClang) {
  SKIP_UNLESS(find_program("clang++-19") && GetParam() != "gfx950",
              "clang++-19, and an architecture that it knows");
  const bool has_two_widths = GetParam().starts_with("gfx1");
  expect_as_on_the_host(target(), random_bodies(1000, 40), {has_two_widths ? "-mwavefrontsize64" : "-O3"},
                        1000, "clang++-19");
}

// The same functions on values that all lanes share, which the scalar unit then computes.
TEST_P(Evaluator, GivesTheHostsBitsForScalarCode) {
  Strings bodies = random_bodies(200000, 20);
  for (std::string& body : bodies)
    body.insert(0, "a = uniform(shared[0]), b = uniform(shared[1]), c = uniform(shared[2]);\n");
  expect_as_on_the_host(target(), bodies, {}, 1);
}

TEST_P(Evaluator, NamesAnInstructionThatItLacksOnlyIfAWaveReachesIt) {
  RandomFunctions functions(
      target(),
      {R"(U32 r = a; if (b != 0) asm volatile("v_cubeid_f32 %0, %0, %0, %0" : "+v"(r)); return r;)"});
  EXPECT_THAT(functions.run(0, {7, 0, 0}), ElementsAre(7));
  EXPECT_THAT(message_of<Undecided>([&] { functions.run(0, {7, 1, 0}); }),
              HasSubstr("instruction v_cubeid_f32"));
}

TEST_P(Evaluator, DecidesOnlyWhatHoldsForEveryValueOfAnEstimate) {
  const std::string rcp = "const float r = __builtin_amdgcn_rcpf(from_bits<float>(a)); ";
  RandomFunctions functions(target(), {rcp + "return bits(r);", rcp + "return r > 0.3f;",
                                       rcp + "return r == __builtin_amdgcn_rcpf(from_bits<float>(b));"});
  constexpr std::uint64_t three = 0x40400000;
  EXPECT_THAT(message_of<Undecided>([&] { functions.run(0, {three, 0, 0}); }),
              HasSubstr("approximate instruction v_rcp_f32"));
  EXPECT_THAT(functions.run(0, {0x80000000, 0, 0}), ElementsAre(0xff800000));
  EXPECT_THAT(functions.run(1, {three, 0, 0}), ElementsAre(1));
  EXPECT_THAT(message_of<Undecided>([&] { functions.run(2, {three, three + 1, 0}); }),
              HasSubstr("v_rcp_f32"));
}

const std::string min_of_two =
    "return __builtin_bit_cast(U32, __builtin_fminf(from_bits<float>(a), from_bits<float>(b)));";

// From the 2017 thread on the libclc list in which two GCN3 cards failed OpenCL's test of fmin.
TEST(Gfx803, GivesWhatTheHardwareWasSeenToGiveUntilTheIeeeBitIsCleared) {
  SKIP_UNLESS(can_model("gfx803"), "Clang and LLVM");
  const Words rows{0x10108d49, 0xffa66c5d, 0, 0x7fba759e, 0x134a752c, 0,
                   0x7f9a4655, 0xb4cf69c8, 0, 0x56981e1b, 0x7fa7afae, 0};
  EXPECT_THAT(RandomFunctions("amdgpu:gfx803", {min_of_two}, {"-fno-honor-nans"}).run(0, rows),
              ElementsAre(0xffe66c5d, 0x7ffa759e, 0x7fda4655, 0x7fe7afae));
  const auto wanted = ElementsAre(0x10108d49, 0x134a752c, 0xb4cf69c8, 0x56981e1b);
  EXPECT_THAT(RandomFunctions("amdgpu:gfx803", {min_of_two}).run(0, rows), wanted);
  RandomFunctions patched("amdgpu:gfx803", {min_of_two}, {"-fno-honor-nans"});
  patched.binary = amdgpu::with_ieee_mode_off(patched.binary);
  EXPECT_THAT(patched.run(0, rows), wanted);
}

TEST(Generations, DifferOnTwoNansAsTheirManualsSay) {
  SKIP_UNLESS(can_model("gfx1200"), "Clang and LLVM");
  const auto results = [](const std::string& architecture, const std::string& instruction) {
    const std::string body =
        "U32 r; asm(\"" + instruction + R"( %0, %1, %2" : "=v"(r) : "v"(U32(a)), "v"(U32(b))); return r;)";
    return RandomFunctions("amdgpu:" + architecture, {body})
        .run(0, {0x7fc00001, 0x7fc00002, 0, 0x7fc00001, 0x7f800002, 0, 0x7f800001, 0x3f800000, 0, 0,
                 0x80000000, 0});
  };
  EXPECT_THAT(results("gfx90a", "v_min_f32"), ElementsAre(0x7fc00002, 0x7fc00002, 0x7fc00001, 0x80000000));
  EXPECT_THAT(results("gfx1100", "v_min_f32"), ElementsAre(0x7fc00001, 0x7fc00002, 0x7fc00001, 0x80000000));
  EXPECT_THAT(results("gfx1200", "v_min_num_f32"),
              ElementsAre(0x7fc00001, 0x7fc00001, 0x3f800000, 0x80000000));
  EXPECT_THAT(results("gfx1200", "v_maximum_f32"), ElementsAre(0x7fc00001, 0x7fc00002, 0x7fc00001, 0));
}

TEST(Gfx803, FlushesF32SubnormalsByItsDescriptorAndNotOthers) {
  SKIP_UNLESS(can_model("gfx803"), "Clang and LLVM");
  const Strings bodies{"return bits(from_bits<float>(a) * from_bits<float>(b));",
                       "return bits(from_bits<double>(a) + from_bits<double>(c));"};
  const Words rows{0x80000004, 0x40000000, 1, 0x00800000, 0x3f000000, 1};
  RandomFunctions flushing("amdgpu:gfx803", bodies);
  EXPECT_THAT(flushing.run(0, rows), ElementsAre(0x80000000, 0));
  EXPECT_THAT(flushing.run(1, rows), ElementsAre(0x80000005, 0x00800001));
  EXPECT_THAT(RandomFunctions("amdgpu:gfx803", bodies, {"-fno-gpu-flush-denormals-to-zero"}).run(0, rows),
              ElementsAre(0x80000008, 0x00400000));
}

}  // namespace
}  // namespace lastbit::test
