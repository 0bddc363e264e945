// A progress bar on standard error, drawn only on a terminal.
#pragma once

#include <chrono>
#include <string>

namespace lastbit::cli {

// The columns of the terminal behind a descriptor; zero if it is not one.
std::size_t terminal_width(int descriptor);

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(const std::string& label, double fraction);
  void clear() noexcept;

 private:
  using Clock = std::chrono::steady_clock;
  std::size_t width_;
  bool drawn_ = false;
  double fraction_ = 0;
  Clock::time_point started_ = Clock::now();
  Clock::time_point last_drawn_ = started_;
};

}  // namespace lastbit::cli
