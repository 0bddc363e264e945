// Times `check` against an expression and against another function, on all 2^32 inputs. Usage, from the
// project's root: lastbit_check_bench [cpu|cuda]
#include "bench/timing.h"
#include "probes/comparisons/comparer.h"
#include "probes/functions/function_sweep.h"
#include "semantics/expression.h"
#include "support/parallel.h"

namespace lastbit {
namespace {

constexpr IndexRange every_input{0, std::uint64_t{1} << 32U};

struct Loaded {
  Loaded(Target& target, const char* name, const Specification& rule)
      : source{name, rule, UserFunction{std::filesystem::absolute("bench/activations.h"), name}},
        compiled(compile_together(*target.compiler, {source}, {}).at(0)),
        subject(load_subject(*target.device, compiled)) {}

  SubjectSource source;
  CompiledSubject compiled;
  std::unique_ptr<Subject> subject;
};

int runs_on(const Target& target) { return target.device->info().is_host ? 1 : 5; }

// The worst input of each binade, and others spread over the range, by plain MPFR at 8,192 bits. That is too
// few for an exponential of more than about 60.
std::string plain_agreement(const FunctionRule& rule, const std::string& text,
                            const FunctionFindings& found) {
  std::vector<std::uint64_t> inputs;
  for (const Measurement& one : found.errors.notable()) inputs.push_back(one.operands.a);
  for (std::uint64_t i = 0; i < 512; ++i) inputs.push_back(kernels::random_bits(1, i) >> 32U);
  std::erase_if(inputs, [](std::uint64_t bits) { return (bits & 0x7fffffffU) > 0x42200000; });
  for (const std::uint64_t bits : inputs) {
    const Value x{&formats::f32, bits};
    const Real plain = exact_value(parse_expression(text, {{"x", round_to(formats::f64, decode(x)).value}}));
    if (round_to(formats::f32, plain).value != evaluate(rule, std::array{x}))
      throw std::logic_error(fmt::format("plain MPFR disagrees on {} at {}", text, full_text(x)));
  }
  return fmt::format("; plain MPFR agrees on {} inputs", inputs.size());
}

void time_expressions(Target& target) {
  Heartbeat heartbeat;
  FunctionSweeper sweeper(target, heartbeat);
  double usual = 0;
  for (const auto& [name, as] : {std::pair{"error_function", "erf.f32"},
                                 {"gelu", "0.5*x*(1+erf(x/sqrt(2)))"},
                                 {"gelu", "gelu.f32"},
                                 {"silu", "x/(1+exp(-x))"},
                                 {"gelu_tanh", "gelu_tanh.f32"},
                                 {"softplus", "log(1+exp(x))"}}) {
    const auto rule = std::get<FunctionRule>(parse_reference(as, ""));
    const Loaded loaded(target, name, rule);
    FunctionFindings found;
    const double seconds = median_seconds(runs_on(target), [&] {
      found =
          sweeper.sweep(*loaded.subject, rule, {{.ulps = 4}}, {rule, "all", 0}, every_input).findings(rule);
    });
    if (!found.doubt.empty()) throw std::logic_error(found.doubt);
    if (usual == 0) usual = seconds;
    show(fmt::format("{} as {}", name, as), seconds,
         fmt::format("{:.2f} times erf; {} left to MPFR{}", seconds / usual,
                     with_commas(found.by_mpfr.value_or(0)),
                     rule.function->compute == nullptr ? plain_agreement(rule, as, found) : ""));
  }
}

double seconds_alone(Target& target, const Loaded& loaded) {
  const std::string text = "#include <string.h>\n" + user_function_text(loaded.source.user.value(), {}) +
                           read_file("bench/alone.h");
  const std::unique_ptr<Module> module = target.device->load(target.compiler->compile({text}));
  const Buffer folded = target.device->allocate(sizeof(unsigned));
  const struct {
    void* folded;
    unsigned start;
  } parameters{folded.get(), 0};
  return median_seconds(runs_on(target), [&] {
    module->kernel("alone").launch(target.device->info().is_host ? Grid{1U << 21U} : Grid{1U << 13U, 256},
                                   parameters);
    target.device->wait();
  });
}

void time_comparisons(Target& target) {
  Heartbeat heartbeat;
  for (const auto& [name, other, out] : {std::tuple{"gelu_again", "gelu", &formats::f32},
                                         {"gelu_tanh", "gelu", &formats::f32},
                                         {"silu", "silu", &formats::f32},
                                         {"to_bf16", "to_bf16", &formats::bf16},
                                         {"truncated", "to_bf16", &formats::bf16}}) {
    const ComparisonRule rule{&formats::f32, out};
    const Loaded first(target, name, rule);
    const Loaded second(target, other, rule);
    const Contender own{target, first.source, {}, *first.subject};
    const Contender theirs{target, second.source, {}, *second.subject};
    Comparer comparer(own, theirs, difference_problem(rule, {}), heartbeat);
    std::uint64_t differing = 0;
    const double seconds = median_seconds(runs_on(target), [&] {
      differing = 0;
      for (const std::uint64_t count : comparer.compare({rule, "all", 0}, every_input).count)
        differing += count;
    });
    const double alone = seconds_alone(target, first) + seconds_alone(target, second);
    show(fmt::format("{} against {}", name, other), seconds,
         fmt::format("{:.2f} times the two alone; {} differ", seconds / alone, with_commas(differing)));
  }
}

void benchmark(const Strings& arguments) {
  TargetChoice choice = parse_target(contains(arguments, "cuda") ? "cuda" : "cpu");
  choice.threads = available_cores();
  Target target = open_target(choice);
  fmt::print("{}; {}; {} host threads\n", target.device->info().name, target.compiler->name(),
             target.threads);
  time_comparisons(target);
  time_expressions(target);
}

}  // namespace
}  // namespace lastbit

int main(int argc, char** argv) {
  return lastbit::run_benchmark(lastbit::benchmark, {argv + 1, argv + argc});
}
