// Where two recordings begin to differ, and which of those differences reach the host.
#pragma once

#include <optional>
#include <vector>
#include "drift/recording/counterparts.h"

namespace lastbit::drift {

enum class Start : std::uint8_t {
  equal_inputs,   // A launch found the same memory, and left it different.
  host_input,     // The host sent other bytes, or wrote them where the device can read them.
  fresh_memory,   // It found memory that nothing had written, and that was not the same.
  unseen_writer,  // Its input changed between two recorded events.
  streams,        // Another stream used its memory at the same time, or in another order.
  extra_event,    // Its input came from an event that only one recording has.
  carried,        // Its input differed already. It is listed since it may add a difference of its own.
};

// The events of one kernel, or one kind of copy, at which a difference starts in one way.
struct DifferenceSource {
  Start start = Start::equal_inputs;
  Pair event;     // The first of them that reaches the host, or else the first.
  Pair input;     // The slot that explains the start, if one does.
  Pair output;    // A slot that it left different.
  Pair measured;  // The same; or if that is a workspace, what a later launch of the operation makes of it.
  Pair other;     // The other stream's event, or the extra one, in whichever recording has it.
  // Where the two run other kernels: the launches before each, without partners, that do part of its job.
  std::array<std::vector<Index>, 2> helpers;
  std::vector<std::uint32_t> keys;  // Of the slots through which it reaches the host.
  std::uint64_t count = 1;
  bool reaches_host = false;
  // A pointer leads to other data, though no earlier event differs. It may be a stale one that is never used.
  bool has_other_operands = false;
  // The host had already received different bytes, so whatever it chose may follow from those.
  bool follows_host = false;
};

// Partners in a module of a model.
struct NamedLaunch {
  Pair event;
  Pair output;  // One that they left different, if any.
};

struct Divergence {
  std::vector<DifferenceSource>
      sources;  // Those that reach the host come first, each in the order of the run.
  std::uint64_t paired_launches = 0;
  std::uint64_t differing_launches = 0;
  std::uint64_t echoes = 0;          // Launches that pass a difference on towards the host.
  std::uint64_t paired_results = 0;  // Copies to the host, and launches that write memory which it shares.
  std::uint64_t differing_results = 0;
  std::uint64_t doubtful_results = 0;  // They differ too, but hold addresses, so that proves nothing.
  std::uint64_t unpaired_results = 0;  // The other recording does not hand the host those bytes.
  std::optional<DifferenceSource> first_result;  // That differs.
  std::vector<NamedLaunch> named_launches;
  std::vector<Index> only_in_a;
  std::vector<Index> only_in_b;
};

Divergence find_divergence(const Recording& a, const Recording& b);

}  // namespace lastbit::drift
