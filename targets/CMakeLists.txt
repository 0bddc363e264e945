lastbit_library(targets
  SOURCES compiler.cpp flag_sets.cpp include_scan.cpp jobs.cpp target.cpp
          cpu/cpu_device.cpp cpu/host_compiler.cpp
          cuda/cuda_device.cpp cuda/launch_spy.cpp cuda/nvrtc_compiler.cpp cuda/offline_compiler.cpp
          cuda/toolkit.cpp
  USES lastbit_reports)
lastbit_embed(lastbit_targets target_sources_text
  shims/after_user.h shims/before_user.h shims/prelude.h shims/host_intrinsics.h shims/nvrtc_c.h shims/nvrtc_std.h)
