// What the benchmarks share: timing work and whole commands, and showing the times.
#pragma once

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>

#include "reports/json/json.h"
#include "support/errors.h"
#include "support/process.h"

namespace lastbit {

template <class Work>
double median_seconds(int runs, Work work) {
  std::vector<double> times;
  for (int i = 0; i < runs; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(Seconds(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

inline void show(const std::string& what, double seconds, const std::string& note = "") {
  const std::string time =
      seconds < 0.1 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
  fmt::print("{:<66}{:>10}  {}\n", what, time, note);
  static_cast<void>(std::fflush(stdout));
}

class Commands {
 public:
  explicit Commands(std::string target) : target_(std::move(target)) {}

  Report report;  // Of the last command.

  // Returns the warm time. The first run of each command starts from an empty cache.
  double time(const Strings& arguments, int warm_runs, bool show_cold = false) {
    const ScratchFolder cache;
    return time_with(cache, arguments, warm_runs, show_cold);
  }

  // The same with a cache that earlier commands have used.
  double time_with(const ScratchFolder& cache, const Strings& arguments, int warm_runs,
                   bool show_cold = false) {
    Command command{.words = {helper_path("lastbit")},
                    .environment = {"LASTBIT_CACHE=" + cache.path().string()}};
    append(command.words, arguments);
    if (arguments.front() != "explain") append(command.words, {"--target", target_});
    append(command.words, {"--json", "-"});
    const bool was_empty = std::filesystem::is_empty(cache.path());
    std::string output;
    const auto once = [&] { output = run(command).output; };
    const double cold = median_seconds(1, once);
    const double warm = warm_runs == 0 ? cold : median_seconds(warm_runs, once);
    std::uint64_t checked = 0;
    std::uint64_t wrong = 0;
    report = report_from_json(output, join_words(arguments));
    for (const Result& result : report.results) {
      if (could_not_run(result)) throw Unavailable(result.summary);
      checked += result.checked.value_or(0);
      wrong += result.mismatches.value_or(0);
    }
    const std::string note = fmt::format("{}, {} checked, {} differ", plural(report.results.size(), "result"),
                                         count_text(checked), with_commas(wrong));
    if (show_cold || warm_runs == 0)
      show(join_words(arguments) + (was_empty ? ", cold" : ", warm"), cold, note);
    if (warm_runs > 0) show(join_words(arguments) + ", warm", warm, note);
    return warm;
  }

 private:
  std::string target_;
};

template <class Benchmark>
int run_benchmark(Benchmark benchmark, const Strings& arguments) {
  try {
    benchmark(arguments);
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
  }
}

inline void show_largest_process() {
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  fmt::print("Largest process that any command started: {} MiB\n", children.ru_maxrss / 1024);
}

}  // namespace lastbit
