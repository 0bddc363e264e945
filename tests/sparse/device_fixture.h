// A test's own use of a device.
#pragma once

#include "sparse/running/rig.h"
#include "support/parallel.h"
#include "tests/harness.h"

namespace lastbit::test {

inline TargetChoice choice_of(const std::string& target) {
  TargetChoice choice = parse_target(target);
  choice.threads = available_cores();
  return choice;
}

inline Strings with_rig(const std::string& target_name, const std::function<Strings(sparse::Rig&)>& body) {
  Target target = open_target(choice_of(target_name));
  Heartbeat heartbeat;
  sparse::Rig rig(target, heartbeat);
  return body(rig);
}

}  // namespace lastbit::test
