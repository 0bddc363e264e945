// Restates a specification for the integer checker.
#pragma once

#include "probes/engine/probe.h"
#include "probes/kernels/cells.h"

namespace lastbit {

// As Layout::unused.
unsigned unused_bits(const Format& format);

kernels::Problem problem_of(const Specification& specification);

// One result's cell, on the host.
kernels::Cell cell_of(const kernels::Problem& problem, kernels::Operands operands, std::uint64_t got);

}  // namespace lastbit
