#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "listings/code_causes.h"
#include "listings/compare.h"
#include "listings/named_routines.h"
#include "support/hash.h"

namespace lastbit {
namespace {

using Names = std::set<std::string>;

Result blank(const std::string& routine) {
  return {.id = "inspect", .evidence = Evidence::read_from_code, .verdict = Verdict::pass, .kernel = routine};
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
      add_code_cause(result, CauseKind::contraction, "fused multiply-add", *instruction);
    }
    if (instruction->may_fuse)
      append_once(result.warnings, "A later stage of compilation may still fuse these; inspect the binary.");
    if (instruction->approximate)
      add_code_cause(result, approximation_in(*instruction), "approximate", *instruction);
    if (instruction->flushes)
      add_code_cause(result, CauseKind::flush_to_zero, "flushes subnormals", *instruction);
    if (instruction->kind == Arithmetic::atomic)
      add_code_cause(result, CauseKind::atomic_order,
                     instruction->variant.ends_with("loop") ? "float atomic, as a " + instruction->variant
                                                            : "float atomic",
                     *instruction);
    if (instruction->returns_signalling)
      add_code_cause(result, CauseKind::nan_handling, std::string(raw_minmax), *instruction);
  }
  if (!result.causes.empty()) result.verdict = Verdict::allowed;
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

std::vector<Result> describe_routine(const NamedRoutine& routine) {
  std::vector<Result> results;
  // The instructions of each source line, sorted by file and then by line number.
  std::map<std::vector<std::pair<std::string, int>>, std::vector<const Instruction*>> lines;
  for (const Instruction& instruction : routine.instructions) {
    std::vector<std::pair<std::string, int>> key;
    for (const std::string& place : instruction.locations) {
      key.emplace(key.begin(), place.substr(0, place.rfind(':')),
                  std::atoi(place.substr(place.rfind(':') + 1).c_str()));
    }
    lines[key].push_back(&instruction);
  }
  results.reserve(lines.size());
  for (const auto& [key, instructions] : lines) results.push_back(describe_line(routine.name, instructions));
  if (!results.empty()) return results;
  Result& result = results.emplace_back(blank(routine.name));
  result.id = "inspect.code";
  result.summary = "No floating-point arithmetic is listed under this name.";
  return results;
}

// A stripped file lists its instructions by section, and defines its functions by name.
std::string digest_of(const NamedRoutine& routine, ListingDigests& digests, std::uint64_t mode_bits) {
  Strings parts = routine.code_hashes;
  for (const flow::Hash hash : digests.of(routine)) parts.push_back(std::to_string(hash));
  return parts.empty() ? "" : hash_of_all(joined(parts, {std::to_string(mode_bits)}));
}

}  // namespace

std::vector<Result> describe_listing(const Listing& listing, const RoutineFilter& wanted) {
  const NamedRoutines routines = by_name(listing);
  std::uint64_t mode_bits = 0;
  for (const auto& [name, routine] : routines) {
    if (routine.role == Routine::Role::start_up) mode_bits |= start_up_mode_bits(routine);
  }
  ListingDigests digests;
  std::vector<Result> results;
  for (const auto& [name, routine] : routines) {
    const bool is_idle =
        routine.role == Routine::Role::start_up && routine.definitions.front().definition().uses.empty();
    if ((wanted && !wanted(name)) || is_idle) continue;
    if (!routine.modes.empty()) {
      Result& modes = results.emplace_back(blank(name));
      modes.id = "inspect.modes";
      modes.summary = modes.behaviour = routine.modes;
    }
    const std::string digest = digest_of(routine, digests, mode_bits);
    for (Result& result : describe_routine(routine)) {
      result.digest = digest;
      if (!digest.empty() || !routine.instructions.empty()) results.push_back(std::move(result));
    }
  }
  return results;
}

}  // namespace lastbit
