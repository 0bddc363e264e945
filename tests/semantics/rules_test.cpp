#include "semantics/specification.h"
#include "support/errors.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

TEST(Casts, GiveTheValuesThatTheirStandardsName) {
  struct Case {
    const char* id;
    std::uint64_t input;
    std::uint64_t result;
  };
  for (const Case& row :
       std::initializer_list<Case>{{"cast.f64.bf16", 0x3ff0100000001000, 0x3f81},  // Just above a tie.
                                   {"cast.f32.tf32", 0x3f801000, 0x3f800000},      // A tie.
                                   {"cast.f32.tf32.rna", 0x3f801000, 0x3f802000},
                                   {"cast.f32.e4m3fn", 0x43e80000, 0x7e},  // 464 ties down to 448.
                                   {"cast.f32.e4m3fn", 0x43e80001, 0x7f},
                                   {"cast.f32.e4m3fn.rz", 0x7f7fffff, 0x7e},
                                   {"cast.f32.e4m3fn.sat", 0xff800000, 0xfe},
                                   {"cast.f32.e5m2.sat", 0x7f800000, 0x7b},
                                   {"cast.f32.e4m3fnuz", 0x80000001, 0x00},  // No -0.
                                   {"cast.f32.e2m1", 0xffc00000, 0x7},       // NaN.
                                   {"cast.f32.e8m0.ru", 0xbf800001, 0x80},   // The sign is dropped first.
                                   {"cast.f32.e8m0.rz", 0x00000000, 0x00},
                                   {"cast.f32.i32.rna", 0xc0200000, 0xfffffffd},  // -2.5
                                   {"cast.f32.u32.rz.sat", 0xbf800000, 0},
                                   {"cast.u64.f16", 0xffffffffffffffff, 0x7c00}}) {
    const auto rule = std::get<CastRule>(parse_id(row.id));
    EXPECT_EQ(evaluate(rule, {rule.from, row.input}).value.bits, row.result) << row.id << " " << row.input;
  }
}

TEST(MinMax, FamiliesDifferOnNaNsAndZeros) {
  const auto single = [](std::uint64_t bits) { return Value{&formats::f32, bits}; };
  const auto signature = [&](const char* id) {
    const auto rule = std::get<MinMaxRule>(parse_id(id));
    return std::array{evaluate(rule, single(0x7fc00000), single(0x3f800000)).is_nan(),
                      evaluate(rule, single(0x3f800000), single(0x7f800001)).is_nan(),
                      acceptable(rule, single(0x80000000), single(0), single(0))};
  };
  EXPECT_THAT(signature("fmin.f32"), ElementsAre(false, false, true));
  EXPECT_THAT(signature("minnum.f32"), ElementsAre(false, true, true));
  EXPECT_THAT(signature("minimum.f32"), ElementsAre(true, true, false));
  EXPECT_THAT(signature("minimum_number.f32"), ElementsAre(false, false, false));
}

TEST(Ids, HaveOneSpelling) {
  EXPECT_EQ(id_of(parse_id("cast.f32.f16.sat.rz")), "cast.f32.f16.rz.sat");
  EXPECT_EQ(id_of(parse_id("cast.f32.f16.rn")), "cast.f32.f16");
  EXPECT_EQ(id_of(parse_id("cast.f32.e2m1.sat")), "cast.f32.e2m1");
}

TEST(Ids, ThatAreUnknownGetTheNearestKnownOne) {
  EXPECT_THAT(message_of<InputError>([] { parse_id("cast.f32.bf61"); }), HasSubstr("'cast.f32.bf16'"));
  EXPECT_THAT(message_of<InputError>([] { parse_id("cast.FP32.e4m3.satfinite"); }),
              HasSubstr("'cast.f32.e4m3fn.sat'"));
  for (const char* id :
       {"", "cast", "cast.f32.f32", "cast.i32.i64", "cast.f32.f16.rz.ru", "cast.f32.f16.", "fmin.e5m2"}) {
    EXPECT_FALSE(try_parse_id(id)) << id;
  }
}

TEST(Values, AreShownAsBitsAndHexFloats) {
  EXPECT_EQ(full_text({&formats::f16, 1}), "0x0001 (0x1p-24 = 5.9604645e-08)");
  EXPECT_EQ(full_text({&formats::i32, 0xfffffffe}), "0xfffffffe (-2)");
  EXPECT_EQ(full_text({&formats::f32, 0xff800001}), "0xff800001 (-snan)");
}

}  // namespace
}  // namespace lastbit::test
