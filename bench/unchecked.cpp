#include "bench/unchecked.h"

#include <numeric>

#include "bench/timing.h"
#include "probes/catalogue/catalogue.h"
#include "sparse/running/routine.h"
#include "support/parallel.h"

namespace lastbit {
namespace {

constexpr std::uint32_t tile_length = 4096;
constexpr std::uint32_t tile_count = 1U << 20U;

void run_on_host(const Subject& subject, unsigned threads) {
  constexpr std::uint32_t tiles_a_task = 256;
  parallel_for(tile_count / tiles_a_task, threads, [&](std::uint64_t task, unsigned) {
    alignas(64) std::array<std::uint32_t, tile_length> inputs{};
    alignas(64) std::array<std::uint64_t, tile_length> results{};
    std::iota(inputs.begin(), inputs.end(), task * tiles_a_task * tile_length);
    for (std::uint32_t tile = 0; tile < tiles_a_task; ++tile) {
      subject.launch({1, 64}, {{inputs.data()}, results.data(), tile_length});
      for (std::uint32_t& input : inputs) input += tile_length;
    }
  });
}

}  // namespace

double unchecked_casts(const TargetChoice& choice, const Report& report) {
  std::vector<Probe> probes;
  Target target = open_target(choice);
  Device& device = *target.device;
  const Features features = target.compiler->features({});
  for (const Result& result : report.results) {
    if (!result.id.starts_with("cast.") || result.checked != std::uint64_t{1} << 32U) continue;
    const auto found = std::ranges::find_if(catalogue(), [&](const Probe& probe) {
      return probe.subject == result.subject && id_of(probe.specification) == result.id &&
             has_all(features, probe.needs);
    });
    if (found != catalogue().end()) probes.push_back(*found);
  }
  std::vector<std::uint32_t> starts(tile_count);
  for (std::uint32_t tile = 0; tile < tile_count; ++tile) starts[tile] = tile * tile_length;
  const Buffer inputs = device.upload(starts);
  const Buffer summaries = device.allocate(tile_count * sizeof(kernels::TileSummary));
  Heartbeat heartbeat;
  double seconds = 0;
  for (const CompiledSubject& compiled :
       compile_probes(*target.compiler, probes, {}, target.threads, heartbeat)) {
    const std::unique_ptr<Subject> subject = load_subject(device, compiled);
    const auto once = [&] {
      if (device.info().is_host) return run_on_host(*subject, target.threads);
      subject->summarise({tile_count / 256, 256}, {{inputs.get()}, summaries.get(), tile_count}, tile_length);
      device.wait();
    };
    // The host gives a vector register consecutive inputs, so its lanes need no runs of their own.
    seconds += device.info().is_host ? median_seconds(1, once)
                                     : median_seconds(3, once) * subject->signature().lanes;
  }
  return seconds;
}

double unchecked_routines(const TargetChoice& choice, const Report& report) {
  using namespace sparse;
  std::map<std::pair<std::string, std::string>, std::map<std::string, std::uint64_t>> runs;
  for (const Result& result : report.results) {
    if (result.runs) runs[{result.matrix, result.format}][result.id] += *result.runs;
  }
  Target target = open_target(choice);
  Heartbeat heartbeat;
  Launcher launcher(target, heartbeat);
  double seconds = 0;
  for (const auto& [key, routines] : runs) {
    launcher.type = *std::ranges::find(number_types, key.second, &NumberType::name);
    const auto a = rounded(std::make_shared<const Matrix>(load_matrix(key.first).matrix), launcher.type);
    for (const auto& [id, count] : routines) {
      const Routine& routine = routine_named(id);
      const Problem problem = pose(routine.task, a, launcher.type, 1);
      launcher.set({}, 1, true);
      Plan plan = routine.prepare(launcher, problem);
      if (plan.analyse) plan.analyse();
      const auto once = [&] {
        plan.run(plan);
        target.device->wait();
      };
      once();
      seconds += median_seconds(1, once) * static_cast<double>(count);
    }
  }
  return seconds;
}

}  // namespace lastbit
