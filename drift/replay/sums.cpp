// Whether the order of a launch's float atomics can matter. Integer atomics in their place collect facts
// about the terms of each element, and about the threads that add them.
#include <cstring>

#include <numeric>
#include "drift/replay/replayed_launch.h"
#include "drift/replay/values.h"
#include "support/errors.h"

namespace lastbit::drift {

// The elements that the atomics change.
struct ReplayedLaunch::SummedMemory {
  std::string format;  // "f32" or "f64", unless the atomics are of another or of several.
  std::size_t width = 4;
  std::vector<std::size_t> buffers;
  Contents plain;
  Contents without;  // With the atomics switched off.
  Contents added;    // With integer additions.
  Contents at_start;

  [[nodiscard]] std::uint64_t at(const Contents& contents, std::size_t buffer, std::size_t offset,
                                 std::size_t bytes = 0) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &contents.at(buffer)[offset], bytes == 0 ? width : bytes);
    return bits;
  }

  template <class Test>
  [[nodiscard]] bool all_of(Test test) const {
    for (const std::size_t buffer : buffers) {
      const std::string& off = without.at(buffer);
      const std::string& on = added.at(buffer);
      for (std::size_t offset = 0; offset + width <= off.size(); offset += width) {
        if (std::memcmp(&off[offset], &on[offset], width) != 0 && !test(buffer, offset)) return false;
      }
    }
    return true;
  }
};

// With `start`, each summed element begins as that byte.
Contents ReplayedLaunch::after_sums(const SummedMemory& memory,
                                    const std::function<void(SassPatch&, const SassSite&)>& edit,
                                    std::optional<char> start) {
  Contents replaced;
  if (start) {
    replaced = memory.at_start;
    std::ignore = memory.all_of([&](std::size_t buffer, std::size_t offset) {
      return std::memset(&replaced[buffer][offset], *start, memory.width) != nullptr;
    });
  }
  run(variant_of([&](SassPatch& patch) {
        for (const SassSite& site : effects().float_atomics) edit(patch, site);
      }),
      replaced);
  return stage_.contents(memory.buffers);
}

bool ReplayedLaunch::are_sums_free_of_order(const SummedMemory& memory) {
  if (memory.format.empty()) return false;
  const auto collect = [&](IntegerAtomic operation, char start) {
    return after_sums(
        memory, [&](SassPatch& patch, const SassSite& site) { patch.make_integer(site, operation); }, start);
  };
  const Contents least = collect(IntegerAtomic::min, '\xff');
  const Contents most = collect(IntegerAtomic::max, 0);
  const Contents any = collect(IntegerAtomic::bit_or, 0);
  return memory.all_of([&](std::size_t buffer, std::size_t offset) {
    const auto in = [&](const Contents& contents) { return memory.at(contents, buffer, offset); };
    const std::uint64_t sum =
        (in(memory.added) - in(memory.without)) & (~std::uint64_t{0} >> (64 - (8 * memory.width)));
    // An element that the kernel stores to, or computes from a sum, does not show its terms.
    return in(memory.without) == in(memory.at_start) &&
           is_free_of_order({in(memory.without), in(memory.plain), sum, in(least), in(most), in(any)},
                            memory.format);
  });
}

// The least and the greatest index of the threads that add to an element are the same.
bool ReplayedLaunch::has_one_writer(const SummedMemory& memory) {
  if (!effects().leaves_r1_unused) return false;
  const auto [grid, block, shared_bytes] = stage_.snapshot.configuration.shape;
  using enum SpecialRegister;
  const std::array<std::pair<SpecialRegister, std::uint32_t>, 6> axes{{{block_x, grid[0]},
                                                                       {thread_x, block[0]},
                                                                       {block_y, grid[1]},
                                                                       {thread_y, block[1]},
                                                                       {block_z, grid[2]},
                                                                       {thread_z, block[2]}}};
  return std::ranges::all_of(axes, [&](const auto& axis) {
    if (axis.second == 1) return true;
    const auto collect = [&](IntegerAtomic operation, char start) {
      return after_sums(
          memory,
          [&](SassPatch& patch, const SassSite& site) { patch.make_integer_of(site, operation, axis.first); },
          start);
    };
    const Contents least = collect(IntegerAtomic::min, '\xff');
    const Contents most = collect(IntegerAtomic::max, 0);
    return memory.all_of([&](std::size_t buffer, std::size_t offset) {
      const std::uint64_t first = memory.at(least, buffer, offset, 4);
      const std::uint64_t last = memory.at(most, buffer, offset, 4);
      // The later elements of a vector are left alone.
      return first == last ? last < axis.second : first == UINT32_MAX && last == 0;
    });
  });
}

Sums ReplayedLaunch::sums() {
  const std::vector<SassSite>& sites = effects().float_atomics;
  if (sites.empty()) return Sums::idle;
  try {
    std::vector<std::size_t> all(stage_.snapshot.buffers.size());
    std::iota(all.begin(), all.end(), 0);
    const Observation plain = observe({}, 1);
    const Hashes after_plain = stage_.hashes(all);
    Conditions off;
    for (std::size_t i = 0; i < instructions().size(); ++i) {
      if (instructions_[i].role == Instructions::Role::sum) off.switched_off.push_back(i);
    }
    // A buffer that varies without the atomics, such as a queue, does not show what they do.
    const Observation without = observe(off, 8);
    const std::vector<std::size_t> unsteady = buffers_at(compare(without, without));
    SummedMemory memory{.buffers = buffers_at(compare(without, plain))};
    std::erase_if(memory.buffers,
                  [&](std::size_t buffer) { return std::ranges::count(unsteady, buffer) != 0; });
    if (memory.buffers.empty()) {
      const Hashes after_off = stage_.hashes(all);
      const bool add_elsewhere = std::ranges::any_of(all, [&](std::size_t i) {
        return after_plain[i] != after_off[i] && std::ranges::count(watched_, i) == 0;
      });
      return unsteady.empty() || add_elsewhere ? Sums::idle : Sums::unknown;
    }
    if (!std::ranges::all_of(sites, SassPatch::has_integer_form)) return Sums::unknown;
    for (const auto& [modifier, format, width] : {std::tuple{".F32.", "f32", 4}, {".F64.", "f64", 8}}) {
      if (!std::ranges::all_of(
              sites, [own = modifier](const SassSite& site) { return contains(site.mnemonic, own); }))
        continue;
      memory.format = format;
      memory.width = width;
    }
    memory.without = stage_.contents(memory.buffers);
    run(plain.as<Runs>().variant);
    memory.plain = stage_.contents(memory.buffers);
    stage_.restore();
    memory.at_start = stage_.contents(memory.buffers);

    memory.added =
        after_sums(memory, [](SassPatch& patch, const SassSite& site) { patch.make_integer(site); });

    if (are_sums_free_of_order(memory)) return Sums::exact;
    if (has_one_writer(memory)) return Sums::one_writer;
    return effects().leaves_r1_unused ? Sums::several_writers : Sums::unknown;
  } catch (const Undecided&) {
    return Sums::unknown;
  }
}

}  // namespace lastbit::drift
