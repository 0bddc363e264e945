// Whether two recordings show all that the host receives.
#pragma once

#include "drift/recording/blind_spots.h"
#include "drift/recording/divergence.h"

namespace lastbit::drift {

// The blind spots that hide at least as much as `least`.
Strings blind_spots_of(const Recording& recording, Hides least);
Strings blind_spots_of(const Recording& a, const Recording& b, Hides least);

// A sentence that lists them.
std::string unseen_text(const Strings& blind_spots);

// Why a difference may reach the host unseen.
struct Doubts {
  std::string text;  // To follow "but". Empty if none can.
  Strings blind_spots;
  bool is_only_lack_of_results = false;
};

Doubts doubts_about(const Recording& a, const Recording& b, const Divergence& divergence);

// Of all that the host receives, in any order, apart from memory that holds addresses.
std::string digest_of_results(const Recording& recording);

}  // namespace lastbit::drift
