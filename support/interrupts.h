// Lets Ctrl-C wait until temporary files have been removed.
#pragma once

#include <array>
#include <csignal>
#include <exception>

namespace lastbit {

struct Interrupted : std::exception {};

// While it lives, SIGINT, SIGTERM and SIGHUP are only noted. Its destructor then lets the signal end the
// process, so make it before whatever has to be cleaned up.
class InterruptScope {
 public:
  InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  std::array<struct sigaction, 3> previous_{};
};

bool is_interrupted();
// Throws Interrupted.
void stop_if_interrupted();

}  // namespace lastbit
