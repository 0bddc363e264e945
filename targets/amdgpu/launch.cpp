// The layouts are those of LLVM's "User Guide for AMDGPU Backend", under "Initial Kernel Execution State".
#include "targets/amdgpu/program.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <numeric>
#include <utility>

#include "support/errors.h"
#include "support/parallel.h"

namespace lastbit::amdgpu {
namespace {

constexpr U32 stack_for_recursion = 16384;

// What a kernel can read about its launch.
class Dispatch {
 public:
  Dispatch(const Program& program, const Function& kernel, Grid grid, std::string_view own)
      : program_(program),
        descriptor_(kernel.descriptor.value()),
        entry_(program.entry_of(kernel)),
        grid_(grid),
        arguments_(std::max<std::size_t>(descriptor_.argument_bytes, own.size()) + 320) {
    if (descriptor_.preloaded_arguments != 0)
      throw Undecided("it preloads its arguments, which the evaluator does not model");
    std::ranges::copy(own, arguments_.begin());
    const auto threads = static_cast<U16>(grid.threads);
    put(packet_.data(), 2, std::array<U16, 4>{1, threads, 1, 1});
    put(packet_.data(), 12, std::array<U32, 3>{grid.blocks * grid.threads, 1, 1});
    put(queue_.data(), 0x40, std::array{group_aperture, private_aperture});
    if (program.object().version() < 5) return;
    char* const hidden = &arguments_[(own.size() + 7) / 8 * 8];
    put(hidden, 0, std::array<U32, 3>{grid.blocks, 1, 1});
    put(hidden, 12, std::array<U16, 3>{threads, 1, 1});
    put(hidden, 64, U16{1});
    put(hidden, 192, std::array{private_aperture, group_aperture});
  }

  // The waves take turns, each running until it ends or meets a barrier.
  void run(Group& group, U32 block) const {
    thread_local std::deque<Wave> waves;
    const unsigned count = (grid_.threads + descriptor_.lanes() - 1) / descriptor_.lanes();
    if (waves.size() < count) waves.resize(count);
    group.memory.assign(descriptor_.group_bytes, 0);
    for (unsigned i = 0; i < count; ++i) start(waves[i], group, block, i * descriptor_.lanes());
    for (bool waiting = true; waiting;) {
      waiting = false;
      for (unsigned i = 0; i < count; ++i) {
        Wave& wave = waves[i];
        for (wave.next = std::exchange(wave.resume, nullptr); wave.next != nullptr;) {
          const Step& step = *wave.next++;
          step.run(wave, step);
        }
        waiting = waiting || wave.resume != nullptr;
      }
    }
  }

 private:
  template <class T>
  static void put(char* memory, std::size_t offset, const T& value) {
    std::memcpy(memory + offset, &value, sizeof value);
  }

  void start(Wave& wave, Group& group, U32 block, U32 first_thread) const {
    const Architecture& architecture = program_.object().architecture;
    wave.program = &program_;
    wave.group = &group;
    wave.lanes = descriptor_.lanes();
    wave.resume = entry_;
    wave.estimates_made = 0;
    wave.set_mode(Mode(descriptor_, architecture).bits);
    wave.rules.prefers_first = architecture.generation == 11 ? ~0U : 0;
    wave.stacks.resize(std::size_t{wave.lanes} * (descriptor_.private_bytes +
                                                  (descriptor_.has_property(11) ? stack_for_recursion : 0)));

    wave.s.fill(0);
    wave.set_scalar(exec, ~U64{0} >> (most_lanes - std::min(wave.lanes, grid_.threads - first_thread)), true);
    unsigned next = 0;
    if (descriptor_.has_property(0)) {
      wave.s[3] = stack_resource;
      next = 4;
    }
    unsigned property = 1;
    for (const char* memory : {packet_.data(), queue_.data(), arguments_.data()}) {
      if (descriptor_.has_property(property++))
        wave.set_scalar(std::exchange(next, next + 2), reinterpret_cast<U64>(memory), true);
    }
    // The work-group's number follows the user's registers, and on gfx12 is in ttmp9.
    if ((descriptor_.resources2 >> 7U & 1U) != 0) wave.s[descriptor_.resources2 >> 1U & 31U] = block;
    wave.s[first_trap_register + 9] = block;

    std::iota(wave.v[0].begin(), wave.v[0].end(), first_thread);
    wave.v[1].fill(0);
    wave.v[2].fill(0);
    std::iota(wave.v[lane_number_register].begin(), wave.v[lane_number_register].end(), 0);
  }

  const Program& program_;
  KernelDescriptor descriptor_;
  const Step* entry_;
  Grid grid_;
  std::vector<char> arguments_;
  alignas(8) std::array<char, 128> packet_{};
  alignas(8) std::array<char, 128> queue_{};
};

void undo(const std::vector<Store>& journal) {
  for (std::size_t i = journal.size(); i-- > 0;)
    std::memcpy(journal[i].address, &journal[i].before, journal[i].bytes);
}

bool leave_the_same(const std::vector<Store>& one, const std::vector<Store>& other) {
  const auto same = [](const Store& a, const Store& b) {
    return a.address == b.address && a.after == b.after;
  };
  const auto outcome = [](const std::vector<Store>& journal) {
    std::map<const unsigned char*, U32> last;
    for (const Store& store : journal) last[store.address] = store.after;
    return last;
  };
  return std::ranges::equal(one, other, same) || outcome(one) == outcome(other);
}

// Runs again with the estimates at the ends of their bounds: all low, all high, and low and high in turn.
void require_independence(const Dispatch& dispatch, Group& group, U32 block) {
  const std::vector<Store> first = group.journal;
  for (const std::array<I32, 2> leans : {std::array{-1, -1}, {1, 1}, {-1, 1}, {1, -1}}) {
    undo(std::exchange(group.journal, {}));
    group.leans = leans;
    dispatch.run(group, block);
    if (leave_the_same(first, group.journal)) continue;
    Strings names;
    for (const Step* step : group.estimates) append_once(names, step->note);
    throw Undecided(
        "its result depends on the bits of the approximate instruction {}, of which AMD documents only a "
        "bound",
        join(names, " or "));
  }
}

}  // namespace

void launch(const Program& program, const Function& kernel, Grid grid, std::string_view arguments,
            unsigned threads) {
  const Dispatch dispatch(program, kernel, grid, arguments);
  parallel_for(grid.blocks, program.has_atomics ? 1 : threads, [&](U64 block, unsigned) {
    Group group{.keeps_journal = program.has_estimates};
    dispatch.run(group, static_cast<U32>(block));
    if (!group.estimates.empty()) require_independence(dispatch, group, static_cast<U32>(block));
  });
}

}  // namespace lastbit::amdgpu
