// What load_sum and load_quantizer choose among. The rows of a matrix product's subject are those of A and
// the columns of B, `product_side` of each, and its results are all of C.
#pragma once

#include "subjects/kernels/rows.h"
#include "subjects/rows/row_subject.h"

namespace lastbit {

std::unique_ptr<SumSubject> load_compiled_sum(Target& target, const RowProbe& probe, const Strings& flags);
std::unique_ptr<SumSubject> load_python_sum(Target& target, const RowProbe& probe);
std::unique_ptr<BlockSubject> load_compiled_quantizer(Target& target, const RowProbe& probe,
                                                      const Strings& flags);
std::unique_ptr<BlockSubject> load_python_quantizer(Target& target, const RowProbe& probe);

inline std::uint32_t code_bytes_of(const RowRule& rule) { return rule.length / (rule.is_packed ? 2 : 1); }

}  // namespace lastbit
