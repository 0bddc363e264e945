// libFuzzer's entry point. $LASTBIT_FUZZ names the target.
#include <algorithm>
#include <cstdint>

#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lastbit::fuzz;
  static const auto* const target =
      std::ranges::find(targets, lastbit::environment_variable("LASTBIT_FUZZ"), &Target::name);
  require(target != targets.end(), "LASTBIT_FUZZ names a target");
  accepts(target->run, {reinterpret_cast<const char*>(data), size});
  return 0;
}
