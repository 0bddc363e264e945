// Which of the memory that an event reaches is hashed before it, and which after.
#pragma once

#include "drift/recorder/recorder.h"

namespace lastbit::drift::recorder {

// Says what each points to, and whether the operation may write there.
void describe_pointers(const LoadedKernel& kernel, Operation operation, std::vector<Pointer>& pointers);
bool may_write_unseen(const LoadedKernel& kernel, const Reach& reach, const Caller& caller);
// Fills the watch, which has its id, and gives each slot the look of its region.
void choose_regions(Reach& reach, Watch& watch);
// What a workspace holds matters only to the later launches of the same operation.
void set_workspaces_apart(const Reach& reach, wire::Action action, Watch& watch);

}  // namespace lastbit::drift::recorder
