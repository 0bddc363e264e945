#include "cli/console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "support/files.h"
#include "support/process.h"

namespace lastbit::cli {
namespace {

std::string time_left(double seconds) {
  if (seconds >= 7200) return fmt::format("{:.0f} h left", seconds / 3600);
  return seconds >= 120 ? fmt::format("{:.0f} min left", seconds / 60)
                        : fmt::format("{:.0f} s left", seconds);
}

}  // namespace

std::size_t terminal_width(int descriptor) {
  if (isatty(descriptor) == 0) return 0;
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

ProgressBar::ProgressBar()
    : width_(environment_variable("TERM") == "dumb" ? 0 : terminal_width(STDERR_FILENO)) {}

void ProgressBar::show(const std::string& label, double fraction) {
  const auto now = Clock::now();
  if (fraction < fraction_ - 0.5) started_ = now;  // A new stage has begun.
  fraction_ = fraction;
  if (width_ == 0 || now - last_drawn_ < Seconds(0.1)) return;
  last_drawn_ = now;
  constexpr std::size_t length = 24;
  const double elapsed = Seconds(now - started_).count();
  const std::string estimate =
      elapsed > 2 && fraction > 0 ? time_left(elapsed * (1 - fraction) / fraction) + "  " : "";
  const std::string line =
      fmt::format("[{:<{}}] {:3.0f}%  {}{}", std::string(static_cast<std::size_t>(fraction * length), '#'),
                  length, 100 * fraction, estimate, label);
  fmt::print(stderr, "\r{}\033[K", line.substr(0, width_ - 1));
  drawn_ = true;
}

void ProgressBar::clear() noexcept {
  if (drawn_) static_cast<void>(std::fputs("\r\033[K", stderr));
  drawn_ = false;
}

}  // namespace lastbit::cli
