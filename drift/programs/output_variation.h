// The results for a program whose output varies, as far as the output alone shows why.
#pragma once

#include "drift/programs/repetition.h"

namespace lastbit::drift {

// Whether the runs agree on some numbers, and differ only in what looks like timings, dates or process ids.
bool varies_incidentally(const Repetition& runs);

// A failure for each output that differs. The remark ends its summary.
std::vector<Result> variation_results(const OutputChange& change, bool is_incidental,
                                      const std::string& remark);

}  // namespace lastbit::drift
