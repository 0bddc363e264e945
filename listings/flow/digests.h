// The hash of a definition together with all that it calls and reads, whatever their names and addresses.
#pragma once

#include <set>
#include <unordered_map>

#include "listings/flow/hashes.h"

namespace lastbit::flow {

class Digests {
 public:
  // A variable is known by its name if that is one of `names`, and otherwise by its rank among those that
  // start with the same contents. So it may be renamed.
  Digests(Program& program, View view, const std::set<std::string>& names = {});

  Hash of(DefinitionId id);
  // What could not be followed in the definition, or in anything that it uses.
  const Strings& gaps(DefinitionId id);

 private:
  struct State {
    std::uint32_t order = 0;
    std::uint32_t lowest = 0;
    bool is_done = false;
    Hash hash = 0;
    Strings gaps;
  };

  void visit(DefinitionId start);
  void finish(const std::vector<DefinitionId>& cycle);
  Hash own_hash(DefinitionId id);

  Program& program_;
  View view_;
  std::vector<Hash> identities_;  // Of the variables.
  std::unordered_map<DefinitionId, State> states_;
};

}  // namespace lastbit::flow
