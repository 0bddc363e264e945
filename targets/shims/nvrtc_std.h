// Follows one of libcu++'s headers under NVRTC, and makes its contents visible in namespace std.
#pragma once

#if defined(__CUDACC_RTC__)

#include "targets/shims/rtc_c.h"

namespace std {
using namespace ::cuda::std;
}

#endif
