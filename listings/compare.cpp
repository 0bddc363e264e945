#include "listings/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "support/hash.h"

namespace lastbit {
namespace {

using Names = std::set<std::string>;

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
                           .basis = Basis::read_from_code,
                           .detail = detail,
                           .location = at.location(),
                           .witness = witness});
}

CauseKind approximation_in(const Instruction& instruction) {
  return instruction.kind == Arithmetic::divide ? CauseKind::approximate_division
                                                : CauseKind::approximate_function;
}

// All that a routine's instructions do, as sets.
struct Facts {
  Names fused, unfused, products, sums, operations;

  explicit Facts(const Routine& routine) {
    for (const Instruction& instruction : routine.instructions) {
      (instruction.kind == Arithmetic::fma ? fused : unfused)
          .insert(instruction.products.begin(), instruction.products.end());
      products.insert(instruction.products.begin(), instruction.products.end());
      sums.insert(instruction.sums.begin(), instruction.sums.end());
      operations.insert(instruction.operation());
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

// Reports the operations that only `own` has.
void compare_operations(Result& result, const Routine& own, const Routine& other, bool is_new) {
  const Facts others(other);
  const bool fusion_changed =
      std::ranges::find(result.causes, CauseKind::contraction, &Cause::kind) != result.causes.end();
  const auto other_has = [&](auto test) { return std::ranges::any_of(other.instructions, test); };
  const char* now = is_new ? "now" : "no longer";
  for (const Instruction& instruction : own.instructions) {
    if (others.operations.contains(instruction.operation())) continue;
    const auto twin = [&](const Instruction& i) {
      return i.kind == instruction.kind && i.format == instruction.format;
    };
    if (instruction.approximate &&
        !other_has([&](const Instruction& i) { return twin(i) && i.approximate; })) {
      add_cause(result, approximation_in(instruction),
                fmt::format("it {} uses an approximate instruction", now), instruction);
    } else if (instruction.flushes &&
               !other_has([&](const Instruction& i) { return twin(i) && i.flushes; })) {
      add_cause(result, CauseKind::flush_to_zero, fmt::format("subnormals are {} flushed", now), instruction);
    } else if (other_has(twin)) {
      if (!instruction.rounding.empty())
        add_cause(result, CauseKind::rounding_mode, fmt::format("it {} has {}", now, instruction.operation()),
                  instruction);
    } else if (instruction.kind == Arithmetic::atomic) {
      add_cause(result, CauseKind::atomic_order, fmt::format("it {} has a float atomic", now), instruction);
    } else if (instruction.kind > Arithmetic::fma || !fusion_changed) {
      const bool fuses = instruction.kind == Arithmetic::fma && other_has([&](const Instruction& i) {
                           return i.kind == Arithmetic::multiply && i.format == instruction.format;
                         });
      add_cause(result, fuses ? CauseKind::contraction : CauseKind::unknown,
                fmt::format("it {} has {}", now, instruction.operation()), instruction);
    }
  }
}

// The names of the inputs in a sum, whichever side each is on.
Names leaves_of(const std::string& sum) {
  const Strings names = split(replaced(replaced(replaced(sum, " + ", ","), "{", ""), "}", ""), ',');
  return {names.begin(), names.end()};
}

// A sum of the same terms, split another way.
void compare_order(Result& result, const Routine& before, const Routine& after) {
  const Facts old(before);
  const Facts now(after);
  std::map<Names, std::string> gone;
  for (const std::string& sum : old.sums) {
    if (!now.sums.contains(sum) && !contains(sum, "#")) gone[leaves_of(sum)] = sum;
  }
  for (const Instruction& instruction : after.instructions) {
    for (const std::string& sum : instruction.sums) {
      if (old.sums.contains(sum) || !gone.contains(leaves_of(sum))) continue;
      add_cause(result, CauseKind::reassociation,
                fmt::format("it now adds {}, where it added {}", sum, gone[leaves_of(sum)]), instruction);
    }
  }
}

Result compare_routines(const Routine& before, const Routine& after) {
  Result result = blank(after.name);
  compare_fusion(result, before, after);
  compare_order(result, before, after);
  compare_operations(result, after, before, true);
  compare_operations(result, before, after, false);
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
  if (old.fused == now.fused && old.products == now.products && old.sums == now.sums) {
    result.summary = "The same operations on the same values.";
  } else {
    result.verdict = Verdict::inconclusive;
    result.summary =
        "It has the same kinds of operation, but their operands could not all be matched: the source "
        "changed, "
        "or loops and loads were laid out another way.";
  }
  return result;
}

// Clones of one function count as one routine.
std::map<std::string, Routine> by_name(const Listing& listing) {
  std::map<std::string, Routine> routines;
  for (const Routine& routine : listing) {
    Routine& own = routines[routine.name];
    own.name = routine.name;
    own.instructions.insert(own.instructions.end(), routine.instructions.begin(), routine.instructions.end());
  }
  return routines;
}

Result describe_line(const std::string& routine, const std::vector<const Instruction*>& instructions) {
  Result result = blank(routine);
  result.location = instructions.front()->location();
  const Strings& chain = instructions.front()->locations;
  if (chain.size() > 1) result.inlined_at.assign(chain.begin() + 1, chain.end());
  std::map<std::string, int> counts;
  Names fused;
  for (const Instruction* instruction : instructions) {
    result.instructions.push_back(instruction->mnemonic);
    ++counts[instruction->operation()];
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
      add_cause(result, CauseKind::atomic_order, "float atomic", *instruction);
  }
  Strings counted;
  Strings operations;
  for (const auto& [operation, count] : counts) {
    counted.push_back(fmt::format("{} {}", count, operation));
    operations.push_back(operation);
  }
  result.summary = join(counted, ", ");
  result.behaviour = join(operations, ", ");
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
