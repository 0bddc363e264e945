#include "listings/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "support/hash.h"

namespace lastbit {
namespace {

using Names = std::set<std::string>;

const std::string raw_minmax =
    "a min/max whose inputs are not canonicalised under IEEE=1, so a signalling NaN gives NaN";

Result blank(const std::string& routine) {
  return {.id = "inspect", .evidence = Evidence::read_from_code, .verdict = Verdict::pass, .kernel = routine};
}

void add_cause(Result& result, CauseKind kind, const std::string& detail, const Instruction& at,
               const std::string& was = "") {
  result.verdict = Verdict::allowed;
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
                           .proof = proof::unaudited(Basis::read_from_code),
                           .detail = detail,
                           .location = at.location(),
                           .witness = witness});
}

CauseKind approximation_in(const Instruction& instruction) {
  return instruction.kind == Arithmetic::divide ? CauseKind::approximate_division
                                                : CauseKind::approximate_function;
}

std::string identity_of(const Instruction& instruction) {
  return instruction.operation() + instruction.variant + (instruction.returns_signalling ? " raw" : "");
}

// All that a routine's instructions do, as sets.
struct Facts {
  Names fused, unfused, products, sums, arguments, operations;

  explicit Facts(const Routine& routine) {
    for (const Instruction& instruction : routine.instructions) {
      (instruction.kind == Arithmetic::fma ? fused : unfused)
          .insert(instruction.products.begin(), instruction.products.end());
      products.insert(instruction.products.begin(), instruction.products.end());
      sums.insert(instruction.sums.begin(), instruction.sums.end());
      arguments.insert(instruction.arguments.begin(), instruction.arguments.end());
      operations.insert(identity_of(instruction));
    }
  }
};

// The products that `own` fuses and `other` rounds, each with its fma.
std::vector<std::pair<std::string, const Instruction*>> fused_only_in(const Routine& own,
                                                                      const Facts& other) {
  std::vector<std::pair<std::string, const Instruction*>> found;
  for (const Instruction& instruction : own.instructions) {
    for (const std::string& product : instruction.products) {
      if (instruction.kind == Arithmetic::fma && !other.fused.contains(product) &&
          other.unfused.contains(product)) {
        found.emplace_back(product, &instruction);
      }
    }
  }
  return found;
}

void compare_fusion(Result& result, const Routine& before, const Routine& after) {
  auto lost = fused_only_in(before, Facts(after));
  for (const auto& [product, fma] : fused_only_in(after, Facts(before))) {
    // Two fmas that form one sum each take the other's product as their addend.
    const auto swapped = std::ranges::find_if(lost, [&, now = fma](const auto& old) {
      return std::ranges::find_first_of(old.second->sums, now->sums) != old.second->sums.end();
    });
    if (swapped == lost.end()) {
      add_cause(result, CauseKind::contraction, fmt::format("the product {} is now fused", product), *fma);
      continue;
    }
    add_cause(result, CauseKind::contraction,
              fmt::format("the other product is now fused: {}, where it was {}", product, swapped->first),
              *fma, swapped->second->mnemonic);
    lost.erase(swapped);
  }
  for (const auto& [product, fma] : lost) {
    add_cause(result, CauseKind::contraction, fmt::format("the product {} is no longer fused", product),
              *fma);
  }
}

// Why `own` has an instruction that `other` has nowhere, judged by what `other` has instead.
CauseKind reason_for(const Instruction& instruction, const Routine& own, const Routine& other) {
  const auto in = [](const Routine& routine, auto test) {
    return std::ranges::any_of(routine.instructions, test);
  };
  const auto twin = [&](const Instruction& i) {
    return i.kind == instruction.kind && i.format == instruction.format;
  };
  const auto other_has = [&](Arithmetic kind) {
    return in(other, [&](const Instruction& i) { return i.kind == kind && i.format == instruction.format; });
  };
  const auto estimates_here = [&](const Instruction& i) {
    return i.kind == Arithmetic::function && i.approximate && !i.locations.empty() &&
           i.location() == instruction.location();
  };
  if (instruction.variant == "canonicalise" || in(other, [&](const Instruction& i) {
        return twin(i) && i.returns_signalling != instruction.returns_signalling;
      }))
    return CauseKind::nan_handling;
  if (instruction.approximate && !in(other, [&](const Instruction& i) { return twin(i) && i.approximate; }))
    return approximation_in(instruction);
  if (instruction.flushes && !in(other, [&](const Instruction& i) { return twin(i) && i.flushes; }))
    return CauseKind::flush_to_zero;
  if (in(own, estimates_here) || in(other, estimates_here)) return CauseKind::approximate_function;
  if (in(other, [&](const Instruction& i) {
        return twin(i) && i.variant == instruction.variant && i.rounding != instruction.rounding;
      })) {
    return CauseKind::rounding_mode;
  }
  if (other_has(instruction.kind)) return CauseKind::unknown;
  if (instruction.kind == Arithmetic::atomic) return CauseKind::atomic_order;
  if (instruction.kind == Arithmetic::fma && other_has(Arithmetic::multiply) && other_has(Arithmetic::add))
    return CauseKind::contraction;
  if (instruction.kind == Arithmetic::divide && other_has(Arithmetic::multiply))
    return CauseKind::approximate_division;
  const bool in_other_format = instruction.kind <= Arithmetic::sqrt &&
                               in(other, [&](const Instruction& i) { return i.kind == instruction.kind; });
  return in_other_format ? CauseKind::excess_precision : CauseKind::unknown;
}

// Reports the operations that only `own` has.
void compare_operations(Result& result, const Routine& own, const Routine& other, bool is_new) {
  // What `other` seems to lack may be in a function that it did not inline.
  if (other.calls_out && !own.calls_out) return;
  const Facts others(other);
  for (const Instruction& instruction : own.instructions) {
    if (others.operations.contains(identity_of(instruction))) continue;
    const CauseKind kind = reason_for(instruction, own, other);
    std::string what = "has " + instruction.mnemonic;
    if (kind == CauseKind::flush_to_zero) what = "flushes subnormals";
    if (kind == CauseKind::nan_handling) {
      if (instruction.kind == Arithmetic::minmax && !instruction.returns_signalling) continue;
      what = instruction.returns_signalling ? "has " + raw_minmax : "canonicalises its operands";
    }
    if (instruction.approximate && kind != CauseKind::unknown) what = "uses an approximate instruction";
    add_cause(result, kind, fmt::format("it {} {}", is_new ? "now" : "no longer", what), instruction);
  }
}

// A change with a name leaves other instructions coming and going on its line.
void drop_side_effects(Result& result) {
  const std::vector<Cause> all = result.causes;
  std::erase_if(result.causes, [&](const Cause& cause) {
    return std::ranges::any_of(all, [&](const Cause& other) {
      const bool explains =
          cause.kind == CauseKind::unknown
              ? other.kind != CauseKind::unknown
              : cause.kind == CauseKind::contraction && other.kind == CauseKind::approximate_function;
      return explains && other.location == cause.location;
    });
  });
}

// The names of the inputs in a sum, whichever side each is on.
Names leaves_of(const std::string& sum) {
  const Strings names =
      split(replaced(replaced(replaced(replaced(sum, " * ", ","), " + ", ","), "{", ""), "}", ""), ',');
  return {names.begin(), names.end()};
}

// A sum or a product of the same terms, split another way.
void compare_order(Result& result, const Routine& before, const Routine& after) {
  const Facts old(before);
  const Facts now(after);
  for (const auto& [all, own] :
       {std::pair{&Facts::sums, &Instruction::sums}, {&Facts::products, &Instruction::products}}) {
    std::map<Names, std::string> gone;
    for (const std::string& step : old.*all) {
      if (!(now.*all).contains(step) && !contains(step, "#")) gone[leaves_of(step)] = step;
    }
    for (const Instruction& instruction : after.instructions) {
      for (const std::string& step : instruction.*own) {
        if ((old.*all).contains(step) || !gone.contains(leaves_of(step)) || leaves_of(step).size() < 3)
          continue;
        add_cause(result, CauseKind::reassociation,
                  fmt::format("it now computes {}, where it computed {}", step, gone[leaves_of(step)]),
                  instruction);
      }
    }
  }
}

Result compare_routines(const Routine& before, const Routine& after) {
  Result result = blank(after.name);
  compare_fusion(result, before, after);
  compare_order(result, before, after);
  compare_operations(result, after, before, true);
  compare_operations(result, before, after, false);
  drop_side_effects(result);
  if (before.modes != after.modes && !before.modes.empty() && !after.modes.empty())
    result.warnings.push_back(
        fmt::format("Its modes are now '{}', where they were '{}'.", after.modes, before.modes));
  if (!result.causes.empty()) {
    const Cause& first = result.causes.front();
    result.location = first.location;
    result.summary = fmt::format(
        "The arithmetic changed{}: {}{}.", first.location.empty() ? "" : " at " + first.location,
        first.detail, result.causes.size() > 1 ? fmt::format(", and {} more", result.causes.size() - 1) : "");
    return result;
  }
  const Facts old(before);
  const Facts now(after);
  if (old.fused == now.fused && old.products == now.products && old.sums == now.sums &&
      old.arguments == now.arguments && old.operations == now.operations) {
    result.summary = "The same operations on the same values.";
  } else {
    result.verdict = Verdict::inconclusive;
    result.summary =
        "Its operations and their operands could not all be matched: the source changed, or loops, loads or "
        "calls were laid out another way.";
  }
  return result;
}

// Clones of one function count as one routine.
std::map<std::string, Routine> by_name(const Listing& listing) {
  std::map<std::string, Routine> routines;
  for (const Routine& routine : listing) {
    Routine& own = routines[routine.name];
    own.name = routine.name;
    own.modes = routine.modes;
    own.calls_out = own.calls_out || routine.calls_out;
    own.instructions.insert(own.instructions.end(), routine.instructions.begin(), routine.instructions.end());
  }
  return routines;
}

Result describe_line(const std::string& routine, const std::vector<const Instruction*>& instructions) {
  Result result = blank(routine);
  result.location = instructions.front()->location();
  const Strings& chain = instructions.front()->locations;
  if (chain.size() > 1) result.edit<ListingDetails>().inlined_at.assign(chain.begin() + 1, chain.end());
  std::map<std::string, unsigned> counts;
  Names fused;
  Names variants;
  for (const Instruction* instruction : instructions) {
    result.edit<ListingDetails>().instructions.insert(result.edit<ListingDetails>().instructions.end(),
                                                      instruction->repeats, instruction->mnemonic);
    append_once(result.edit<ListingDetails>().operations, instruction->operation());
    counts[instruction->operation()] += std::max(instruction->repeats, 1U);
    if (!instruction->variant.empty()) variants.emplace(trim(instruction->variant));
    if (instruction->kind == Arithmetic::fma) {
      fused.insert(instruction->products.begin(), instruction->products.end());
      add_cause(result, CauseKind::contraction, "fused multiply-add", *instruction);
    }
    if (instruction->may_fuse)
      append_once(result.warnings, "A later stage of compilation may still fuse these; inspect the binary.");
    if (instruction->approximate)
      add_cause(result, approximation_in(*instruction), "approximate", *instruction);
    if (instruction->flushes) add_cause(result, CauseKind::flush_to_zero, "flushes subnormals", *instruction);
    if (instruction->kind == Arithmetic::atomic)
      add_cause(result, CauseKind::atomic_order,
                instruction->variant.ends_with("loop") ? "float atomic, as a " + instruction->variant
                                                       : "float atomic",
                *instruction);
    if (instruction->returns_signalling) add_cause(result, CauseKind::nan_handling, raw_minmax, *instruction);
  }
  Strings counted;
  Strings operations;
  for (const auto& [operation, count] : counts) {
    counted.push_back(fmt::format("{} {}", count, operation));
    operations.push_back(operation);
  }
  result.summary = join(counted, ", ");
  result.behaviour = join(operations, ", ");
  if (!variants.empty()) result.behaviour += " (" + join({variants.begin(), variants.end()}, ", ") + ")";
  const Strings products(fused.begin(), fused.end());
  if (!fused.empty())
    result.behaviour +=
        "; fuses " + (fused.size() > 6 ? "#" + hash_of_all(products).substr(0, 8) : join(products, ", "));
  return result;
}

}  // namespace

std::vector<Result> describe_listing(const Listing& listing) {
  std::vector<Result> results;
  for (const auto& [name, routine] : by_name(listing)) {
    if (!routine.modes.empty()) {
      Result& modes = results.emplace_back(blank(name));
      modes.id = "inspect.modes";
      modes.summary = modes.behaviour = routine.modes;
    }
    // By file, then by line as a number.
    std::map<std::vector<std::pair<std::string, int>>, std::vector<const Instruction*>> lines;
    for (const Instruction& instruction : routine.instructions) {
      std::vector<std::pair<std::string, int>> key;
      for (const std::string& place : instruction.locations) {
        key.emplace(key.begin(), place.substr(0, place.rfind(':')),
                    std::atoi(place.substr(place.rfind(':') + 1).c_str()));
      }
      lines[key].push_back(&instruction);
    }
    for (const auto& [key, instructions] : lines) results.push_back(describe_line(name, instructions));
  }
  return results;
}

std::vector<Result> compare_listings(const Listing& before, const Listing& after) {
  std::map<std::string, Routine> old = by_name(before);
  std::vector<Result> results;
  const auto only_in = [&](const Routine& routine, const char* which) {
    if (routine.instructions.empty()) return;
    Result& result = results.emplace_back(blank(routine.name));
    result.summary = fmt::format("Only the {} build has it; it may have been inlined or renamed.", which);
    add_cause(result, CauseKind::unknown, "it has no counterpart to compare with",
              routine.instructions.front());
  };
  for (const auto& [name, routine] : by_name(after)) {
    const auto counterpart = old.extract(name);
    if (counterpart.empty()) {
      only_in(routine, "second");
    } else if (!routine.instructions.empty() || !counterpart.mapped().instructions.empty()) {
      results.push_back(compare_routines(counterpart.mapped(), routine));
    }
  }
  for (const auto& [name, routine] : old) only_in(routine, "first");
  return results;
}

}  // namespace lastbit
