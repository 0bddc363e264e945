#include "drift/programs/output_variation.h"

#include <fmt/core.h>

namespace lastbit::drift {

bool varies_incidentally(const Repetition& runs) {
  return runs.change && !runs.in_results && runs.in_results.doubts.empty() && runs.in_results.has_numbers();
}

std::vector<Result> variation_results(const OutputChange& change, bool is_incidental,
                                      const std::string& remark) {
  // One build does not change its instructions between runs, so what `diff` says of two builds does not
  // apply.
  const char* usual_causes =
      is_incidental
          ? "what differs looks like a timing, a date or a process id. Drop its line with --ignore and a "
            "word from it, or hide the number with a pattern such as --mask 'took [0-9.]+'"
          : "if only the last digits differ, look for threads that add to one sum in the order in which they "
            "finish. If more do, look for a generator with no seed, uninitialised memory or a race; "
            "valgrind and -fsanitize=thread find the last two on a CPU";
  std::vector<Result> found;
  for (const Comparison& part : change.parts) {
    Result& result = found.emplace_back(part.result);
    result.verdict = Verdict::fail;
    result.summary = fmt::format("Between two of them: {}{}", result.summary, remark);
    result.edit<DriftDetails>().compared = change.compared;
    for (Cause& cause : result.causes) {
      if (cause.kind == CauseKind::unknown && (is_incidental || part.numbers_differ))
        cause.detail = usual_causes;
    }
  }
  return found;
}

}  // namespace lastbit::drift
