#include "listings/named_routines.h"

#include "listings/flow/rewrites.h"

namespace lastbit {

NamedRoutines by_name(const Listing& listing) {
  NamedRoutines routines;
  for (const Routine& routine : listing) {
    NamedRoutine& own = routines[routine.name];
    own.name = routine.name;
    if (!routine.modes.empty()) own.modes = routine.modes;
    own.instructions.insert(own.instructions.end(), routine.instructions.begin(), routine.instructions.end());
    if (!routine.code_hash.empty()) append_once(own.code_hashes, routine.code_hash);
    const bool is_clone = routine.role == Routine::Role::clone;
    if (!routine.program || (is_clone && own.role != Routine::Role::clone)) continue;
    if (!is_clone && own.role == Routine::Role::clone) own.definitions.clear();
    own.role = routine.role;
    own.definitions.push_back({routine.program.get(), routine.definition});
  }
  return routines;
}

std::set<flow::Hash> ListingDigests::of(const NamedRoutine& routine) {
  std::set<flow::Hash> all;
  for (const Defined& defined : routine.definitions) all.insert(of(defined));
  return all;
}

std::vector<Defined> reached_from(const std::vector<Defined>& starts) {
  std::set<std::pair<flow::Program*, flow::DefinitionId>> seen;
  std::vector<Defined> all;
  for (std::vector<Defined> pending = starts; !pending.empty();) {
    const Defined own = pending.back();
    pending.pop_back();
    if (!seen.emplace(own.program, own.id).second) continue;
    all.push_back(own);
    for (const flow::DefinitionId used : own.definition().uses) pending.push_back({own.program, used});
  }
  return all;
}

std::uint64_t start_up_mode_bits(const NamedRoutine& start_up) {
  std::uint64_t bits = 0;
  for (const Defined& own : reached_from(start_up.definitions))
    bits |= flow::forced_mode_bits(own.definition().graph);
  return bits;
}

}  // namespace lastbit
