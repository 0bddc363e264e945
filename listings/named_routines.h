// A listing's routines by name: clones and copies of one function count as one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "listings/flow/digests.h"
#include "listings/listing.h"

namespace lastbit {

struct Defined {
  flow::Program* program = nullptr;
  flow::DefinitionId id = 0;

  [[nodiscard]] const flow::Definition& definition() const { return program->at(id); }
};

struct NamedRoutine {
  std::string name;
  std::vector<Instruction> instructions;
  std::string modes;
  Routine::Role role = Routine::Role::clone;
  std::vector<Defined>
      definitions;  // A clone's only where there is nothing else, since its callers cover it.
  Strings code_hashes;
};

// The listing must outlive them.
using NamedRoutines = std::map<std::string, NamedRoutine>;
NamedRoutines by_name(const Listing& listing);

// The digests of definitions in any of a listing's programs, under one view.
class ListingDigests {
 public:
  explicit ListingDigests(flow::View view = {}, std::set<std::string> names = {})
      : view_(view), names_(std::move(names)) {}

  flow::Digests& in(flow::Program& program) {
    return digests_.try_emplace(&program, program, view_, names_).first->second;
  }
  flow::Hash of(Defined defined) { return in(*defined.program).of(defined.id); }
  std::set<flow::Hash> of(const NamedRoutine& routine);

 private:
  flow::View view_;
  std::set<std::string> names_;
  std::map<flow::Program*, flow::Digests> digests_;
};

// The starting routines, and all the code and data that they use.
std::vector<Defined> reached_from(const std::vector<Defined>& starts);

// The bits that start-up code sets in the x86's MXCSR.
std::uint64_t start_up_mode_bits(const NamedRoutine& start_up);

}  // namespace lastbit
