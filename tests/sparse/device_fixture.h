// Runs a test's own use of a device in a worker, as the program does, and brings back what it has to say.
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
  Strings lines;
  const auto work = [&](WorkerLink& link) {
    Target target = open_target(choice_of(target_name));
    sparse::Rig rig(target, link.heartbeat);
    for (const std::string& line : body(rig)) link.send(line);
  };
  const WorkerEnd end =
      run_in_worker(work, {Seconds(120), [&](std::string_view line) { lines.emplace_back(line); }});
  EXPECT_EQ(end.kind, WorkerEnd::Kind::finished) << end.detail;
  return lines;
}

}  // namespace lastbit::test
