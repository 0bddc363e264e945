#include "listings/routine_comparison.h"

#include <fmt/core.h>

#include <algorithm>

#include "listings/flow/rewrites.h"

namespace lastbit {
namespace {

using flow::Definition;
using flow::Node;

std::set<std::string> variables_in(const NamedRoutines& routines) {
  std::set<const flow::Program*> programs;
  std::set<std::string> names;
  for (const auto& [name, routine] : routines) {
    for (const Defined& defined : routine.definitions) {
      if (!programs.insert(defined.program).second) continue;
      for (const flow::Variable& variable : defined.program->variables) names.insert(variable.name);
    }
  }
  return names;
}

std::set<std::string> shared_variables(const NamedRoutines& before, const NamedRoutines& after) {
  std::set<std::string> shared;
  std::ranges::set_intersection(variables_in(before), variables_in(after),
                                std::inserter(shared, shared.end()));
  return shared;
}

std::set<std::string> float_operations_in(Defined defined) {
  std::set<std::string> names;
  for (const Defined& own : reached_from({defined})) {
    for (const Node& node : own.definition().graph.nodes) {
      if (node.is_float()) names.insert(node.op->name);
    }
  }
  return names;
}

// A function that `own` calls, and that `other` does not call but may hold a copy of.
std::string inlined_callee(Defined own, Defined other) {
  Strings called;
  for (const flow::DefinitionId id : other.definition().uses) called.push_back(other.program->at(id).name);
  std::set<std::string> places;
  for (const flow::Line& line : other.definition().lines) {
    if (line.locations) places.insert(line.locations->begin(), line.locations->end());
  }
  const auto count_callees = [](Defined caller) {
    return std::ranges::count_if(caller.definition().uses, [&](flow::DefinitionId id) {
      return caller.program->at(id).kind == Definition::Kind::code;
    });
  };
  for (const flow::DefinitionId id : own.definition().uses) {
    const Definition& callee = own.program->at(id);
    if (callee.kind != Definition::Kind::code || callee.name.empty() || contains(called, callee.name))
      continue;
    const auto is_inlined_line = [&](const flow::Line& line) {
      return line.locations && line.locations->size() > 1;
    };
    const bool may_hold_it = places.empty()
                                 ? count_callees(own) > count_callees(other)
                                 : std::ranges::count_if(other.definition().lines, is_inlined_line) >
                                       std::ranges::count_if(own.definition().lines, is_inlined_line);
    if (may_hold_it) return callee.name;
  }
  return "";
}

std::string describe_difference(const flow::Difference& found, const Build& before, const Build& after,
                                Defined defined) {
  const Node& old = before.side.graph().nodes[found.before];
  const Node& now = after.side.graph().nodes[found.after];
  if (old.kind == Node::Kind::number && now.kind == Node::Kind::number)
    return fmt::format("a constant is now {:#x}, where it was {:#x}", now.value, old.value);
  if (now.kind == Node::Kind::symbol && old.kind == Node::Kind::symbol) {
    const Definition& used = defined.program->at(now.value);
    if (used.kind != Definition::Kind::data)
      return fmt::format("it now uses {}", used.name.empty() ? "another function" : used.name);
    return used.name.empty()
               ? "it reads other constants"
               : fmt::format("it uses {}, which is another variable or starts with other values", used.name);
  }
  if (found.after == after.side.graph().root()) return "it branches in another way";
  if (old.kind == Node::Kind::store || now.kind == Node::Kind::store ||
      after.side.graph().nodes[found.user_after].kind == Node::Kind::store)
    return "it stores other values, or to other places";
  const bool is_operation = old.kind == Node::Kind::operation && now.kind == Node::Kind::operation;
  return is_operation && old.op->hash != now.op->hash ? "an operation changed"
                                                      : "an instruction has other operands";
}

flow::NodeId first_new_arithmetic(const flow::Side& before, const flow::Side& after) {
  const std::vector<flow::Hash> old = node_hashes(before.graph(), {.skips_doubtful = true}, before.symbols);
  const std::set<flow::Hash> known(old.begin(), old.end());
  const std::vector<flow::Hash> now = node_hashes(after.graph(), {.skips_doubtful = true}, after.symbols);
  for (flow::NodeId id = 0; id < now.size(); ++id) {
    if (after.graph().nodes[id].is_float() && !known.contains(now[id])) return id;
  }
  return after.graph().root();
}

void leave_undecided(Result& result, const std::string& reason) {
  result.verdict = Verdict::inconclusive;
  result.summary = "Not decided: " + reason + ".";
  result.causes.clear();
}

Instruction mode_setting_in(const std::vector<Defined>& all) {
  for (const Defined& own : reached_from(all)) {
    const Build build{{own.definition()}};
    for (flow::NodeId id = 0; id < own.definition().graph.nodes.size(); ++id) {
      if (own.definition().graph.nodes[id].meaning() == flow::Meaning::set_modes)
        return build.instruction_of(id);
    }
  }
  return {};
}

}  // namespace

RoutineComparison::RoutineComparison(const NamedRoutines& before, const NamedRoutines& after,
                                     const ComparisonOptions& options)
    : options_(options),
      variables_(shared_variables(before, after)),
      exact_({}, variables_),
      certain_({.skips_doubtful = true}, variables_),
      unordered_({.skips_doubtful = true, .reorders_memory = true}, variables_),
      swapped_({.skips_doubtful = true, .swaps_operands = true}, variables_),
      split_({.skips_doubtful = true, .splits_fmas = true}, variables_) {
  for (const NamedRoutines* routines : {&before, &after}) {
    for (const auto& [name, routine] : *routines) {
      for (const Defined& own : routine.definitions) owners_.try_emplace({own.program, own.id}, &routine);
    }
  }
}

// What it calls is left blank, so that the routine's own code can be told apart.
Build RoutineComparison::build_of(Defined defined) {
  const auto symbols = [this, program = defined.program](flow::DefinitionId id) {
    return program->at(id).kind == Definition::Kind::code ? 0 : certain_.of({program, id});
  };
  Build build{{defined.definition(), symbols}};
  if (const NamedRoutine* owner = owner_of(defined)) build.instructions = owner->instructions;
  return build;
}

const NamedRoutine* RoutineComparison::owner_of(Defined defined) const {
  const auto found = owners_.find({defined.program, defined.id});
  return found == owners_.end() ? nullptr : found->second;
}

bool RoutineComparison::is_same_but_for_callees(Pair pair) {
  const auto own_hash = [&](Defined defined) {
    const auto symbols = [&](flow::DefinitionId id) {
      const Definition& used = defined.program->at(id);
      // A table of functions, such as a vtable, leads on to them.
      const bool leads_on = used.kind == Definition::Kind::code || (used.variable < 0 && !used.uses.empty());
      return leads_on ? 0 : certain_.of({defined.program, id});
    };
    return flow::graph_hash(defined.definition().graph, {.skips_doubtful = true}, symbols);
  };
  return own_hash(pair.before) == own_hash(pair.after);
}

std::optional<RoutineComparison::Pair> RoutineComparison::changed_callee(Pair pair) {
  if (!is_same_but_for_callees(pair)) return std::nullopt;
  const auto side_of = [this](Defined defined) {
    return flow::Side{defined.definition(),
                      [this, defined](flow::DefinitionId id) { return certain_.of({defined.program, id}); }};
  };
  const std::optional<flow::Difference> found =
      flow::first_difference(side_of(pair.before), side_of(pair.after));
  if (!found) return std::nullopt;
  const Node& old = pair.before.definition().graph.nodes[found->before];
  const Node& now = pair.after.definition().graph.nodes[found->after];
  if (old.kind != Node::Kind::symbol || now.kind != Node::Kind::symbol) return std::nullopt;
  return Pair{{pair.before.program, static_cast<flow::DefinitionId>(old.value)},
              {pair.after.program, static_cast<flow::DefinitionId>(now.value)}};
}

bool RoutineComparison::has_own_result(Pair pair) const {
  const NamedRoutine* before = owner_of(pair.before);
  const NamedRoutine* after = owner_of(pair.after);
  return before != nullptr && after != nullptr && before->name == after->name &&
         (!options_.wanted || options_.wanted(after->name));
}

// Why a difference that has no cause may be none at all. Empty if there is no such reason.
std::string RoutineComparison::reason_to_doubt(Pair pair) {
  const std::string& old_set = pair.before.program->instruction_set;
  const std::string& new_set = pair.after.program->instruction_set;
  if (old_set != new_set)
    return fmt::format("one build is {} and the other {}, and their instructions do not match one for one",
                       old_set, new_set);
  for (const std::string& callee :
       {inlined_callee(pair.before, pair.after), inlined_callee(pair.after, pair.before)}) {
    if (!callee.empty()) return fmt::format("one build calls {}, and the other may have inlined it", callee);
  }
  if (options_.is_same_source && float_operations_in(pair.before) == float_operations_in(pair.after))
    return "both builds of this source have the same kinds of floating-point operation, but their loops, "
           "branches or addresses are laid out differently";
  return "";
}

void RoutineComparison::name_causes(Result& result, Pair pair, const Build& before, const Build& after) {
  add_causes_of_change(result, before, after);
  add_causes_of_modes(result, flow::forced_mode_bits(before.side.graph()),
                      flow::forced_mode_bits(after.side.graph()), mode_setting_in({pair.after, pair.before}));
  if (!result.causes.empty() || swapped_.of(pair.before) != swapped_.of(pair.after)) return;
  add_code_cause(
      result, CauseKind::nan_handling,
      "two operands changed places, which matters only when both are NaNs: the first is the one returned",
      after.instruction_of(first_new_arithmetic(before.side, after.side)));
  // With one source, it was the choice of registers that swapped them.
  if (options_.is_same_source) {
    result.verdict = Verdict::allowed;
    result.causes.back().allowed_by = "IEEE 754 does not say which of two NaNs is returned";
  }
  result.causes.back().remedy = "none is needed, unless the payload or the sign of a NaN matters to you";
}

void RoutineComparison::explain(Result& result, Pair pair) {
  constexpr int deepest_callee = 64;
  std::string through;
  for (int depth = 0; depth < deepest_callee; ++depth) {
    const std::optional<Pair> callee = changed_callee(pair);
    if (!callee) break;
    pair = *callee;
    if (!pair.after.definition().name.empty()) through = pair.after.definition().name;
    if (!has_own_result(pair)) continue;
    Result own = result;
    explain(own, pair);
    result.verdict = own.verdict;
    result.location = own.location;
    result.summary = fmt::format("Its own code is the same, but it calls {}, which {}.", through,
                                 own.verdict == Verdict::fail ? "differs" : "may differ");
    result.edit<ListingDetails>().changed = Changed::callee;
    return;
  }
  const Build before = build_of(pair.before);
  const Build after = build_of(pair.after);
  name_causes(result, pair, before, after);
  const bool has_cause = !result.causes.empty();
  const std::optional<flow::Difference> found = flow::first_difference(before.side, after.side);
  const bool is_arithmetic = has_cause || !flow::have_same_arithmetic(before.side, after.side);
  result.edit<ListingDetails>().changed = is_arithmetic ? Changed::arithmetic : Changed::other;
  if (const std::string doubt = has_cause ? "" : reason_to_doubt(pair); !doubt.empty())
    return leave_undecided(result, doubt);
  if (!has_cause && found) {
    const auto text_of = [](const Build& build, flow::NodeId id) {
      Instruction instruction = build.instruction_of(id);
      instruction.mnemonic = trim(build.side.line_of(id).text);
      return instruction;
    };
    add_code_cause(result, CauseKind::unknown, describe_difference(*found, before, after, pair.after),
                   text_of(after, found->user_after), text_of(before, found->user_before).mnemonic);
  }
  if (result.causes.empty()) add_code_cause(result, CauseKind::unknown, "it uses other code or data", {});
  const Cause& first = result.causes.front();
  result.location = first.location;
  result.summary =
      fmt::format("The computation changed{}{}.", through.empty() ? "" : " in " + through,
                  result.causes.size() > 1 ? fmt::format(", in {} places", result.causes.size()) : "");
  const auto is_contraction = [](const Cause& cause) { return cause.kind == CauseKind::contraction; };
  if (std::ranges::all_of(result.causes, is_contraction))
    result.summary += split_.of(pair.before) == split_.of(pair.after) ? " Nothing else differs."
                                                                      : " Other code differs too.";
}

Result RoutineComparison::compare(const NamedRoutine& before, const NamedRoutine& after) {
  Result result{
      .id = "inspect", .evidence = Evidence::read_from_code, .verdict = Verdict::fail, .kernel = after.name};
  Strings gaps;
  for (const NamedRoutine* routine : {&before, &after}) {
    for (const Defined& own : routine->definitions)
      append_each_once(gaps, exact_.in(*own.program).gaps(own.id));
  }
  const auto odd_one = [&](const NamedRoutine& own, const NamedRoutine& other) {
    const std::set<flow::Hash> others = certain_.of(other);
    const auto found = std::ranges::find_if(
        own.definitions, [&](Defined defined) { return !others.contains(certain_.of(defined)); });
    return found == own.definitions.end() ? own.definitions.front() : *found;
  };
  if (are_same(before, after)) {
    result.verdict = Verdict::pass;
    result.summary = "The same operations on the same values, with the same branches, stores and calls.";
  } else if (certain_.of(before) == certain_.of(after)) {
    leave_undecided(result,
                    "the builds differ only in registers that may not be arguments or results, or in data "
                    "that may not be read; build both with -g, and do not strip them");
  } else if (unordered_.of(before) == unordered_.of(after)) {
    leave_undecided(
        result,
        "the builds differ only in the order of loads and stores, which matters if their addresses overlap");
  } else {
    if (after.role == Routine::Role::start_up)
      add_causes_of_modes(result, start_up_mode_bits(before), start_up_mode_bits(after),
                          mode_setting_in({after.definitions.front(), before.definitions.front()}));
    explain(result, {odd_one(before, after), odd_one(after, before)});
  }
  if (before.modes != after.modes)
    result.warnings.push_back(
        fmt::format("Its modes are now '{}', where they were '{}'.", after.modes, before.modes));
  const auto is_named = [](const Cause& cause) { return cause.kind != CauseKind::unknown; };
  if (!gaps.empty() && std::ranges::none_of(result.causes, is_named)) {
    const std::string rest = result.verdict == Verdict::pass ? "; the two builds look alike"
                                                             : "; the two builds do not look alike";
    leave_undecided(result, "it has " + join(gaps, ", and ") + rest);
  }
  return result;
}

}  // namespace lastbit
