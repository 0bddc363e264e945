// Restates a specification for the integer checker.
#pragma once

#include "probes/engine/probe.h"
#include "probes/kernels/cells.h"

namespace lastbit {

// A mask of the bits that the format leaves unused, such as the low 13 of a tf32.
unsigned unused_bits(const Format& format);

kernels::Problem problem_of(const Specification& specification);

// One result's cell, on the host.
kernels::Cell cell_of(const kernels::Problem& problem, kernels::Operands operands, std::uint64_t got);

}  // namespace lastbit
