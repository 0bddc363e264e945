// The causes that compiled code singles out. Nothing is run, so each is `static`.
#pragma once

#include <span>

#include "listings/flow/difference.h"
#include "listings/listing.h"
#include "reports/model/result.h"

namespace lastbit {

inline constexpr std::string_view raw_minmax =
    "a min/max whose inputs are not canonicalised under IEEE=1, so a signalling NaN gives NaN";

// Unless the result has it already. `was` is the instruction that stood in its place.
void add_code_cause(Result& result, CauseKind kind, const std::string& detail, const Instruction& at,
                    const std::string& was = "");

CauseKind approximation_in(const Instruction& instruction);

// One build of a function.
struct Build {
  flow::Side side;
  std::span<const Instruction> instructions;

  // The instruction that a node comes from, listed or not.
  [[nodiscard]] Instruction instruction_of(flow::NodeId id) const;
};

// Each needs the same operation in both builds, done in another way.
void add_causes_of_change(Result& result, const Build& before, const Build& after);
// Takes the bits that each build forces in MXCSR.
void add_causes_of_modes(Result& result, std::uint64_t before, std::uint64_t after, const Instruction& at);

}  // namespace lastbit
