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

// Functions `U64 (U64 a, U64 b, U64 c)`, built for a target.
class Functions {
 public:
  Functions(const std::string& target, const Strings& bodies, const Strings& flags = {},
            const std::string& compiler = "") {
    TargetChoice choice = parse_target(target);
    choice.compiler = compiler;
    target_ = open_target(choice);
    std::string text = random_function_prelude() + "struct Rows { const U64* in; U64* out; U32 count; };\n";
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      text += fmt::format(
          "LASTBIT_INLINE U64 f{0}(U64 a, U64 b, U64 c) {{\n{1}\n}}\nLASTBIT_KERNEL(k{0}, Rows) {{\n"
          "LASTBIT_FOR_EACH(i, p.count) p.out[i] = f{0}(p.in[3 * i], p.in[3 * i + 1], p.in[3 * i + 2]); }}\n",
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
  Functions host("cpu", bodies);
  Functions model(target, bodies, joined({"-fno-gpu-flush-denormals-to-zero"}, flags), compiler);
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
  expect_as_on_the_host(target(), bodies, {}, 1U << 16U);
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

}  // namespace
}  // namespace lastbit::test
