// All that a sweep learns from running a subject on some of its inputs. The tallies of any division of an
// input set add up to that of the whole, and judging one needs no device and no compiler.
#pragma once

#include <string>
#include <vector>

#include <any>
#include "probes/engine/permits.h"
#include "reports/model/result.h"

namespace lastbit {

struct Tally {
  std::uint64_t seed = 0;
  bool is_whole_set_exhaustive = false;
  std::vector<Permit> permits;
  std::string bound;            // As Promise::text.
  std::string unbounded;        // As Promise::open_text.
  std::vector<std::any> lanes;  // The counts of each, in the family's own terms.
};

// Adds the tally of later inputs. `label` names the specification and the input set.
void add_later(Tally& tally, const Tally& later, const Result& label);

// One result, or one for each lane if they disagree. The task says which inputs the tally is of.
std::vector<Result> results_of(const Task& task, const Tally& tally);

// Puts it in the task as one line of JSON, with its seal.
void store_tally(Task& task, const Tally& tally);
// Throws InputError unless the task's tally is one that its range of inputs could have.
Tally tally_of(const Task& task);

}  // namespace lastbit
