#include "support/parallel.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>

namespace lastbit {

unsigned available_cores() { return tbb::info::default_concurrency(); }

void parallel_for(std::uint64_t count, unsigned threads,
                  const std::function<void(std::uint64_t, unsigned)>& body) {
  // A user's function gets as much stack as it would in a program.
  static const tbb::global_control stack(tbb::global_control::thread_stack_size, std::size_t{8} << 20U);
  const auto used = static_cast<unsigned>(std::min<std::uint64_t>({count, threads, available_cores()}));
  std::atomic<std::uint64_t> next = 0;
  const auto work = [&](unsigned thread) {
    for (std::uint64_t item = next++; item < count && !tbb::is_current_task_group_canceling(); item = next++)
      body(item, thread);
  };
  if (used <= 1) return work(0);
  tbb::task_arena(static_cast<int>(used)).execute([&] { tbb::parallel_for(0U, used, work); });
}

}  // namespace lastbit
