// Replays a launch that leaves NaNs or infinities, with its inputs changed in turn, to learn what it makes
// them of.
#pragma once

#include <optional>

#include "drift/recorder/hash_job.h"
#include "reports/model/result.h"
#include "support/files.h"
#include "support/sendable.h"

namespace lastbit::drift {

struct FloatBuffer {
  std::uint32_t key = 0;
  hashing::Element element = hashing::Element::f32;
  std::string name;
  bool is_read = true;  // As far as is known.
};
LASTBIT_SENDABLE(FloatBuffer, key, element, name, is_read)

struct NanReplayRequest {
  Path snapshot;
  std::vector<FloatBuffer> buffers;  // The first is where they appear.
  bool wants_nans = true;
  std::vector<std::uint32_t> integers;  // The keys of the buffers of integers that it only reads.
  bool can_divide = true;  // Its code has a division, a root or a function such as the logarithm.
};
LASTBIT_SENDABLE(NanReplayRequest, snapshot, buffers, wants_nans, integers, can_divide)

// What else a replay shows of them.
enum class NanOrigin : std::uint8_t {
  computed,
  infinite_input,  // NaNs that need an infinity among its inputs.
  constant,        // Infinities that go away with finite numbers for the constants in its code and arguments.
  maybe_constant,  // The same, but those constants may be what a math function returns on overflow.
};

struct NanReplay {
  std::string problem;  // Why nothing was learnt.
  // How many it makes when its inputs hold none. With 0, it only passes them on.
  std::uint64_t made = 0;
  std::uint64_t first = 0;  // The index of one.
  Witness witness;          // Its bits, and in words what the inputs hold there.
  NanOrigin origin = NanOrigin::computed;
  std::vector<Cause> causes;  // Empty if no change of the inputs takes them away.
};

NanReplay replay_for_nans(const NanReplayRequest& request, const Path& aids);

}  // namespace lastbit::drift
