// All that a sweep learns from running a subject on some of its inputs. The tallies of any division of an
// input set add up to that of the whole, and judging one needs no device and no compiler.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "probes/engine/findings.h"
#include "probes/engine/permits.h"
#include "probes/functions/error_tally.h"
#include "probes/inputs/input_sets.h"

namespace lastbit {

// The least member of a cell, and how many inputs it stands for.
struct Member {
  std::uint64_t index = 0;
  std::uint64_t count = 0;
  std::uint64_t got = 0;
  std::optional<std::uint64_t> without_ieee_mode;  // What an AMD kernel gives with that bit clear.
};

// Of one lane of a cast, a min or a max.
struct CellTally {
  std::vector<Member> members;                   // In the order of their inputs.
  std::vector<Member> edges;                     // Of that input set, which shows the rest of a min or max.
  std::map<std::uint64_t, std::uint64_t> wrong;  // By strip; see probes/engine/regions.h.
  std::string instruction;                       // The one that the IEEE bit acts on.
  std::string doubt;                             // Why the counts cannot be trusted; empty if they can.
  std::optional<std::uint64_t> digest;           // None if any part of it came from release 0.1.
};

struct Tally {
  std::uint64_t seed = 0;
  bool is_whole_set_exhaustive = false;
  std::vector<Permit> permits;
  std::string bound;      // As Promise::text.
  std::string unbounded;  // As Promise::open_text.
  // One of these has an entry for each lane.
  std::vector<CellTally> cells;
  std::vector<ErrorTally> errors;
};

// Adds the tally of later inputs. `label` names the specification and the input set.
void add_later(Tally& tally, const Tally& later, const Result& label);

// One result, or one for each lane if they disagree. The task says which inputs the tally is of.
std::vector<Result> results_of(const Task& task, const Tally& tally);

// The members with their inputs, judged by MPFR.
Samples samples_of(const Specification& specification, const InputSet& inputs,
                   const std::vector<Member>& members);

// Puts it in the task as one line of JSON, with its seal.
void store_tally(Task& task, const Tally& tally);
// Throws InputError unless the task's tally is one that its range of inputs could have.
Tally tally_of(const Task& task);

}  // namespace lastbit
