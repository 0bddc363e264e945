#include "drift/programs/injector.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include "drift/programs/native_symbols.h"
#include "drift/recorder/settings.h"
#include "support/cache.h"
#include "support/interrupts.h"
#include "support/worker.h"
#include "targets/cuda/cuda.h"
#include "targets/cuda/toolkit.h"

namespace lastbit {

std::span<const EmbeddedFile> recorder_sources_text();

namespace drift {
namespace {

Path recorder_library() { return helper_path("lastbit-recorder.so"); }

void append_records(const Path& file, wire::Type type, const Strings& texts) {
  std::string record;
  for (const std::string& text : texts) wire::add_record(record, type, text);
  if (record.empty()) return;
  const Descriptor end(open(file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  flock(end.get(), LOCK_EX);
  if (!end.write_all(wire::chunk_of(0, record)))
    throw InputError("cannot write '{}': {}", file.string(), std::generic_category().message(errno));
}

void compile_hashers(const Path& folder, WorkerLink& /*link*/) {
  const lastbit::Source source{"#include <drift/recorder/aids.cu>\n", {}, {injected_sources()}};
  for (const std::string& architecture : cuda_architectures())
    write_file(folder / (architecture + ".cubin"), open_nvrtc("", architecture)->compile(source));
}

}  // namespace

Path injected_sources() { return unpack(recorder_sources_text()); }

RecordedRange recorded_range(const std::string& steps, const std::string& launches) {
  if (!steps.empty() && !launches.empty()) throw InputError("give --steps or --launches, not both");
  if (steps.empty() && launches.empty()) return {};
  RecordedRange range{steps.empty() ? "launches" : "steps"};
  const std::string option = "--" + range.unit;
  const Strings ends = split(steps + launches, ':');
  const WholeRange whole{option, 0, range.last};
  if (!ends.front().empty()) range.first = whole.parse(ends.front());
  if (!ends.back().empty()) range.last = whole.parse(ends.back());
  if (ends.size() > 2 || range.first > range.last)
    throw InputError("{} takes FIRST:LAST, such as 100:120, not '{}'", option, steps + launches);
  return range;
}

Injector::Injector() {
  try {
    const WorkerEnd end = run_in_worker({named<compile_hashers>, cubins_.path()}, {});
    if (end.kind != WorkerEnd::Kind::finished) problem_ = "the NVIDIA driver did not start: " + end.detail;
  } catch (const Unavailable& error) {
    problem_ = replaced(error.what(), "; install it, or use --target cpu", "");
  }
  if (problem_.empty() && !std::filesystem::exists(recorder_library()))
    problem_ =
        "this lastbit was built without its recorder; install the CUDA Toolkit with CUPTI, and build again";
}

bool Injector::follow_stored_pointers(const Recording& recording) {
  const std::size_t known = tables_.size();
  for (const Event& event : recording.events) {
    for (const Slot& slot : recording.slots_of(event)) {
      if (event.kernel != none && !event.is_in_graph && slot.holds_addresses())
        tables_.emplace(wire::checksum_of(recording.kernels[event.kernel].symbol), slot.key);
    }
  }
  return tables_.size() > known;
}

Strings Injector::environment(const Path& file, const RecorderOptions& options) const {
  if (!problem_.empty()) return {};
  std::string snapshots;
  std::string tables;
  for (const auto& [launch, round] : options.snapshots)
    snapshots += fmt::format("{} {} {} ", launch.first, launch.second, round);
  for (const auto& [symbol, key] : tables_) tables += fmt::format("{} {} ", symbol, key);
  const std::string nvtx = environment_variable("NVTX_INJECTION64_PATH");
  return {
      "NVTX_INJECTION64_PATH=" + (nvtx.empty() ? recorder_library().string() : nvtx),
      fmt::format("{}={}", settings::is_light, options.is_light ? "1" : ""),
      fmt::format("{}={}", settings::range,
                  options.range.unit.empty()
                      ? ""
                      : fmt::format("{} {} {}", options.range.unit, options.range.first, options.range.last)),
      "CUDA_INJECTION64_PATH=" + recorder_library().string(),
      fmt::format("{}={}", settings::file, std::filesystem::absolute(file).string()),
      fmt::format("{}={}", settings::cubins, cubins_.path().string()),
      fmt::format("{}={}", settings::cupti, join(toolkit_library_names("libcupti"), ":")),
      fmt::format("{}={} {} {}", settings::fill, options.fill.byte, options.fill.first, options.fill.last),
      fmt::format("{}={}", settings::snapshots, snapshots),
      fmt::format("{}={}", settings::snapshot_folder, options.snapshot_folder.string()),
      fmt::format("{}={:.100000}", settings::tables, tables)};
}

void Injector::record(const Path& file, const Strings& words, const RecorderOptions& options,
                      const std::function<std::string(const Strings&)>& run) const {
  write_file(file, wire::file_header());
  append_records(file, wire::Type::command, {join_words(words)});
  if (const RecordedRange& range = options.range; !range.unit.empty()) {
    append_records(
        file, wire::Type::range,
        {range.last == UINT32_MAX ? fmt::format("{} from {} on", range.unit, range.first)
                                  : fmt::format("{} {} to {}", range.unit, range.first, range.last)});
  }
  try {
    const std::string trouble = run(environment(file, options));
    append_records(file, wire::Type::symbol, symbols_of(native_frames_in(file)));
    append_records(file, wire::Type::ending, {trouble.empty() ? "" : "the program " + trouble});
  } catch (const Interrupted&) {
    append_records(file, wire::Type::ending, {"the program was interrupted"});
    throw;
  }
}

void Injector::record(const Path& file, const Command& command, const RecordedRange& range) const {
  record(file, command.words, {.is_light = true, .range = range}, [&](const Strings& environment) {
    Command own = command;
    append(own.environment, environment);
    return trouble_of(run(own), own);
  });
}

Recorded Injector::record(const Program& program, const RecorderOptions& options) const {
  const ScratchFolder scratch;  // The recording is mapped, and so outlasts its file.
  RunOutcome outcome;
  record(scratch.path() / "recording", program.command.words, options,
         [&](const Strings& environment) { return (outcome = run_program(program, environment)).trouble; });
  return {outcome, read_recording(scratch.path() / "recording", "a recorded run")};
}

std::string why_empty(const Recording& recording, const Injector& injector) {
  if (!injector.problem().empty())
    return fmt::format("could not be watched on a GPU: {}", injector.problem());
  if (!recording.blind_spots.empty())
    return "could not be watched on the GPU; the recorder missed " + join(recording.blind_spots, "; ");
  if (!recording.range.empty())
    return fmt::format(
        "did no work on the GPU in {}{}", recording.range,
        recording.range.starts_with("steps") ? "; steps are those of a PyTorch optimizer" : "");
  return "never touched the GPU: it launched no kernel and made no copy";
}

}  // namespace drift
}  // namespace lastbit
