#include "semantics/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "semantics/pasted_value.h"
#include "semantics/reference.h"
#include "support/errors.h"
#include "support/text.h"

namespace lastbit {
namespace {

using namespace formats;

const Format* type_named(std::string_view name) {
  static const std::map<std::string_view, const Format*> names{
      {"float", &f32},        {"double", &f64},   {"long double", &long_double},
      {"half", &f16},         {"__half", &f16},   {"_Float16", &f16},
      {"bfloat16", &bf16},    {"__bf16", &bf16},  {"__nv_bfloat16", &bf16},
      {"int", &i32},          {"int32_t", &i32},  {"unsigned", &u32},
      {"unsigned int", &u32}, {"uint32_t", &u32}, {"long", &i64},
      {"long long", &i64},    {"int64_t", &i64},  {"unsigned long long", &u64},
      {"uint64_t", &u64}};
  const auto found = names.find(name);
  return found == names.end() ? find_format(name) : found->second;
}

struct Intrinsic {
  std::string_view name;
  Op op;
  const Format* type;  // Null for that of the operands.
};

constexpr auto intrinsics = std::to_array<Intrinsic>({
    {"fma", Op::fma, nullptr},
    {"fmaf", Op::fma, &f32},
    {"__fmaf_rn", Op::fma, &f32},
    {"__fma_rn", Op::fma, &f64},
    {"__hfma", Op::fma, nullptr},
    {"__fadd_rn", Op::add, &f32},
    {"__dadd_rn", Op::add, &f64},
    {"__fsub_rn", Op::subtract, &f32},
    {"__dsub_rn", Op::subtract, &f64},
    {"__fmul_rn", Op::multiply, &f32},
    {"__dmul_rn", Op::multiply, &f64},
    {"__hmul_rn", Op::multiply, nullptr},
    {"__fdiv_rn", Op::divide, &f32},
    {"__ddiv_rn", Op::divide, &f64},
    {"__float2half", Op::cast, &f16},
    {"__float2half_rn", Op::cast, &f16},
    {"__half2float", Op::cast, &f32},
    {"__float2bfloat16", Op::cast, &bf16},
    {"__bfloat162float", Op::cast, &f32},
});

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }

class Parser {
 public:
  Parser(std::string_view text, const Bindings& variables)
      : text_(with_plain_symbols(text)), variables_(variables) {}

  Expression whole() {
    // A whole statement may have been pasted.
    if (const std::size_t equals = text_.find('=');
        equals != std::string::npos && equals > 0 && !contains("+-*/<>!", text_.substr(equals - 1, 1))) {
      if (text_[equals + 1] != '=') at_ = equals + 1;
    }
    Expression expression = sum();
    take(';');
    if (peek() == ')') refuse("this ')' closes nothing");
    if (peek() == '^') refuse("'^' is not a power in C; write pow(x, y)");
    if (at_ < text_.size()) refuse("expected + - * / or the end");
    return expression;
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    const std::size_t from = at_ > 40 ? at_ - 40 : 0;
    throw InputError("in the expression, at column {}: {}\n  {}\n  {:>{}}", at_ + 1, why,
                     text_.substr(from, 80), '^', at_ - from + 1);
  }

  char peek() {
    while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
    return text_[at_];
  }

  bool take(char wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  void expect(char wanted) {
    if (!take(wanted)) refuse(fmt::format("expected '{}'", wanted));
  }

  Expression finish(Node node) {
    if (++operations_ > most_operations)
      refuse(fmt::format("it has more than {} operations", most_operations));
    return make_node(std::move(node));
  }

  // C's usual arithmetic conversions.
  static const Format* common_type(const std::vector<Expression>& operands) {
    const auto rank = [](const Expression& e) {
      return std::pair(!e->type->is_integer(), e->type->precision());
    };
    return (*std::ranges::max_element(operands, {}, rank))->type;
  }

  // Widening is exact and stays implicit. Anything else becomes a cast, or for a literal, its new value.
  static Expression converted(const Expression& operand, const Format& type) {
    const Format& own = *operand->type;
    if (own == type || (!own.is_integer() && own.precision() <= type.precision() &&
                        own.exponent_bits <= type.exponent_bits)) {
      return operand;
    }
    if (operand->op == Op::literal)
      return make_node({.type = &type, .text = operand->text, .value = operand->value});
    if (operand->op == Op::negate && own.is_integer() && operand->operands[0]->op == Op::literal &&
        mpfr_zero_p(operand->value.get()) == 0) {
      return make_node({.type = &type, .text = to_text(operand), .value = operand->value});
    }
    return make_node({.op = Op::cast, .type = &type, .operands = {operand}});
  }

  Expression operation(Node node, const Format* type) {
    node.type = type != nullptr ? type : common_type(node.operands);
    if (node.type->is_integer() && (node.op == Op::call || node.op == Op::fma)) node.type = &f64;
    if (node.op != Op::cast) {
      for (Expression& operand : node.operands) operand = converted(operand, *node.type);
    }
    return finish(std::move(node));
  }

  Expression sum() {
    Expression left = product();
    while (peek() == '+' || peek() == '-') {
      const Op op = text_[at_++] == '+' ? Op::add : Op::subtract;
      left = operation({.op = op, .operands = {left, product()}}, nullptr);
    }
    return left;
  }

  Expression product() {
    Expression left = unary();
    while (peek() == '*' || peek() == '/') {
      const Op op = text_[at_++] == '*' ? Op::multiply : Op::divide;
      if (op == Op::multiply && text_[at_] == '*') refuse("'**' is not a power in C; write pow(x, y)");
      left = operation({.op = op, .operands = {left, unary()}}, nullptr);
    }
    return left;
  }

  Expression unary() {
    if (depth_++ > deepest_expression)
      refuse(fmt::format("it is nested more than {} deep", deepest_expression));
    Expression result;
    if (take('+')) {
      result = unary();
    } else if (take('-')) {
      result = operation({.op = Op::negate, .operands = {unary()}}, nullptr);
    } else if (take('(')) {
      result = after_parenthesis();
    } else if (is_digit(peek()) || peek() == '.') {
      result = literal();
    } else if (is_word_character(peek())) {
      result = named();
    } else {
      refuse(at_ == text_.size() ? "it ends where a value should be" : "expected a number, a name or '('");
    }
    --depth_;
    return result;
  }

  // The type named from here up to `close`, which is then passed; null if there is none.
  const Format* take_type(char close) {
    const std::size_t end = text_.find(close, at_);
    if (end == std::string::npos) return nullptr;
    const std::string_view name = trim(std::string_view(text_).substr(at_, end - at_));
    const Format* type = variables_.contains(name) ? nullptr : type_named(name);
    if (type != nullptr) at_ = end + 1;
    return type;
  }

  Expression after_parenthesis() {
    if (const Format* type = take_type(')')) return operation({.op = Op::cast, .operands = {unary()}}, type);
    Expression inner = sum();
    expect(')');
    return inner;
  }

  Expression literal() {
    const std::size_t start = at_;
    const bool is_hex = text_.compare(at_, 2, "0x") == 0 || text_.compare(at_, 2, "0X") == 0;
    const std::string_view exponent = is_hex ? "pP" : "eE";
    while (is_word_character(text_[at_]) || text_[at_] == '.' ||
           ((text_[at_] == '+' || text_[at_] == '-') && contains(exponent, {&text_[at_ - 1], 1}))) {
      ++at_;
    }
    const std::string text = text_.substr(start, at_ - start);
    const bool is_real = contains(text, ".") || text.find_first_of(exponent) != std::string::npos;
    const bool is_float = (is_real || !is_hex) && (text.ends_with('f') || text.ends_with('F'));
    const Format* type = is_float ? &f32 : (is_real ? &f64 : &i64);
    try {
      return make_node({.type = type, .text = text, .value = decode(parse_value(text, *type).value)});
    } catch (const InputError& error) {
      at_ = start;
      refuse(error.what());
    }
  }

  // A name may have members and constant subscripts: v.x, p->y, a[3].
  std::string name() {
    const std::size_t start = at_;
    for (;;) {
      const std::string_view rest = std::string_view(text_).substr(at_);
      if (rest.starts_with("::") || rest.starts_with("->")) {
        at_ += 2;
      } else if (!rest.empty() && (is_word_character(rest[0]) || contains(".[]", rest.substr(0, 1)))) {
        ++at_;
      } else {
        return text_.substr(start, at_ - start);
      }
    }
  }

  Expression named() {
    const std::size_t start = at_;
    const std::string word = name();
    if (word == "static_cast" && take('<')) {
      const Format* type = take_type('>');
      if (type == nullptr) refuse("expected a number type and '>'");
      expect('(');
      return call({.op = Op::cast}, type, 1, start);
    }
    if (take('(')) return function_call(word, start);
    if (const auto found = variables_.find(word); found != variables_.end()) {
      return make_node(
          {.op = Op::variable, .type = found->second.format, .text = word, .value = decode(found->second)});
    }
    if (word == "INFINITY" || word == "NAN" || word == "inf" || word == "nan") {
      return make_node({.text = word, .value = decode(parse_value(word, f32).value)});
    }
    at_ = start;
    refuse(fmt::format("'{0}' has no value; give it one as {0}=VALUE", word.substr(0, 60)));
  }

  Expression function_call(const std::string& written, std::size_t start) {
    const bool keeps_namespace = written == "std::min" || written == "std::max";
    const std::string word = written.starts_with("std::") && !keeps_namespace ? written.substr(5) : written;
    if (word == "__fdividef") return call({.op = Op::divide}, &f32, 2, start);
    if (const Format* type = type_named(word)) return call({.op = Op::cast}, type, 1, start);
    if (const auto* found = std::ranges::find(intrinsics, word, &Intrinsic::name);
        found != intrinsics.end()) {
      if (found->op == Op::cast) return call({.op = Op::cast}, found->type, 1, start);
      return call({.op = found->op, .text = word, .pinned = true}, found->type, found->op == Op::fma ? 3 : 2,
                  start);
    }
    Strings names{"fma"};
    for (const Function& function : all_functions()) {
      names.emplace_back(function.name);
      if (word == function.name || word == names.back() + "f" || word == "__" + names.back() + "f") {
        return call({.op = Op::call, .text = word, .function = &function},
                    word == function.name ? nullptr : &f32, function.arity, start);
      }
    }
    at_ = start;
    const std::string hint = did_you_mean(word, names);
    refuse(fmt::format(
        "unknown function '{}'.{}", word.substr(0, 60),
        hint.empty() ? " Write it with C's operators and math functions, such as fmax, fma, sqrt and exp."
                     : hint));
  }

  Expression call(Node node, const Format* type, int arity, std::size_t start) {
    do {
      node.operands.push_back(sum());
    } while (take(','));
    expect(')');
    if (std::ssize(node.operands) != arity) {
      at_ = start;
      refuse(fmt::format("this takes {}, not {}", plural(static_cast<unsigned>(arity), "argument"),
                         node.operands.size()));
    }
    return operation(std::move(node), type);
  }

  std::string text_;
  const Bindings& variables_;
  std::size_t at_ = 0;
  int depth_ = 0;
  int operations_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view text, const Bindings& variables) {
  return Parser(text, variables).whole();
}

}  // namespace lastbit
