// Ends the program on Ctrl-C, SIGTERM, SIGHUP or SIGPIPE with no child left running and no temporary file.
#pragma once

#include <csignal>
#include <exception>
#include <string>

namespace lastbit {

// For a program's main function. While it lives, every ScratchFolder of this process and its workers lies in
// one folder, which goes when it does. A signal stops the process's descendants, removes that folder, and
// then ends the process as it would have.
class CleanExit {
 public:
  CleanExit();
  CleanExit(const CleanExit&) = delete;
  CleanExit& operator=(const CleanExit&) = delete;
  ~CleanExit();
};

// CleanExit's folder, or empty. Whichever process needs it first makes it; until then nobody can guess its
// name.
inline std::string scratch_root;

struct Interrupted : std::exception {};

// While it lives, a signal stops the descendants and is then only noted, so that a file of the user's can be
// finished. Its destructor lets the signal end the process.
class InterruptScope {
 public:
  InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();
};

// While it lives, signals wait for this thread. It is for steps that take no time.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t all{};
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

// For a command that has something to report after Ctrl-C has ended the user's program. False if it was
// another signal.
bool go_on_after_ctrl_c();

bool is_interrupted();
// Throws Interrupted.
void stop_if_interrupted();

}  // namespace lastbit
