#include "semantics/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <utility>

#include "semantics/definition.h"
#include "semantics/pasted_value.h"
#include "semantics/reference.h"
#include "semantics/spellings.h"
#include "support/errors.h"
#include "support/text.h"

namespace lastbit {
namespace {

using namespace formats;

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

int operations_in(const Expression& expression) {
  int count = expression->operands.empty() ? 0 : 1;
  for (const Expression& operand : expression->operands) count += operations_in(operand);
  return count;
}

bool is_of_literals(const Expression& expression) {
  return expression->op != Op::variable && expression->op != Op::cast &&
         std::ranges::all_of(expression->operands, is_of_literals);
}

class Parser {
 public:
  Parser(std::string_view text, const Bindings& variables, Strings* found = nullptr)
      : text_(with_plain_symbols(text)), variables_(variables), found_(found), is_python_(is_python(text_)) {}

  Expression whole() {
    Expression expression = statement();
    if (take(';') && peek() == '/') at_ = text_.size();  // A comment.
    if (peek() == ')') refuse("this ')' closes nothing");

    if (at_ < text_.size()) refuse("expected + - * / or the end");
    if (length_ != 0) refuse("an array gives many results; put it in sum(), mean() or dot(), or write x[0]");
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

  bool take(std::string_view wanted) {
    peek();
    if (!std::string_view(text_).substr(at_).starts_with(wanted)) return false;
    at_ += wanted.size();
    return true;
  }

  void expect(char wanted) {
    if (!take(wanted)) refuse(fmt::format("expected '{}'", wanted));
  }

  // A square has its operand twice, and counts it so.
  Expression finish(Node node) {
    if (node.operands.size() == 2 && node.operands[0] == node.operands[1])
      operations_ += operations_in(node.operands[0]);
    if (++operations_ > most_operations)
      refuse(fmt::format("it has more than {} operations", most_operations));
    if (++operations_in_all_ > 4 * most_terms)
      refuse(fmt::format("its sums have more than {} operations in all", with_commas(4 * most_terms)));
    return make_node(std::move(node));
  }

  // A number of Python's own.
  [[nodiscard]] bool is_weak(const Expression& operand) const {
    return is_python_ && *operand->type == f64 && is_of_literals(operand);
  }

  // C's usual arithmetic conversions.
  [[nodiscard]] const Format* common_type(std::span<const Expression> operands) const {
    const auto rank = [&](const Expression& e) {
      return std::tuple(!e->type->is_integer(), !is_weak(e), e->type->precision());
    };
    return (*std::ranges::max_element(operands, {}, rank))->type;
  }

  // Widening is exact and stays implicit. Anything else becomes a cast, or for a literal, its new value.
  [[nodiscard]] Expression converted(const Expression& operand, const Format& type) const {
    const Format& own = *operand->type;
    if (found_ != nullptr || own == type ||
        (!own.is_integer() && own.precision() <= type.precision() &&
         own.exponent_bits <= type.exponent_bits)) {
      return operand;
    }
    // Its text has to show its new type.
    if (operand->op == Op::literal && own == f64 && type == f32 &&
        std::isdigit(static_cast<unsigned char>(operand->text.back())) != 0 && is_python_)
      return make_node({.type = &type,
                        .text = operand->text + "f",
                        .value = decode(parse_value(operand->text, f32).value)});
    if (operand->op == Op::literal && !is_weak(operand))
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

  [[nodiscard]] bool is_within_call(std::size_t place) const {
    const std::string_view before = std::string_view(text_).substr(0, place);
    return std::ranges::count(before, '(') > std::ranges::count(before, ')');
  }

  // A whole statement may have been pasted.
  Expression statement() {
    const std::size_t equals = text_.find('=');
    if (equals == std::string::npos || equals == 0 || text_[equals + 1] == '=' ||
        contains("<>!", text_.substr(equals - 1, 1)) || is_within_call(equals))
      return choice();
    const std::size_t kind = std::string_view("+-*/").find(text_[equals - 1]);
    if (kind == std::string_view::npos) return at_ = equals + 1, choice();
    text_[equals - 1] = text_[equals] = ' ';
    const Expression left = primary();
    return operation({.op = std::array{Op::add, Op::subtract, Op::multiply, Op::divide}.at(kind),
                      .operands = {left, choice()}},
                     nullptr);
  }

  Expression choice() {
    Expression left = sum();
    for (const auto& [symbol, name] : {std::pair{"<=", "less_equal"},
                                       {">=", "greater_equal"},
                                       {"==", "equal"},
                                       {"!=", "not_equal"},
                                       {"<", "less"},
                                       {">", "greater"}}) {
      if (!take(symbol)) continue;
      left = applied(name, {left, sum()}, at_);
      break;
    }
    if (!take('?')) return left;
    if (depth_++ > deepest_expression)
      refuse(fmt::format("it is nested more than {} deep", deepest_expression));
    const Expression if_true = choice();
    expect(':');
    Expression result = applied("where", {left, if_true, choice()}, at_);
    --depth_;
    return result;
  }

  Expression sum() {
    constexpr std::size_t longest_as_tree = 32;
    const int before = operations_;
    std::vector<Expression> terms;
    std::vector<Op> signs{Op::add};
    int longest = 0;
    int all = 0;
    for (bool has_more = true; has_more;) {
      operations_ = before;
      terms.push_back(product());
      longest = std::max(longest, operations_ - before);
      all += operations_ - before;
      has_more = peek() == '+' || peek() == '-';
      if (has_more) signs.push_back(text_[at_++] == '+' ? Op::add : Op::subtract);
    }
    const auto is_like_the_first = [&](const Expression& term) { return term->type == terms[0]->type; };
    if (terms.size() <= longest_as_tree || found_ != nullptr ||
        !std::ranges::all_of(terms, is_like_the_first)) {
      operations_ = before + all;
      for (std::size_t i = 1; i < terms.size(); ++i)
        terms[0] = operation({.op = signs[i], .operands = {terms[0], terms[i]}}, nullptr);
      return terms[0];
    }
    operations_ = before + longest;
    const auto signed_text = [&](std::size_t i) {
      return (signs[i] == Op::add ? " + " : " - ") + to_text(terms[i]);
    };
    const std::string text = fmt::format("{}{} ...{}, {} terms", to_text(terms[0]), signed_text(1),
                                         signed_text(terms.size() - 1), with_commas(terms.size()));
    for (std::size_t i = 1; i < terms.size(); ++i) {
      if (signs[i] == Op::subtract) terms[i] = negated(terms[i]);
    }
    return long_sum(terms, text);
  }

  // A product stays one, so that it can be fused.
  static Expression negated(const Expression& term) {
    if (term->op == Op::multiply)
      return rebuilt(*term, {negated(term->operands[0]), term->operands[1]}, false);
    return make_node({.op = Op::negate, .type = term->type, .operands = {term}});
  }

  Expression long_sum(const std::vector<Expression>& terms, const std::string& text) {
    if (terms.size() > most_terms) refuse(fmt::format("a sum has at most {} terms", with_commas(most_terms)));
    return finish({.op = Op::sum,
                   .type = terms[0]->type,
                   .operands = terms,
                   .text = text,
                   .order = std::make_shared<SumOrder>(first_to_last(terms.size()).order)});
  }

  // Reads the text from `start` once for each element of the arrays in it.
  Expression reduced(const std::string& word, std::size_t start, const std::function<Expression()>& term) {
    const std::size_t outer_length = std::exchange(length_, 0);
    const std::size_t outer_index = index_;
    const int before = operations_;
    std::vector<Expression> terms;
    for (index_ = 0; index_ < std::max<std::size_t>(length_, 1); ++index_) {
      at_ = start;
      operations_ = before;
      terms.push_back(term());
    }
    if (length_ == 0)
      refuse(fmt::format("{}() takes an array; give it as 'x=[1, 2, 3]' or 'x=[0.1]*640'", word));
    length_ = outer_length;
    index_ = outer_index;
    Expression total = long_sum(terms, fmt::format("sum({})", replaced(to_text(terms[0]), "[0]", "")));
    if (word != "mean") return total;
    const std::string count = std::to_string(terms.size());
    const Expression divisor =
        make_node({.type = &i64, .text = count, .value = decode({&i64, terms.size()})});
    return operation({.op = Op::divide, .operands = {total, divisor}}, nullptr);
  }

  Expression reduction(const std::string& word) {
    return reduced(word, at_, [&] {
      const std::vector<Expression> operands = arguments();
      require_arity(operands, word == "dot" ? 2 : 1, at_);
      return word == "dot" ? operation({.op = Op::multiply, .operands = operands}, nullptr) : operands[0];
    });
  }

  // The element that is being read, if the name is that of an array.
  std::string element_of(const std::string& word) {
    const auto has = [&](std::size_t i) { return variables_.contains(fmt::format("{}[{}]", word, i)); };
    if (variables_.contains(word) || !has(0)) return word;
    if (length_ == 0) {
      while (has(length_)) ++length_;
    }
    if (!has(length_ - 1) || has(length_)) refuse("the arrays differ in length");
    return fmt::format("{}[{}]", word, index_);
  }

  Expression product() {
    Expression left = unary();
    while (peek() == '*' || peek() == '/') {
      const bool floors = take("//");
      const Op op = !floors && text_[at_++] == '*' ? Op::multiply : Op::divide;
      const Expression right = unary();
      // Only C divides integers to an integer.
      if (op == Op::divide && left->type->is_integer() && right->type->is_integer() &&
          (floors || is_python_ || contains(text_, "^")))
        left = left->op == Op::literal
                   ? make_node({.type = &f64, .text = left->text + ".0", .value = left->value})
                   : converted(left, f64);
      left = operation({.op = op, .operands = {left, right}}, nullptr);
      if (floors) left = applied("floor", {left}, at_);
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
    } else {
      result = power();
    }
    --depth_;
    return result;
  }

  // Array libraries and Julia square by multiplying.
  Expression power() {
    Expression base = primary();
    if (peek() == '^' && base->type->is_integer() && !is_of_literals(base))
      refuse("'^' on an integer is an exclusive or in C and a power in Julia; for a power, write pow(x, y)");
    if (!take("**") && !take('^')) return base;
    const Expression exponent = unary();
    if (exponent->op == Op::literal && exponent->text == "2")
      return operation({.op = Op::multiply, .operands = {base, base}}, nullptr);
    return applied("pow", {base, exponent}, at_);
  }

  // It stops at `end`, before a method that reduces it.
  Expression primary(std::size_t end = std::string::npos) {
    const std::size_t start = at_;
    const std::size_t outer_length = length_;
    Expression result;
    if (take('(')) {
      result = after_parenthesis();
    } else if (is_digit(peek()) || (peek() == '.' && is_digit(text_[at_ + 1]))) {
      result = literal();
    } else if (is_word_character(peek()) || peek() == ':') {
      result = named();
    } else {
      refuse(at_ == text_.size() ? "it ends where a value should be" : "expected a number, a name or '('");
    }
    while (at_ < end && take('.')) {
      const std::size_t dot = at_ - 1;
      if (!take("sum()") && !take("mean()")) {
        result = method(result);
        continue;
      }
      const std::size_t after = at_;
      length_ = outer_length;
      result = reduced(text_[dot + 1] == 's' ? "sum" : "mean", start, [&] { return primary(dot); });
      at_ = after;
    }
    return result;
  }

  // x.to(torch.bfloat16), x.float(), x.exp()
  Expression method(const Expression& object) {
    const std::size_t start = at_;
    while (is_word_character(text_[at_])) ++at_;
    const std::string word = text_.substr(start, at_ - start);
    expect('(');
    if (word == "to" || word == "astype") {
      take("dtype=");
      // Python's own types have 64 bits.
      const Format* type = take("float)") ? &f64 : (take("int)") ? &i64 : take_type(')'));
      if (type == nullptr) refuse("expected a number type and ')'");
      return operation({.op = Op::cast, .operands = {object}}, type);
    }
    std::vector operands{object};
    if (!take(')')) append(operands, arguments());
    return word == "item" && operands.size() == 1 ? object : applied("torch." + word, operands, start);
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
    Expression inner = choice();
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
    const bool is_float = ((is_real || !is_hex) && (text.ends_with('f') || text.ends_with('F'))) ||
                          (!is_hex && contains(text, "f"));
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
    std::string word = name();
    if (word == "static_cast" && take('<')) {
      const Format* type = take_type('>');
      if (type == nullptr) refuse("expected a number type and '>'");
      expect('(');
      return call({.op = Op::cast, .operands = arguments()}, type, 1, start);
    }
    if (variables_.contains(word + "()") && take("()")) word += "()";
    if (!word.ends_with(')') && peek() == '(') {
      const std::size_t dot = word.rfind('.');
      const std::string plain = without_library(word);
      if (found_ == nullptr && (plain == "sum" || plain == "mean" || plain == "dot"))
        return take('('), reduction(plain);
      if (dot == std::string::npos || (!contains(plain, ".") && !variables_.contains(word.substr(0, dot))))
        return take('('), applied(word, arguments(), start);
      word.resize(dot);
      at_ = start + dot;
    }
    word = element_of(word);
    if (const auto found = variables_.find(word); found != variables_.end()) {
      return make_node(
          {.op = Op::variable, .type = found->second.format, .text = word, .value = decode(found->second)});
    }
    if (const std::string plain = without_library(word);
        plain == "INFINITY" || plain == "NAN" || plain == "inf" || plain == "nan")
      return make_node({.text = plain, .value = decode(parse_value(plain, f32).value)});
    if (const std::string_view constant = constant_named(word); !constant.empty())
      return Parser(constant, variables_, found_).whole();
    if (found_ != nullptr) {
      append_once(*found_, word);
      return make_node({.op = Op::variable, .text = word, .value = decode(one(f32))});
    }
    at_ = start;
    refuse(fmt::format("'{0}' has no value; give it one as {0}=VALUE", word.substr(0, 60)));
  }

  // A comparison gives an integer, and the condition of a choice has no say in its type.
  Expression chosen(const Function& function, std::vector<Expression> operands) {
    const std::span own = std::span(operands).last(2);
    const Format* type = common_type(own);
    for (Expression& operand : own) operand = converted(operand, *type);
    const bool compares = function.arity == 2 && !function.name.ends_with("imum");
    return finish({.op = Op::call,
                   .type = compares ? &i32 : type,
                   .operands = std::move(operands),
                   .text = std::string(function.name),
                   .function = &function});
  }

  // As a max and a min, so that their rules for NaNs apply.
  Expression clamped(const std::string& word, std::vector<Expression> operands, std::size_t start) {
    if (word == "relu") {
      require_arity(operands, 1, start);
      operands.push_back(make_node({.type = &i64, .text = "0", .value = decode(zero(i64))}));
    }
    // PyTorch's clamp may leave out its upper bound.
    if (operands.size() != 2) require_arity(operands, 3, start);
    const bool is_std = word == "std::clamp";
    const Expression raised = applied(is_std ? "std::max" : "maximum", {operands[0], operands[1]}, start);
    return operands.size() == 2 ? raised
                                : applied(is_std ? "std::min" : "minimum", {raised, operands[2]}, start);
  }

  Expression applied(const std::string& written, const std::vector<Expression>& operands, std::size_t start) {
    const std::string word = usual_function_name(written);
    if (word == "__fdividef") return call({.op = Op::divide, .operands = operands}, &f32, 2, start);
    if (const Format* type = is_python_ && written == "float" ? &f64 : type_named(word))
      return call({.op = Op::cast, .operands = operands}, type, 1, start);
    if (const auto* found = std::ranges::find(intrinsics, word, &Intrinsic::name);
        found != intrinsics.end()) {
      if (found->op == Op::cast) return call({.op = Op::cast, .operands = operands}, found->type, 1, start);
      return call({.op = found->op, .operands = operands, .text = word, .pinned = true}, found->type,
                  found->op == Op::fma ? 3 : 2, start);
    }
    for (const Function& function : choosing_functions()) {
      if (word == function.name)
        return require_arity(operands, function.arity, start), chosen(function, operands);
    }
    if (word == "relu" || word == "clamp" || word == "std::clamp") return clamped(word, operands, start);
    Strings names{"fma"};
    for (const auto table : {all_functions, activations}) {
      for (const Function& function : table()) {
        names.emplace_back(function.name);
        if (word == function.name || word == names.back() + "f" || word == "__" + names.back() + "f") {
          return call({.op = Op::call, .operands = operands, .text = word, .function = &function},
                      word == function.name ? nullptr : &f32, function.arity, start);
        }
      }
    }
    at_ = start;
    const std::string hint = did_you_mean(word, names);
    refuse(fmt::format(
        "unknown function '{}'.{}", word.substr(0, 60),
        hint.empty() ? " Write it with C's operators and math functions, such as fmax, fma, sqrt and exp."
                     : hint));
  }

  // Up to the closing parenthesis.
  std::vector<Expression> arguments() {
    std::vector<Expression> operands;
    do {
      // PyTorch's keywords for the bounds of a clamp.
      if (take("max=") && operands.size() == 1)
        operands.push_back(make_node({.text = "-inf", .value = decode(infinity(f32, true))}));
      take("min=");
      operands.push_back(choice());
    } while (take(','));
    expect(')');
    return operands;
  }

  void require_arity(const std::vector<Expression>& operands, int arity, std::size_t start) {
    if (std::ssize(operands) == arity) return;
    at_ = start;
    refuse(fmt::format("this takes {}, not {}", plural(static_cast<unsigned>(arity), "argument"),
                       operands.size()));
  }

  Expression call(Node node, const Format* type, int arity, std::size_t start) {
    require_arity(node.operands, arity, start);
    return operation(std::move(node), type);
  }

  std::string text_;
  const Bindings& variables_;
  Strings* found_;  // The variables of a real expression; null for any other.
  bool is_python_;
  std::size_t at_ = 0;
  int depth_ = 0;
  int operations_ = 0;
  std::size_t operations_in_all_ = 0;
  std::size_t length_ = 0;  // Of the arrays that have been read and not yet summed.
  std::size_t index_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view text, const Bindings& variables) {
  return Parser(text, variables).whole();
}

Expression parse_real_expression(std::string_view text, Strings& variables) {
  return Parser(text, {}, &variables).whole();
}

}  // namespace lastbit
