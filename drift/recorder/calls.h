// The driver's calls that the recorder follows, and what it does at each.
#pragma once

#include <cupti.h>

#include <vector>

#include "drift/recorder/recorder.h"

namespace lastbit::drift::recorder {

struct Call {
  Recorder& recorder;
  const CUpti_CallbackData& data;
  bool is_per_thread;  // The null stream means this thread's own.
};

struct FollowedCall {
  using Handler = void (*)(const Call&);
  CUpti_CallbackId id;
  bool is_per_thread;
  Handler before;  // Either may be null.
  Handler after;   // Only if the call succeeded.
};

std::vector<FollowedCall> followed_calls();

}  // namespace lastbit::drift::recorder
