#include "reports/model/proof.h"

namespace lastbit {
namespace {

std::optional<Basis> earned_if(bool holds, Basis basis) {
  return holds ? std::optional(basis) : std::nullopt;
}

std::optional<Basis> earned(std::monostate) { return std::nullopt; }

std::optional<Basis> earned(const proof::Intervention& seen) {
  return earned_if(!seen.change.empty() && seen.differed > 0 && seen.left == 0, Basis::removed);
}

std::optional<Basis> earned(const proof::Replays& seen) {
  return earned_if(seen.distinct > 1 && seen.runs >= seen.distinct, Basis::replayed);
}

std::optional<Basis> earned(const proof::Prediction& seen) {
  return earned_if(seen.predicted == seen.observed && seen.predicted_plainly < seen.observed, Basis::matched);
}

std::optional<Basis> earned(const proof::Reading& seen) {
  return earned_if(!seen.found.empty(), Basis::read_from_code);
}

std::optional<Basis> earned(const proof::Stored& stored) { return stored.basis(); }

}  // namespace

std::optional<Basis> basis_of(const Proof& proof) {
  return std::visit([](const auto& seen) { return earned(seen); }, proof);
}

}  // namespace lastbit
