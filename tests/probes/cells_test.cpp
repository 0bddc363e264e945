// The checker's claims: a cell has one verdict under every rule, and a tile's summary says what its members
// would.
#include <map>
#include <random>

#include "probes/cells/cell_family.h"
#include "probes/cells/problem.h"
#include "probes/inputs/input_set.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

std::vector<CastRule> every_cast() {
  std::vector<CastRule> rules;
  for (const Format* from : all_formats()) {
    for (const Format* to : all_formats()) {
      if (from != to && !(from->is_integer() && to->is_integer())) rules.push_back({from, to});
    }
  }
  return rules;
}

// Bits that are often at or near a boundary of the result's format, or special.
Value awkward_input(const CastRule& rule, std::mt19937_64& random) {
  const Format& from = *rule.from;
  const Format& to = *rule.to;
  std::uint64_t bits = random() >> (from.is_integer() ? random() % 64 : 0);
  if (random() % 4 != 0) {
    const std::uint64_t ends = random() % 2 == 0 ? random() % 4 : largest(to).magnitude() - (random() % 4);
    const std::uint64_t code = (random() % 2 == 0 ? ends : random()) << to.padding & to.mask();
    bits = round_to(from, decode({&to, code})).value.bits >> from.padding;
    for (auto terms = random() % 3; terms > 0; --terms) {
      const std::uint64_t step = std::uint64_t{1}
                                 << (random() % static_cast<unsigned>(from.precision()) % 64);
      bits += random() % 2 == 0 ? step : -step;
    }
    bits += (random() % 3) - 1;
  }
  return {&from, (bits << from.padding ^ (random() % 2 == 0 ? from.sign_bit() : 0)) & from.mask()};
}

TEST(Cells, EveryMemberOfACastCellHasTheSameVerdictUnderEveryRule) {
  std::mt19937_64 random(3);
  std::uint64_t repeats = 0;
  for (const CastRule& cast : every_cast()) {
    const kernels::Problem problem = problem_of(cast);
    std::vector<CastRule> rules = variations(cast);
    std::erase_if(rules, [](const CastRule& rule) {
      return rule.through != nullptr && !name_of(rule.rounding).is_nearest;
    });
    std::shuffle(rules.begin() + 1, rules.end(), random);
    rules.resize(std::min<std::size_t>(rules.size(), 12));
    std::map<kernels::Cell, std::pair<std::vector<bool>, Value>> seen;
    for (int i = 0; i < 1500; ++i) {
      const Value input = awkward_input(cast, random);
      std::vector<Value> expected;
      expected.reserve(rules.size());
      for (const CastRule& rule : rules) expected.push_back(evaluate(rule, input).value);
      const Value near = expected[random() % rules.size()];
      for (const std::uint64_t bits : {expected[0].bits, near.bits, near.bits + 1, near.bits - 1,
                                       near.bits ^ cast.to->sign_bit(), 0UL}) {
        const Value got{cast.to, bits & cast.to->mask()};
        std::vector<bool> verdicts;
        verdicts.reserve(expected.size());
        for (const Value right : expected) verdicts.push_back(acceptable(got, right));
        const auto [first, is_new] =
            seen.try_emplace(cell_of(problem, {input.bits, 0}, got.bits), verdicts, input);
        repeats += is_new ? 0 : 1;
        ASSERT_EQ(first->second.first, verdicts)
            << describe(cast) << ": " << full_text(input) << " giving " << full_text(got)
            << " shares a cell with " << full_text(first->second.second);
      }
    }
  }
  EXPECT_GT(repeats, 1000000U);
}

TEST(Cells, EveryMemberOfAMinMaxCellHasTheSameVerdictUnderEveryFamily) {
  for (const Format* format : {&formats::f16, &formats::bf16, &formats::f32, &formats::f64}) {
    const MinMaxRule base{.format = format};
    const kernels::Problem problem = problem_of(base);
    const InputSet edges = make_input_set(base, "edges", 0);
    const kernels::Inputs view = edges.view();
    kernels::InputReader reader(view, problem.in);
    std::map<kernels::Cell, std::vector<bool>> seen;
    for (std::uint64_t index = 0; index < edges.size(); index += 3) {
      const kernels::Operands x = reader(index);
      for (const kernels::U64 got : {x.a, x.b, x.a | format->quiet_bit(), x.b ^ format->sign_bit(), 0ULL}) {
        std::vector<bool> verdicts;
        for (const MinMaxFamily& family : minmax_families) {
          for (const bool is_max : {false, true}) {
            verdicts.push_back(
                acceptable({&family, is_max, format}, {format, x.a}, {format, x.b}, {format, got}));
          }
        }
        ASSERT_EQ(seen.try_emplace(cell_of(problem, x, got), verdicts).first->second, verdicts)
            << x.a << " " << x.b << " " << got;
      }
    }
  }
}

// Whether the summary settled the tile. If it did, each member must be in the cell that it named.
bool expect_sound_tile(const kernels::Problem& problem, kernels::Operands start, std::uint32_t length,
                       std::uint64_t second, std::uint64_t stride) {
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - (8 * problem.out.bytes));
  const kernels::TileSummary summary{0, second & mask, stride & mask, 1};
  kernels::Cell cell = 0;
  const bool settled = problem.is_wide()
                           ? kernels::rest_of_tile<kernels::U64>(problem, start, length, summary, cell)
                           : kernels::rest_of_tile<kernels::U32>(problem, start, length, summary, cell);
  for (std::uint32_t i = 1; settled && i < length && !::testing::Test::HasFailure(); ++i) {
    const kernels::Operands x =
        problem.operands == 1 ? kernels::Operands{start.a + i, 0} : kernels::Operands{start.a, start.b + i};
    EXPECT_EQ(cell_of(problem, x, (second + ((i - 1) * stride)) & mask), cell)
        << x.a << " " << x.b << " " << second << " " << stride;
  }
  return settled;
}

TEST(Cells, ASettledTileOfACastHasAllItsMembersInOneCell) {
  std::mt19937_64 random(4);
  int settled = 0;
  for (const CastRule& cast : every_cast()) {
    const std::uint32_t length = cast.from->bytes() == 4 ? make_input_set(cast, "all", 0).tile : 0;
    for (int i = 0; length != 0 && i < 300; ++i) {
      SCOPED_TRACE(describe(cast));
      const std::uint64_t start = awkward_input(cast, random).bits / length * length;
      const auto right = [&](std::uint64_t offset) {
        return evaluate(cast, {cast.from, start + offset}).value.bits;
      };
      const std::uint64_t stride = right(2) - right(1);
      for (const auto& [second, step] :
           {std::pair{right(1), stride}, {right(length / 2), 0}, {right(1), stride ^ cast.to->sign_bit()}}) {
        settled += expect_sound_tile(problem_of(cast), {start, 0}, length, second, step) ? 1 : 0;
      }
    }
  }
  EXPECT_GT(settled, 5000);
}

TEST(Cells, ASettledTileOfAMinMaxHasAllItsMembersInOneCell) {
  std::mt19937_64 random(5);
  int settled = 0;
  for (const Format* format : {&formats::f16, &formats::bf16}) {
    const kernels::Problem problem = problem_of(MinMaxRule{.format = format});
    for (int i = 0; i < 20000; ++i) {
      const std::uint64_t b = (random() | (random() % 2 == 0 ? infinity(*format).bits : 0)) & 0xff00;
      const std::uint64_t a = (random() % 2 == 0 ? random() : b ^ (random() % 1024)) & 0xffff;
      for (const std::uint64_t second : {a, b + 1, (b + 1) | format->quiet_bit(), b + 77, 0x7fffUL}) {
        settled += expect_sound_tile(problem, {a, b}, 256, second, random() % 2) ? 1 : 0;
      }
    }
  }
  EXPECT_GT(settled, 20000);
}

TEST(InputSets, RiseWithTheIndexSoThatNoneRepeats) {
  std::mt19937_64 random(6);
  for (const char* id : {"cast.f64.bf16", "cast.f64.f32", "cast.f64.u64", "cast.i64.f16", "cast.u64.f64",
                         "cast.f64.e8m0", "cast.tf32.f16", "fmin.f64", "fmin.f32", "fmin.bf16"}) {
    const Specification specification = parse_id(id);
    const kernels::Problem problem = problem_of(specification);
    for (const std::string& name : family_of(specification).all_input_sets(specification, {})) {
      const InputSet set = make_input_set(specification, name, 1);
      const kernels::Inputs view = set.view();
      kernels::InputReader reader(view, problem.in);
      std::vector<std::uint64_t> indices;
      indices.reserve(set.segments.size() + 20000);
      for (const kernels::Segment& segment : set.segments) indices.push_back(segment.first_index);
      for (int i = 0; i < 20000; ++i) indices.push_back(random() % set.size());
      for (const std::uint64_t index : indices) {
        if (index == 0) continue;
        const kernels::Operands before = reader(index - 1);
        const kernels::Operands after = reader(index);
        ASSERT_LT(std::pair(before.a, before.b), std::pair(after.a, after.b))
            << id << " " << name << " " << index;
      }
    }
  }
}

TEST(InputSets, TheBoundariesOfF64HoldEveryBf16MidpointAndItsNeighbours) {
  const Specification specification = parse_id("cast.f64.bf16");
  const InputSet set = make_input_set(specification, "boundaries", 1);
  const kernels::Problem problem = problem_of(specification);
  const kernels::Inputs view = set.view();
  kernels::InputReader reader(view, problem.in);
  const auto holds = [&](std::uint64_t bits) {
    std::uint64_t low = 0;
    for (std::uint64_t high = set.size(); high - low > 1;)
      (reader((low + high) / 2).a <= bits ? low : high) = (low + high) / 2;
    return reader(low).a == bits;
  };
  for (std::uint32_t code = 0; code < 0x7f80; ++code) {
    const auto middle = std::bit_cast<std::uint64_t>(double{std::bit_cast<float>(code << 16U | 0x8000U)});
    ASSERT_TRUE(holds(middle) && holds(middle - 1) && holds((middle + 1) | 1ULL << 63U)) << code;
  }
  EXPECT_TRUE(holds(0x3ff0100000001000));
}

}  // namespace
}  // namespace lastbit::test
