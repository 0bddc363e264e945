#include "probes/functions/ball_program.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <map>
#include <mutex>
#include <set>

#include "probes/kernels/ball_functions.h"
#include "semantics/enclosure.h"

namespace lastbit {
namespace {

using kernels::balls::Ball;

struct HasNoBalls {};

Ball ball_of_constant(const Terms& terms, int index) {
  const std::optional<Enclosure> found = enclose(terms, index, {}, 256);
  if (!found) throw HasNoBalls{};
  const double head = mpfr_get_d(found->low.get(), MPFR_RNDN);
  if (mpfr_regular_p(found->low.get()) == 0 && found->is_point) return kernels::balls::exact(head);
  if (std::abs(head) < kernels::balls::least_head || std::abs(head) > kernels::balls::largest_head)
    throw HasNoBalls{};
  const auto beyond_head = [&](const Real& end, mpfr_rnd_t mode) {
    Real rest(53);
    mpfr_sub_d(rest.get(), end.get(), head, mode);
    return mpfr_get_d(rest.get(), mode);
  };
  const double low = beyond_head(found->low, MPFR_RNDD);
  const double high = beyond_head(found->high, MPFR_RNDU);
  return kernels::balls::settled(head, low, high - low,
                                 kernels::balls::side_of(low) | kernels::balls::side_of(high));
}

// In x, y and z, and in terms of functions that have balls or a row here.
std::string_view lowered(std::string_view name) {
  static const std::map<std::string_view, std::string_view> rows{
      {"sub", "x + -y"},
      {"fma", "x*y + z"},
      {"rcp", "1/x"},
      {"rsqrt", "1/sqrt(x)"},
      {"rcbrt", "1/cbrt(x)"},
      {"exp2", "exp(x*log(2))"},
      {"exp10", "exp(x*log(10))"},
      {"exp2m1", "expm1(x*log(2))"},
      {"exp10m1", "expm1(x*log(10))"},
      {"log2", "log(x)*(1/log(2))"},
      {"log10", "log(x)*(1/log(10))"},
      {"log2p1", "log1p(x)*(1/log(2))"},
      {"log10p1", "log1p(x)*(1/log(10))"},
      {"tan", "sin(x)/cos(x)"},
      {"cosh", "1 + 2*sinh(x*0.5)**2"},
      {"hypot", "abs(x) == inf ? inf : (abs(y) == inf ? inf : sqrt(x*x + y*y))"},
      {"roundeven", "rint(x)"},
      {"nearbyint", "rint(x)"},

      {"less_equal", "(x < y) + (x == y)"},
      {"greater_equal", "(x > y) + (x == y)"},
      {"not_equal", "1 - (x == y)"},
      {"minimum", "-maximum(-x, -y)"},
      {"fmin", "-fmax(-x, -y)"},
      {"min", "fmin(x, y)"},
      {"max", "fmax(x, y)"},
      {"std::min", "x > y ? y : x"},
      {"std::max", "x < y ? y : x"}};
  const auto found = rows.find(name);
  if (found == rows.end()) throw HasNoBalls{};
  return found->second;
}

class Lowering {
 public:
  BallProgram program;

  // `operands` has the step of each. `done` has those of its terms.
  int step_for(const Terms& terms, int index, const std::vector<int>& operands, std::map<int, int>& done) {
    if (done.contains(index)) return done[index];
    const Term& term = terms[index];
    if (term.operand >= 0) return operands.at(term.operand);
    if (term.is_constant) return done[index] = add({.constant = ball_of_constant(terms, index)});
    std::vector<int> arguments;
    arguments.reserve(term.arguments.size());
    for (const int argument : term.arguments) arguments.push_back(step_for(terms, argument, operands, done));
    return done[index] =
               term.cast != nullptr ? cast(*term.cast, arguments[0]) : call(term.function->name, arguments);
  }

  int add(BallStep step) {
    program.steps.push_back(std::move(step));
    return static_cast<int>(program.steps.size()) - 1;
  }

 private:
  int cast(const Format& to, int argument) {
    if (to == formats::f64 && contains(Strings{"a", "b"}, program.steps[argument].name)) return argument;
    if (!to.has_infinity() || to == formats::f64) throw HasNoBalls{};
    return add({"narrowing",
                {argument,
                 add({.constant = {static_cast<double>(to.fraction_bits), static_cast<double>(to.bias)}})}});
  }

  int call(std::string_view name, const std::vector<int>& arguments) {
#define LASTBIT_NAME(name) #name,
    static const Strings primitives{LASTBIT_UNARY_BALLS(LASTBIT_NAME)
                                        LASTBIT_BINARY_BALLS(LASTBIT_NAME) "where"};
#undef LASTBIT_NAME
    if (name == "greater") return add({"less", {arguments[1], arguments[0]}});
    for (std::size_t k = 0; name == "mul" && k < 2; ++k) {
      const BallStep factor = program.steps[arguments[k]];
      if (factor.name.empty() && factor.constant.sides == 0 && std::abs(factor.constant.head) == 1)
        return factor.constant.head > 0 ? arguments[1 - k] : add({"neg", {arguments[1 - k]}});
    }
    if (name == "add" || name == "mul" || name == "div")
      return add({name == "add" ? "sum" : (name == "mul" ? "product" : "quotient"), arguments});
    // A small whole power is exact where its products are.
    if (const BallStep last = program.steps[arguments.back()];
        name == "pow" && last.name.empty() && last.constant.sides == 0) {
      if (const double times = std::abs(last.constant.head);
          times >= 1 && times <= 16 && times == std::floor(times)) {
        int power = arguments[0];
        for (int i = 1; i < static_cast<int>(times); ++i) power = add({"product", {power, arguments[0]}});
        return last.constant.head > 0 ? power : call("rcp", {power});
      }
    }
    if (contains(primitives, name)) return add({std::string(name), arguments});
    const Definition& definition = definition_of(function_defined_by(lowered(name)));
    std::map<int, int> done;
    return step_for(definition.terms, definition.as_written, arguments, done);
  }
};

std::optional<BallProgram> lower(const Function& function) try {
  if (function.arity > 2) return std::nullopt;
  const Definition& definition = definition_of(function);
  Lowering lowering;
  lowering.program.operands = function.arity;
  std::map<int, int> done;
  const std::vector operands{lowering.add({"a"}), lowering.add({"b"})};
  lowering.program.result = lowering.step_for(definition.terms, definition.result, operands, done);
  return lowering.program;
} catch (const HasNoBalls&) {
  return std::nullopt;
}

// Each side of a choice is worked out only if it is taken. `known` has the steps that are in scope.
void write_step(std::string& text, const BallProgram& program, int index, std::set<int>& known) {
  if (!known.insert(index).second) return;
  const auto& [name, arguments, constant] = program.steps[index];
  if (name == "where") {
    write_step(text, program, arguments[0], known);
    text += fmt::format("Ball v{} = unknown();\n", index);
    for (const int side : {1, 2}) {
      text += fmt::format("if (truth_of(v{}) == {}) {{\n", arguments[0], side == 1 ? "above" : "0");
      std::set<int> within = known;
      write_step(text, program, arguments[side], within);
      text += fmt::format("v{} = v{};\n}}\n", index, arguments[side]);
    }
    return;
  }
  Strings words;
  for (const int argument : arguments) {
    write_step(text, program, argument, known);
    words.push_back(fmt::format("v{}", argument));
  }
  const auto bits = [](double x) {
    return fmt::format("from_bits({:#x}ULL)", std::bit_cast<std::uint64_t>(x));
  };
  const bool is_operator = contains(Strings{"sum", "product", "quotient"}, name);
  std::string value = fmt::format("balls::{}{}({})", is_operator ? "" : "of_", name, join(words, ", "));
  if (arguments.empty())
    value = name.empty() ? fmt::format("{{{}, {}, {}, {}}}", bits(constant.head), bits(constant.tail),
                                       bits(constant.radius), constant.sides)
                         : fmt::format("exact({})", name);
  text += fmt::format("const Ball v{} = {};\n", index, value);
}

}  // namespace

const BallProgram* ball_program_of(const Function& function) {
  static auto* const mutex = new std::mutex;
  static auto* const all = new std::map<const Function*, std::optional<BallProgram>>;
  const std::scoped_lock lock(*mutex);
  if (!all->contains(&function)) all->emplace(&function, lower(function));
  const std::optional<BallProgram>& own = all->at(&function);
  return own ? &*own : nullptr;
}

std::string estimator_text(const BallProgram& program) {
  std::string steps;
  std::set<int> known;
  write_step(steps, program, program.result, known);
  return fmt::format(
      "#include <probes/kernels/ball_functions.h>\n"
      "namespace lastbit::kernels::estimates {{\nstruct of_expression {{\n"
      "LASTBIT_INLINE static Estimate of_any(double a, double b) {{\nusing namespace balls;\n"
      "{}return estimate_of(v{});\n}}\n"
      "LASTBIT_INLINE static Estimate at(double a, double b, const Turns&) {{\nusing namespace balls;\n"
      "return is_left_to_mpfr(a) || is_left_to_mpfr({}) ? doubt() : of_any(a, b);\n}}\n}};\n}}\n",
      steps, program.result, program.operands == 2 ? "b" : "a");
}

}  // namespace lastbit
