#include "drift/recording/coverage.h"

#include <fmt/core.h>

#include "drift/data/digest.h"

namespace lastbit::drift {

Strings blind_spots_of(const Recording& recording, Hides least) {
  Strings spots = recording.blind_spots;
  std::erase_if(spots, [&](const std::string& text) { return what_is_hidden_by(text) < least; });
  return spots;
}

Strings blind_spots_of(const Recording& a, const Recording& b, Hides least) {
  Strings spots = blind_spots_of(a, least);
  append_each_once(spots, blind_spots_of(b, least));
  return spots;
}

std::string unseen_text(const Strings& blind_spots) {
  return fmt::format("The recorder does not see {}.",
                     join(joined(blind_spots, {"what the program computes on the CPU"}), "; "));
}

Doubts doubts_about(const Recording& a, const Recording& b, const Divergence& divergence) {
  const Strings spots = blind_spots_of(a, b, Hides::results);
  for (const Recording* own : {&a, &b}) {
    if (!own->trouble.empty()) return {fmt::format("in '{}', {}", own->name, own->trouble), spots};
  }
  if (a.range != b.range) {
    const auto covered = [](const Recording& own) { return own.range.empty() ? "the whole run" : own.range; };
    return {fmt::format("'{}' covers {}, and '{}' covers {}", a.name, covered(a), b.name, covered(b)), spots};
  }
  if (!spots.empty())
    return {"results may reach it unseen: the recorder does not see " + join(spots, "; "), spots};
  for (const Recording* own : {&a, &b}) {
    if (own->events.empty()) return {fmt::format("'{}' holds no work on the GPU", own->name)};
  }
  if (divergence.doubtful_results > 0) {
    return {"it receives memory that differs and holds addresses, which change from run to run",
            {std::string(blind::stored_pointers.text)}};
  }
  if (divergence.unpaired_results > 0) {
    return {fmt::format("only one of the runs has {} for the host, so there is nothing to compare that with",
                        plural(divergence.unpaired_results, "result"))};
  }
  if (divergence.paired_results == 0)
    return {"it is not seen to receive anything from the GPU", blind_spots_of(a, b, Hides::writes), true};
  return {};
}

std::string digest_of_results(const Recording& recording) {
  std::uint64_t sum = 0;
  for (const Event& event : recording.events) {
    for (const Slot& slot : recording.slots_of(event)) {
      if (recording.is_result(event, slot) && !slot.holds_addresses())
        sum += hashing::mixed(slot.after + hashing::mixed(slot.size));
    }
  }
  return digest_of({std::to_string(sum)});
}

}  // namespace lastbit::drift
