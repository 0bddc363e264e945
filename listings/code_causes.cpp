#include "listings/code_causes.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "listings/flow/rewrites.h"

namespace lastbit {
namespace {

using Instructions = std::span<const Instruction>;

std::string product_in(const Instruction& fma) {
  return fma.products.size() == 1 ? fma.products.front() : "on this line";
}

void add_rewrite(Result& result, const flow::Rewrite& rewrite, const Build& before, const Build& after) {
  using enum flow::Rewrite::Kind;
  const Instruction old = before.instruction_of(rewrite.before);
  const Instruction now = after.instruction_of(rewrite.after);
  const auto add = [&](CauseKind kind, const std::string& detail) {
    add_code_cause(result, kind, detail, now, old.mnemonic);
  };
  switch (rewrite.kind) {
    case fused:
      return add_code_cause(result, CauseKind::contraction,
                            fmt::format("the product {} is now fused", product_in(now)), now);
    case unfused:
      return add_code_cause(result, CauseKind::contraction,
                            fmt::format("the product {} is no longer fused", product_in(old)), old);
    case fused_otherwise:
      return add(CauseKind::contraction, fmt::format("the other product is now fused: {}, where it was {}",
                                                     product_in(now), product_in(old)));
    case regrouped:
      return add(CauseKind::reassociation, "the same formula is now evaluated in another order");
    case reciprocal:
      return add(CauseKind::approximate_division,
                 "one build divides, and the other multiplies by a rounded reciprocal");
    case other_formula:
      return add(CauseKind::unknown, "a formula changed, and is not the same even in exact arithmetic");
    case other_format:
      return add(CauseKind::excess_precision, "the same formula is now evaluated in another format");
  }
}

bool are_twins(const Instruction& a, const Instruction& b) {
  return a.kind == b.kind && a.format == b.format;
}

// A library's own version of a function is a call, or a polynomial on the same line.
bool has_accurate_version(const Instruction& estimate, Instructions own, Instructions other) {
  const auto user_line = [](const Instruction& i) { return i.locations.empty() ? "" : i.locations.back(); };
  const auto fmas_here = [&](Instructions all) {
    return std::ranges::count_if(all, [&](const Instruction& i) {
      return i.kind == Arithmetic::fma && user_line(i) == user_line(estimate);
    });
  };
  constexpr long shortest_polynomial = 3;
  return fmas_here(other) >= fmas_here(own) + shortest_polynomial;
}

bool passes_nan_on(const Instruction& i) {
  return i.kind == Arithmetic::minmax && (contains(i.variant, "NAN") || contains(i.variant, "NaN"));
}

bool takes_tf32(const Instruction& i) {
  return i.kind == Arithmetic::matrix && (contains(i.mnemonic, "TF32") || contains(i.mnemonic, "tf32"));
}

// What `own` does to this operation that `other` does to none of its kind.
std::optional<std::pair<CauseKind, std::string>> liberty_in(const Instruction& instruction, Instructions own,
                                                            Instructions other) {
  std::vector<Instruction> twins;
  std::ranges::copy_if(other, std::back_inserter(twins),
                       [&](const Instruction& i) { return are_twins(i, instruction); });
  const auto all_twins = [&](auto test) { return !twins.empty() && std::ranges::all_of(twins, test); };
  if (instruction.returns_signalling && all_twins([](const Instruction& i) { return !i.returns_signalling; }))
    return std::pair{CauseKind::nan_handling, fmt::format("has {}", raw_minmax)};
  if (passes_nan_on(instruction) && all_twins(std::not_fn(passes_nan_on)))
    return std::pair{CauseKind::nan_handling,
                     "has a min/max that returns a NaN operand instead of the number"};
  const auto is_f32_product = [](const Instruction& i) {
    return (i.kind == Arithmetic::multiply || i.kind == Arithmetic::fma) && i.format == "f32";
  };
  if (takes_tf32(instruction) && std::ranges::none_of(other, takes_tf32) &&
      std::ranges::count_if(other, is_f32_product) > std::ranges::count_if(own, is_f32_product))
    return std::pair{
        CauseKind::reduced_precision,
        "multiplies on a matrix unit, which keeps 10 of the 23 fraction bits of each factor (tf32)"};
  const bool is_function = instruction.kind == Arithmetic::function;
  if (instruction.approximate &&
      (is_function ? has_accurate_version(instruction, own, other)
                   : all_twins([](const Instruction& i) { return !i.approximate; })))
    return std::pair{approximation_in(instruction), "uses an approximate instruction"};
  std::erase_if(twins, [&](const Instruction& i) { return i.variant != instruction.variant; });
  // A conversion to an integer that flushes, as in an integer division, changes no result.
  if (instruction.flushes && instruction.kind != Arithmetic::convert &&
      all_twins([](const Instruction& i) { return !i.flushes; }))
    return std::pair{CauseKind::flush_to_zero, "flushes subnormals"};
  std::erase_if(twins, [&](const Instruction& i) { return i.products != instruction.products; });
  const auto is_gone = [&](const Instruction& twin) {
    return std::ranges::none_of(own, [&](const Instruction& i) {
      return are_twins(i, twin) && i.variant == twin.variant && i.rounding == twin.rounding;
    });
  };
  if (!instruction.rounding.empty() && all_twins(is_gone))
    return std::pair{CauseKind::rounding_mode, "rounds as " + instruction.rounding};
  const auto is_atomic = [](const Instruction& i) { return i.kind == Arithmetic::atomic; };
  const auto is_sum = [&](const Instruction& i) {
    return (i.kind == Arithmetic::add || i.kind == Arithmetic::fma) && i.format == instruction.format;
  };
  if (is_atomic(instruction) && std::ranges::none_of(other, is_atomic) &&
      std::ranges::count_if(other, is_sum) > std::ranges::count_if(own, is_sum))
    return std::pair{CauseKind::atomic_order, "adds with a float atomic"};
  return std::nullopt;
}

void add_liberties(Result& result, Instructions own, Instructions other, std::string_view when) {
  Strings seen;
  for (const Instruction& instruction : own) {
    const bool may_differ = instruction.returns_signalling || instruction.approximate ||
                            instruction.flushes || !instruction.rounding.empty() ||
                            instruction.kind == Arithmetic::atomic || passes_nan_on(instruction) ||
                            takes_tf32(instruction);
    const std::string key = instruction.mnemonic + instruction.location();
    if (!may_differ || contains(seen, key)) continue;
    seen.push_back(key);
    if (const auto liberty = liberty_in(instruction, own, other))
      add_code_cause(result, liberty->first, fmt::format("it {} {}", when, liberty->second), instruction);
  }
}

// Before sm_80, a max that passes a NaN on is a plain one behind a test of its own two operands.
std::optional<flow::NodeId> nan_test_of_minmax(const Build& build) {
  const flow::Graph& graph = build.side.graph();
  const auto find = [&](const Strings& marks, const auto& fits) -> std::optional<flow::NodeId> {
    for (flow::NodeId id = 0; id < graph.nodes.size(); ++id) {
      const auto is_marked = [&](const std::string& mark) {
        return contains(build.side.line_of(id).text, mark);
      };
      if (graph.nodes[id].kind == flow::Node::Kind::operation && std::ranges::any_of(marks, is_marked) &&
          fits(id))
        return id;
    }
    return std::nullopt;
  };
  return find({"SETP.NAN", "SETP.NUM", "setp.nan", "setp.num"}, [&](flow::NodeId test) {
    return find({"MNMX", "min.f", "max.f"},
                [&](flow::NodeId choice) {
                  return std::ranges::any_of(graph.inputs(choice), [&](flow::NodeId input) {
                    return graph.nodes[input].kind != flow::Node::Kind::number &&
                           std::ranges::count(graph.inputs(test), input) != 0;
                  });
                })
        .has_value();
  });
}

void add_nan_test(Result& result, const Build& own, const Build& other, std::string_view when) {
  const auto drops_nan = [](const Instruction& i) {
    return i.kind == Arithmetic::minmax && !passes_nan_on(i);
  };
  if (std::ranges::none_of(other.instructions, drops_nan)) return;
  if (const auto test = nan_test_of_minmax(own); test && !nan_test_of_minmax(other))
    add_code_cause(result, CauseKind::nan_handling,
                   fmt::format("it {} tests the operands of a min/max for NaN", when),
                   own.instruction_of(*test));
}

}  // namespace

void add_code_cause(Result& result, CauseKind kind, const std::string& detail, const Instruction& at,
                    const std::string& was) {
  const auto same = [&](const Cause& cause) {
    return cause.kind == kind && cause.location == at.location() && cause.detail == detail;
  };
  if (std::ranges::any_of(result.causes, same)) return;
  Witness witness{.got = at.mnemonic,
                  .expected = was,
                  .text = was.empty() || was == at.mnemonic
                              ? at.mnemonic
                              : fmt::format("{}, where there was {}", at.mnemonic, was)};
  if (at.locations.size() > 1)
    witness.text += ", inlined at " + join({at.locations.begin() + 1, at.locations.end()}, ", then ");
  result.causes.push_back({.kind = kind,
                           .proof = kind == CauseKind::unknown ? Proof{} : proof::Reading{at.mnemonic},
                           .detail = detail,
                           .location = at.location(),
                           .witness = witness});
}

CauseKind approximation_in(const Instruction& instruction) {
  return instruction.kind == Arithmetic::divide ? CauseKind::approximate_division
                                                : CauseKind::approximate_function;
}

Instruction Build::instruction_of(flow::NodeId id) const {
  const flow::Line& line = side.line_of(id);
  const auto listed = std::ranges::find(instructions, line.position, &Instruction::position);
  if (listed != instructions.end() && contains(line.text, listed->mnemonic)) return *listed;
  return {.mnemonic = line.text, .locations = line.locations ? *line.locations : Strings{}};
}

void add_causes_of_change(Result& result, const Build& before, const Build& after) {
  for (const flow::Rewrite& rewrite : flow::rewrites_between(before.side, after.side))
    add_rewrite(result, rewrite, before, after);
  add_liberties(result, after.instructions, before.instructions, "now");
  add_liberties(result, before.instructions, after.instructions, "no longer");
  add_nan_test(result, after, before, "now");
  add_nan_test(result, before, after, "no longer");
}

// Bits 15 and 6 flush results and operands, and bits 13 and 14 are the rounding mode.
void add_causes_of_modes(Result& result, std::uint64_t before, std::uint64_t after, const Instruction& at) {
  constexpr std::uint64_t flushing = 0x8040;
  constexpr std::uint64_t rounding = 0x6000;
  if (((before ^ after) & flushing) != 0) {
    add_code_cause(
        result, CauseKind::flush_to_zero,
        fmt::format("it {} sets the processor to flush subnormals, for all code that runs after it",
                    (after & ~before & flushing) != 0 ? "now" : "no longer"),
        at);
  }
  if (((before ^ after) & rounding) != 0)
    add_code_cause(result, CauseKind::rounding_mode, "it sets the processor to another rounding mode", at);
}

}  // namespace lastbit
