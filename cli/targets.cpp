#include <fmt/core.h>

#include "cli/session.h"
#include "listings/amdgpu/architecture.h"
#include "reports/text/results.h"

namespace lastbit::cli {
namespace {

// A target is usable if it compiles and runs a kernel that writes a word.
Result try_target(Target& target) {
  const std::string binary = target.compiler->compile(
      {.text = "struct Place { unsigned* word; };\nLASTBIT_KERNEL(ready, Place) { *p.word = 1; }\n"});
  const std::unique_ptr<Module> module = target.device->load(binary);
  const Buffer word = target.device->upload(std::vector<unsigned>{0});
  module->kernel("ready").launch({}, word.get());
  const bool ran = target.device->download<unsigned>(word.get(), 1).front() == 1;

  const DeviceInfo& device = target.device->info();
  const Features features = target.compiler->features({});
  return {.id = "target",
          .target = target.name,
          .evidence = target.evidence(),
          .verdict = ran ? Verdict::pass : Verdict::fail,
          .summary = fmt::format("{}, {}; {}. Features: {}.", device.name,
                                 plural(device.units, device.is_host ? "thread" : "multiprocessor"),
                                 target.compiler->name(), join({features.begin(), features.end()}, ", "))};
}

std::vector<TargetChoice> every_target(const TargetChoice& defaults) {
  Strings names{"cpu"};
  for (const char* kind : {"cuda", "hip"}) {
    const int gpus = gpu_count(parse_target(kind));
    names.emplace_back(kind);
    for (int index = 1; index < gpus; ++index) names.push_back(fmt::format("{}:{}", kind, index));
  }
  for (const std::string& architecture : amdgpu::modelled_architectures())
    names.push_back("amdgpu:" + architecture);
  std::vector<TargetChoice> choices;
  for (const std::string& name : names) {
    choices.push_back(parse_target(name));
    choices.back().threads = defaults.threads;
    if (choices.back().kind <= TargetKind::cuda || contains(defaults.compiler, "clang"))
      choices.back().compiler = defaults.compiler;
  }
  return choices;
}

}  // namespace

Command targets_command() {
  return {"targets",
          "What is usable here, and why the rest is not",
          {},
          [](Session& session) {
            const bool named = session.targets().front().kind != TargetKind::automatic;
            const JobPlan plan{[](Target& target, Heartbeat&) {
              return std::vector<Job>{{{.id = "target", .target = target.name},
                                       [&target] { return Report{.results = {try_target(target)}}; }}};
            }};
            for (const TargetChoice& target :
                 named ? session.targets() : every_target(session.targets().front())) {
              run_jobs(target, plan, session.sweep_options().supervision, {{.id = "target"}},
                       session.report());
            }
            session.finish(usability_text, [named](const Result&) { return named; });
          },
          {"--target", "--compiler", "--timeout"}};
}

}  // namespace lastbit::cli
