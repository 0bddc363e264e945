#include "drift/programs/repeat.h"

#include <fmt/core.h>

#include <algorithm>

#include "drift/programs/fresh_memory.h"
#include "drift/recording/diagnosis.h"
#include "support/interrupts.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_replays = 256;
// Variation that the plain runs showed gets at least this many chances to show under the recorder.
constexpr unsigned least_attempts = 8;

class Repeater {
 public:
  Repeater(const Program& program, Repetition plain, const Progress& progress, Report& report)
      : program_(program), plain_(std::move(plain)), progress_(progress), report_(report) {}

  std::vector<Result> results() {
    progress_("recording", 0);
    if (injector_.problem().empty()) zeroed_ = injector_.record(program_);
    for (const std::string& device : zeroed_.recording.devices)
      report_.environment.targets.push_back({.name = "cuda", .device = device});
    if (!zeroed_.outcome.trouble.empty())
      return outputs_alone("Under the recorder, the program " + zeroed_.outcome.trouble);
    if (zeroed_.recording.events.empty())
      return outputs_alone("The program " + why_empty(zeroed_.recording, injector_));
    record_until_it_varies();
    std::vector<Result> found;
    if (noise_ || (!plain_.change.has_content && divergence_.differing_results > 0)) found = kernel_results();
    progress_("filling fresh memory", 0.75);
    if (plain_.change.has_content) {
      if (const std::optional<Result> result = trace_fresh_memory(program_, injector_, zeroed_, noise_))
        found.insert(found.begin(), *result);
    }
    // Those runs may have left the user's files wrong.
    if (!found.empty() && !program_.outputs.empty()) run_program(program_);
    if (!found.empty()) return found;
    if (noise_ || plain_.change) return unexplained();
    return {agreement()};
  }

 private:
  // Only standard output and the named files can be judged.
  std::vector<Result> outputs_alone(const std::string& why) {
    report_.warnings.push_back(why + ". Only its outputs were compared.");
    if (plain_.change) return output_results(plain_.change, "");
    if (plain_.change.has_content)
      return {{.verdict = Verdict::pass,
               .summary = fmt::format("All {} runs give the same output.", plain_.runs)}};
    return {{.summary = "The program prints nothing, so there is nothing to compare; print its results, or "
                        "name a file with --output. Its input is empty, unless redirected from a file."}};
  }

  [[nodiscard]] std::vector<Result> output_results(const Change& change, const std::string& remark) const {
    std::vector<Result> found;
    for (const Comparison& part : change.parts) {
      Result& result = found.emplace_back(part.result);
      result.summary = fmt::format("{} Between two runs, in {}: {}{}", variation_text(), result.subject,
                                   result.summary, remark);
    }
    return found;
  }

  [[nodiscard]] std::string variation_text() const {
    if (plain_.change) return fmt::format("{} runs give {} outputs.", plain_.runs, plain_.distinct);
    return noise_ ? "The output varies, though only the recorded runs showed it."
                  : "What the host receives varies.";
  }

  void record_until_it_varies() {
    const unsigned attempts = plain_.change ? std::max(plain_.runs, least_attempts) : 1;
    for (unsigned attempt = 0; attempt < attempts && !noise_; ++attempt) {
      progress_("recording", 0.25);
      Recorded next = injector_.record(program_);
      if (!next.outcome.trouble.empty()) continue;
      other_ = std::move(next);
      noise_ = change_between(zeroed_.outcome, other_.outcome, program_);
    }
    divergence_ = find_divergence(zeroed_.recording, other_.recording);
  }

  std::vector<Result> kernel_results() {
    RecorderOptions options;
    for (const Source& source : divergence_.sources) {
      const Event& event = zeroed_.recording.events[source.event.a];
      if (event.kernel != none && options.replays.size() < most_replays &&
          (source.reaches_host || divergence_.paired_results == 0))
        options.replays.emplace_back(zeroed_.recording.kernels[event.kernel].symbol, event.call);
    }
    progress_("replaying", 0.5);

    const Replays replays =
        options.replays.empty() ? Replays{} : replays_in(injector_.record(program_, options).recording);

    std::vector<Result> found = diagnose(zeroed_.recording, other_.recording, divergence_, replays);
    std::erase_if(found, [](const Result& result) { return result.verdict != Verdict::fail; });
    for (Result& result : found) {
      result.summary = variation_text() + " " + result.summary;
      if (noise_) result.witnesses.insert(result.witnesses.begin(), noise_.witness());
      for (Cause& cause : result.causes) {
        if (noise_ && cause.kind != CauseKind::changed_input) cause.witness = noise_.witness();
        if (cause.kind == CauseKind::data_race && cause.basis() == Basis::matched)
          confirm_race_of_streams(cause);
      }
      if (result.causes.front().kind == CauseKind::unknown)
        append_once(report_.warnings, blind_spots_text(zeroed_.recording.blind_spots));
    }
    return found;
  }

  void confirm_race_of_streams(Cause& cause) {
    if (!plain_.change) return;
    if (!in_turn_) in_turn_ = repeat_plainly(program_, plain_.runs, {}, {"CUDA_LAUNCH_BLOCKING=1"});
    if (in_turn_->change || !in_turn_->trouble.empty()) return;
    cause.proof = proof::unaudited(Basis::removed);
    cause.detail += fmt::format("; with CUDA_LAUNCH_BLOCKING=1, {} runs agree", in_turn_->runs);
  }

  std::vector<Result> unexplained() {
    report_.warnings.push_back(blind_spots_text(zeroed_.recording.blind_spots));
    if (!noise_) {
      return output_results(plain_.change,
                            " It does not vary under the recorder, which changes timing, fills fresh memory "
                            "and turns off pools.");
    }
    for (const Result& result : diagnose(zeroed_.recording, other_.recording, divergence_))
      report_.warnings.push_back(result.summary);
    return output_results(
        noise_,
        " No difference on the GPU is seen to reach the host, so look at the host's own code; --ignore drops "
        "lines such as timings.");
  }

  Result agreement() {
    const auto varying = std::ranges::find_if(divergence_.sources, [&](const Source& source) {
      return source.reaches_host && source.start == Start::equal_inputs &&
             zeroed_.recording.events[source.event.a].kernel != none;
    });
    if (varying != divergence_.sources.end()) {
      const Event& event = zeroed_.recording.events[varying->event.a];
      report_.warnings.push_back(fmt::format(
          "The host receives bytes that vary, from launch {} ({}), though the output does not show them. "
          "If they are results, print more digits.",
          event.launch, bare_name(zeroed_.recording.kernels[event.kernel].symbol)));
    }
    Result result{.verdict = Verdict::pass, .checked = zeroed_.recording.launches, .mismatches = 0};
    if (plain_.change.has_content) {
      result.summary = fmt::format(
          "All {} runs give the same output, and what fresh memory holds does not change it.", plain_.runs);
    } else if (divergence_.paired_results > 0) {
      result.summary = "The program prints nothing, but the host receives the same bits in 2 recorded runs.";
      report_.warnings.emplace_back(
          "Fresh memory was not varied; print the results, or name a file with --output.");
    } else {
      result = {.summary =
                    "The program prints nothing, and copies nothing to the host; name a file with --output."};
    }
    return result;
  }

  const Program& program_;
  Repetition plain_;
  const Progress& progress_;
  Report& report_;
  Injector injector_;
  Recorded zeroed_;
  Recorded other_;
  Change noise_;  // Between those two.
  Divergence divergence_;
  std::optional<Repetition> in_turn_;
};

}  // namespace

Repetition repeat_plainly(const Program& program, unsigned runs, const Progress& progress,
                          const Strings& environment) {
  Repetition seen;
  std::vector<Outcome> kinds;
  while (seen.runs < runs && seen.trouble.empty()) {
    if (progress) progress(fmt::format("run {}", seen.runs + 1), static_cast<double>(seen.runs) / runs);
    const Outcome outcome = run_program(program, environment);
    ++seen.runs;
    seen.trouble = outcome.trouble;
    if (!seen.trouble.empty()) break;
    const auto is_like = [&](const Outcome& kind) {
      const Change change = change_between(kind, outcome, program);
      if (&kind == kinds.data()) seen.max_steps = std::max(seen.max_steps, change.max_steps());
      if (!seen.change) seen.change = change;
      return !change;
    };
    seen.errors_vary =
        seen.errors_vary || (!kinds.empty() && kinds.front().errors_digest != outcome.errors_digest);
    if (std::ranges::none_of(kinds, is_like)) kinds.push_back(outcome);
  }
  if (!kinds.empty()) seen.first = kinds.front();
  seen.distinct = kinds.size();
  return seen;
}

void repeat(const Program& program, unsigned runs, const Progress& progress, Report& report) {
  require_runnable(program.command);
  const InterruptScope interrupts;
  const Repetition plain = repeat_plainly(program, runs, progress);
  if (plain.errors_vary && !plain.change)
    report.warnings.emplace_back(
        "Standard error varies, and is not compared; if results go there, run sh -c 'PROGRAM 2>&1'.");
  if (plain.trouble.empty()) {
    report.results = Repeater(program, plain, progress, report).results();
  } else if (plain.runs == 1) {
    report.results = {{.summary = fmt::format("The program {}", plain.trouble)}};
  } else {
    report.results = {{.verdict = Verdict::fail,
                       .summary = fmt::format("After {} that succeeded, the program {}",
                                              plural(plain.runs - 1, "run"), plain.trouble)}};
  }
  for (Result& result : report.results) {
    result.id = "repeat";
    if (result.subject.empty()) result.subject = join_words(program.command.words);
    result.target = report.environment.targets.empty() ? "" : "cuda";
    result.evidence = Evidence::measured;
    result.runs = plain.runs;
    if (plain.trouble.empty()) result.distinct = plain.distinct;
  }
}

}  // namespace lastbit::drift
