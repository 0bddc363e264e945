// A C expression as an immutable tree. Each node holds its value, rounded to its own type.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>
#include "semantics/format.h"
#include "semantics/operations.h"
#include "semantics/real.h"
#include "semantics/sum_order.h"
#include "support/text.h"

namespace lastbit {

// The x87's long double. It serves only as a wider intermediate, so it has no encodings.
inline constexpr Format long_double{"f80", 15, 63, 16383, Specials::ieee};

struct Node;
using Expression = std::shared_ptr<const Node>;

// Of two products that meet in a sum, one is rounded and the other fused.
enum class Fusing : std::uint8_t { none, later, earlier };

struct Node {
  Op op = Op::literal;
  const Format* type = &formats::f32;
  std::vector<Expression> operands;
  std::string text;  // Of a variable, a literal or a long sum, or a function's name as written.
  const Function* function = nullptr;
  bool pinned = false;  // An intrinsic such as __fmul_rn, which no compiler fuses or reorders.
  Real value;
  bool flushed = false;                   // Flushing changed this node, or one below it.
  std::shared_ptr<const SumOrder> order;  // Of a long sum, whose operands are its terms.
  Fusing fusing = Fusing::none;
};

using Bindings = std::map<std::string, Value, std::less<>>;

// Computes the node's value from its operands'. With `flush`, subnormal operands and results become zero.
Expression make_node(Node node, bool flush = false);
// The same operation on other operands.
Expression rebuilt(const Node& node, std::vector<Expression> operands, bool flush);
// The same tree on other values of its variables.
Expression with_values(const Expression& expression, const Bindings& values, bool flush);

// The value as an encoding. The expression's type must have encodings.
Value value_of(const Expression& expression);
// With no rounding anywhere, to 8,192 bits. Conversions to an integer still truncate.
Real exact_value(const Expression& expression);

// Faults of floating-point arithmetic to evaluate without, so as to learn which of them decides a result.
struct Relief {
  bool no_overflow = false;  // A value beyond its type's range is only rounded to its precision.
  bool no_underflow = false;
  std::set<const Node*> exact_operands;
  std::set<const Node*> unrounded;
};
Real value_with(const Expression& expression, const Relief& relief);

// C source, with only the parentheses that it needs.
std::string to_text(const Expression& expression);
// "float", "double", "half".
std::string type_name(const Format& format);

// How many representable values apart two numbers of one format are. Neither may be a NaN.
std::uint64_t steps_between(Value a, Value b);
// The value that many places above, stopping at the infinities.
Value stepped(Value value, int steps);

// Reads an expression of C, Python or Julia. docs/explain.md gives the grammar, and docs/commands.md the
// limits.
inline constexpr int deepest_expression = 64;
inline constexpr int most_operations = 256;
inline constexpr std::size_t most_terms = 16384;  // Of a long sum, which counts as its longest term.

// An array is a variable for each element: x[0], x[1] and so on. Types follow C: an unsuffixed literal with a
// point is a double, unless the text is Python's. Throws InputError naming the column.
Expression parse_expression(std::string_view text, const Bindings& variables);
// The same language as mathematics: only a cast that is written converts anything, and the tree's types and
// values mean nothing. Any name is a variable, and is added to `variables` where it first appears.
Expression parse_real_expression(std::string_view text, Strings& variables);

}  // namespace lastbit
