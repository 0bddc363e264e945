// A test's own use of a device.
#pragma once

#include "sparse/running/launcher.h"
#include "support/parallel.h"
#include "tests/harness.h"

namespace lastbit::test {

inline TargetChoice choice_of(const std::string& target) {
  TargetChoice choice = parse_target(target);
  choice.threads = available_cores();
  return choice;
}

inline Strings with_launcher(const std::string& target_name,
                             const std::function<Strings(sparse::Launcher&)>& body) {
  Target target = open_target(choice_of(target_name));
  Heartbeat heartbeat;
  sparse::Launcher launcher(target, heartbeat);
  return body(launcher);
}

}  // namespace lastbit::test
