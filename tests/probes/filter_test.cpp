// The filter against MPFR alone.
#include <cmath>

#include "probes/catalogue/catalogue.h"
#include "probes/engine/sweep.h"
#include "probes/functions/function_sweep.h"
#include "support/hash.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

std::vector<FunctionRule> filtered_rules(const Format& format) {
  std::vector<FunctionRule> rules;
  for (const Function* function : swept_functions()) {
    if (has_filter({function, &format}) && function->expression.empty()) rules.push_back({function, &format});
  }
  return rules;
}

// Stand-ins need only lie on the right side of a neighbouring value, or out of every format's range.
bool holds(const FunctionRule& rule, kernels::Estimate estimate, const std::vector<Value>& operands) {
  const Real exact = exact_value({rule.function, &formats::f64}, operands);
  const double near = mpfr_get_d(exact.get(), MPFR_RNDN);
  if (std::isnan(near) || std::isnan(estimate.value)) return std::isnan(near) && std::isnan(estimate.value);
  if (std::signbit(near) != std::signbit(estimate.value)) return false;
  if (mpfr_regular_p(exact.get()) == 0) return near == estimate.value;
  if (std::abs(near) > 0x1p130) return std::abs(estimate.value) > 0x1p130 && std::isfinite(estimate.value);
  if (std::abs(near) < 0x1p-170) return std::abs(estimate.value) < 0x1p-170 && estimate.value != 0;
  // Half the margin must do, to leave room for inputs that were not drawn.
  if (estimate.margin > 0) return std::abs(near - estimate.value) <= estimate.margin / 2;
  Real own;
  mpfr_set_d(own.get(), estimate.value, MPFR_RNDN);
  const auto agrees = [&](Rounding mode) {
    return round_to(*rule.format, own, mode).value == round_to(*rule.format, exact, mode).value;
  };
  return std::abs(near - estimate.value) <= 0x1p-44 * std::abs(near) && agrees(Rounding::upward) &&
         agrees(Rounding::downward) && agrees(Rounding::nearest_even);
}

TEST(Estimates, HoldTheExactValueInEveryBinadeAndAtEveryEdge) {
  EXPECT_GT(filtered_rules(formats::f32).size(), 50U);
  for (const Format* format : {&formats::f32, &formats::bf16}) {
    for (const FunctionRule& rule : filtered_rules(*format)) {
      const FunctionInputs edges(rule, "edges", 0);
      const FunctionInputs all(rule, "all", 0);
      std::vector<kernels::Operands> inputs = edges.part(0, edges.size());
      for (std::uint64_t i = 0; i < 2048; ++i)
        inputs.push_back(all[(i << 21U) + (i % 8 == 0 ? 0 : kernels::random_bits(1, i) >> 43U)]);
      for (std::uint64_t i = 0; i < 512; ++i)
        inputs.push_back(
            all[0x3e000000 + (i << 31U & 0x80000000) + (kernels::random_bits(2, i) % 0x5000000)]);
      const std::vector<kernels::Estimate> estimates = estimates_on_host(rule, inputs);
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        const kernels::Operands x = inputs[i];
        const kernels::Estimate estimate = estimates[i];
        ASSERT_TRUE(holds(rule, estimate, values_of(rule, x)))
            << describe(rule) << " " << inputs_text(values_of(rule, x)) << ": " << estimate.value;
      }
    }
  }
}

class Filters : public OnEachTarget {
 protected:
  // Each tile of inputs is judged both ways.
  void expect_agreement(const std::vector<Probe>& probes, const std::vector<std::uint32_t>& starts,
                        const std::vector<kernels::Bound>& bounds) {
    Heartbeat heartbeat;
    TargetChoice choice = parse_target(GetParam());
    choice.threads = GetParam() == "cpu" ? 2 : 16;
    Target target = open_target(choice);
    const std::vector<CompiledSubject> compiled =
        compile_probes(*target.compiler, probes, {}, choice.threads, heartbeat);
    FunctionSweeper sweeper(target, heartbeat);
    for (std::size_t i = 0; i < probes.size(); ++i) {
      const auto& rule = std::get<FunctionRule>(probes[i].specification);
      const std::unique_ptr<Subject> loaded = load_subject(*target.device, compiled[i]);
      const Subject& subject = *loaded;
      for (std::size_t k = 0; k < starts.size(); ++k) {
        const FilterJob job{rule, bounds[k % bounds.size()], starts[k],
                            std::uint64_t{starts[k]} + kernels::filter_tile};
        const ErrorTally by_filter = sweeper.filtered(subject, job);
        const ErrorTally by_mpfr =
            sweeper.unfiltered(subject, rule, job.bound, {rule, "all", 0}, job.begin, job.end);
        const FunctionFindings filtered = by_filter.findings(rule);
        const Errors& plain = by_mpfr.judged;
        if (!filtered.doubt.empty() || by_filter.digest != by_mpfr.digest ||
            !are_alike(filtered.errors, plain))
          ADD_FAILURE() << (describe(rule) + " " + probes[i].subject + " from " +
                            bits_text({&formats::u32, starts[k]}) + " " + filtered.doubt +
                            counts_of(filtered.errors) + " against" + counts_of(plain));
      }
    }
  }

  static std::string counts_of(const Errors& errors) {
    const double ulps = errors.worst.empty() ? 0 : errors.worst.begin()->second.ulps.value_or(0);
    return " " + ::testing::PrintToString(std::tuple(errors.counts, errors.max_steps, ulps));
  }

  static bool are_alike(const Errors& a, const Errors& b) {
    const auto same_input = [](const auto& x, const auto& y) {
      return x.has_value() == y.has_value() &&
             (!x || (x->operands.a == y->operands.a && x->operands.b == y->operands.b));
    };
    const auto largest = [](const Errors& own) {
      return own.worst.empty() ? 0 : own.worst.begin()->second.ulps.value_or(0);
    };
    return a.counts == b.counts && a.max_steps == b.max_steps &&
           std::ranges::equal(a.first, b.first, same_input) &&
           std::abs(largest(a) - largest(b)) <= 0x1p-18 * (1 + largest(b));
  }

  Probe spoilt(const std::string& id, const std::string& type, const std::string& right) {
    const std::string operands = contains(right, "b)") ? "(T a, T b)" : "(T a)";
    // Some results move a little, and some become zero, infinite, NaN or negative.
    const std::string source =
        "#include <math.h>\n#include <lastbit/lastbit.h>\nusing T = " + type + ";\nT f" + operands +
        " {\n"
        "  const auto y = lastbit::to_bits(" +
        right +
        ");\n"
        "  const unsigned h = (lastbit::to_bits(a) * 40503u + y) * 2654435761u >> 27;\n"
        "  const float odd[] = {0.0f, -0.0f, INFINITY, NAN, 3.4028235e38f, -1.0f};\n"
        "  return h < 6 ? lastbit::cast<T>(odd[h]) : lastbit::from_bits<T>(h < 14 ? y + h - 10 : y);\n}\n";
    return user_probe(file(hash_of(id) + ".h", source) + ":f", parse_id(id), {}).probes.at(0);
  }
};

TEST_P(Filters, CountAsMpfrDoesForEveryKindOfMissAndBound) {
  const std::vector<kernels::Bound> bounds{{},
                                           {{.ulps = 2}},
                                           {{.steps = 2}},
                                           {{kernels::Limit::Promise::special_values}},
                                           {{.steps = 1, .absolute = 1e-7}}};
  expect_agreement({spoilt("exp.f32", "float", "expf(a)"), spoilt("log.f32", "float", "logf(a)"),
                    spoilt("sqrt.f32.ru", "float", "sqrtf(a)")},
                   {0, 0xa0000000, 0x42b10000, 0x3f7f8000, 0x3f800000, 0x7f800000, 0xc2cf8000, 0x80008000,
                    0xb3000000, 0x7f7f8000},
                   bounds);
  expect_agreement({spoilt("add.bf16", "lastbit::bf16", "lastbit::add(a, b)"),
                    spoilt("mul.f16", "lastbit::f16", "lastbit::mul(a, b)"),
                    spoilt("div.f16.rz", "lastbit::f16", "lastbit::div(a, b)"),
                    spoilt("sub.f16.rd", "lastbit::f16", "lastbit::sub(a, b)")},
                   {0x00018000, 0x3c010000, 0x7bff0000, 0x7f7f8000, 0x80000000, 0x7c000000, 0x42008000},
                   bounds);
}

TEST_P(Filters, CountAsMpfrDoesForExpressions) {
  const std::vector<kernels::Bound> bounds{{}, {{.ulps = 2}}, {{.absolute = 1e-7}}, {{.relative = 3e-7}}};
  std::vector<Probe> probes{
      spoilt("0.5*x*(1+erf(x/sqrt(2))) in f32", "float", "float(a*erfc(-a*M_SQRT1_2)/2)"),
      spoilt("log(1+exp(x)) in f32.ru", "float", "float(a > 99 ? a : log1p(exp(double(a))))")};
  if (GetParam() == "cuda" || is_thorough()) {
    append(probes,
           {spoilt("gelu_tanh.f32", "float", "float(a/(1+exp(-1.5957691216057308*(a+0.044715*a*a*a))))"),
            spoilt("fmax(x - sin(x), 0) + (1 - cos(x)) in f32", "float",
                   "float(fmax(a-sin(double(a)), 0.0)+1-cos(double(a)))"),
            spoilt("sqrt(abs(x))*tanh(x) + atan(x) in f32", "float",
                   "float(sqrt(fabs(double(a)))*tanh(double(a))+atan(double(a)))")});
  }
  expect_agreement(probes, {0x80800000, 0xc1100000, 0x3cff8000, 0x7f800000, 0x70000000}, bounds);
  expect_agreement(
      {spoilt("a*a - b*b in bf16", "lastbit::bf16", "lastbit::mul(lastbit::add(a, b), lastbit::sub(a, b))")},
      {0x3f810000, 0x7f810000}, bounds);
}

TEST_P(Filters, KeepToARangeAndCountAsMpfrDoes) {
  Heartbeat heartbeat;
  Target target = open_target(parse_target(GetParam()));
  FunctionSweeper sweeper(target, heartbeat);
  for (const auto& [probe, ranges] :
       {std::pair{spoilt("exp.f32", "float", "expf(a)"), Strings{"-7e-41:3e-41"}},
        {spoilt("mul.f16", "lastbit::f16", "lastbit::mul(a, b)"), {"3:3.01", "-2.5:0.001"}}}) {
    const auto& rule = std::get<FunctionRule>(probe.specification);
    const CompiledSubject compiled = compile_probes(*target.compiler, {probe}, {}, 1, heartbeat).at(0);
    const std::unique_ptr<Subject> subject = load_subject(*target.device, compiled);
    const FunctionInputs inputs(rule, "all", 0, parse_domain(ranges, rule));
    const IndexRange part{1000, inputs.size() - 77};
    const Errors filtered = sweeper.sweep(*subject, rule, {}, inputs, part).findings(rule).errors;
    const Errors plain = sweeper.unfiltered(*subject, rule, {}, inputs, part.begin, part.end).judged;
    EXPECT_EQ(filtered.checked, part.size());
    EXPECT_TRUE(are_alike(filtered, plain)) << counts_of(filtered) << counts_of(plain);
  }
}

// A GPU's f64 library is its own, so there every function is tried.
TEST_P(Filters, CountAsMpfrDoesForTheBuiltInFunctions) {
  std::vector<Probe> probes;
  std::ranges::copy_if(catalogue(), std::back_inserter(probes), [&](const Probe& probe) {
    const auto* rule = std::get_if<FunctionRule>(&probe.specification);
    return rule != nullptr && has_filter(*rule) && probe.needs == Strings{"libm"} &&
           (GetParam() == "cuda" || rule->is("tan"));
  });
  expect_agreement(probes, {0x3fc90000, 0xc01d0000, 0x410a0000, 0x4a478000}, {{{.steps = 1}}});
}

LASTBIT_ON_EACH_TARGET(Filters);

TEST(Filter, CompilesForAnH100) {
  SKIP_UNLESS(has_nvrtc(), "NVRTC");
  for (const char* id : {"sin.f32", "y1.f32", "add.bf16", "sqrt.f32.rd", "gelu.f32",
                         "log(exp(a)+exp(b)) in f16", "(half)pow(x, x) < floor(cos(x)) in f32"})
    EXPECT_THAT(open_compiler(parse_target("cuda:sm_90"))
                    ->compile(filter_source(std::get<FunctionRule>(parse_id(id)), contains(id, "f16"))),
                HasSubstr("make_operands"));
}

}  // namespace
}  // namespace lastbit::test
