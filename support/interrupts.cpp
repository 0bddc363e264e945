#include "support/interrupts.h"

#include <atomic>

namespace lastbit {
namespace {

constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};
std::atomic<int> noted_signal = 0;

}  // namespace

InterruptScope::InterruptScope() {
  struct sigaction noting{};
  noting.sa_handler = [](int signal) { noted_signal = signal; };
  noting.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], nullptr, &previous_[i]);
    if (previous_[i].sa_handler != SIG_IGN) sigaction(signals[i], &noting, nullptr);  // As under nohup.
  }
}

InterruptScope::~InterruptScope() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &previous_[i], nullptr);
  if (is_interrupted()) static_cast<void>(std::raise(noted_signal));
}

bool is_interrupted() { return noted_signal != 0; }

void stop_if_interrupted() {
  if (is_interrupted()) throw Interrupted();
}

}  // namespace lastbit
