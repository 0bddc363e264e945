// The tests' program is its own worker, as lastbit is.
#include <gmock/gmock.h>

#include "listings/amdgpu/architecture.h"
#include "support/shared_library.h"
#include "support/worker.h"
#include "targets/amdgpu/evaluator.h"
#include "tests/harness.h"

void lastbit::test::connect_mock_hip() {
  static std::unique_ptr<Device> device;
  const std::string architecture = environment_variable("LASTBIT_MOCK_HIP");
  if (architecture.empty()) return;
  device = amdgpu::open_evaluator(*amdgpu::find_architecture(architecture), 1);
  void (*use)(Device*) = SharedLibrary(environment_variable("LASTBIT_LIBHIP"))["lastbit_mock_hip_use"];
  use(device.get());
}

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  lastbit::test::connect_mock_hip();
  lastbit::serve_if_worker(argc, argv);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
