#include "drift/programs/commands.h"

#include <fmt/core.h>

#include <algorithm>

#include "causes/search.h"
#include "drift/data/digest.h"
#include "drift/programs/injector.h"
#include "drift/programs/repetition.h"
#include "drift/recording/diagnosis.h"
#include "support/errors.h"
#include "support/interrupts.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_replays = 256;
// Variation that the plain runs showed gets at least this many chances to show under the recorder.
constexpr unsigned least_attempts = 8;
// Variation that the output hides gets this many.
constexpr unsigned attempts_when_steady = 2;

class Repeater {
 public:
  Repeater(Program& program, Repetition plain, const OnProgress& progress, Report& report)
      : program_(program), plain_(std::move(plain)), progress_(progress), report_(report) {}

  std::vector<Result> results() {
    progress_("recording", 0);
    if (injector_.problem().empty()) record_first();
    const Recording& recording = zeroed_.recording;
    for (const std::string& device : recording.devices)
      report_.environment.targets.push_back({.name = "cuda", .device = device});
    if (!zeroed_.outcome.trouble.empty())
      return unwatched("Under the recorder, the program " + zeroed_.outcome.trouble);
    if (recording.events.empty() && !recording.blind_spots.empty())
      return unwatched("The program " + why_empty(recording, injector_));
    if (recording.events.empty()) {
      report_.warnings.push_back(
          fmt::format("The program {}. Only its outputs were compared.", why_empty(recording, injector_)));
      return plain_.change ? output_results(plain_.change, "") : std::vector{output_agreement()};
    }
    record_until_it_varies();
    std::vector<Result> found = watched_results();
    // Replays and filled memory may have left wrong results in the user's files.
    if (writes_files()) run_program(program_);
    return found;
  }

 private:
  // The allocator that tells tensors apart may break the program, or change its results.
  void record_first() {
    zeroed_ = injector_.record(program_);
    if (!injector_.changes_allocators() || (zeroed_.outcome.trouble.empty() && !is_changed_by_watching()))
      return;
    injector_.keep_allocators();
    zeroed_ = injector_.record(program_);
  }

  [[nodiscard]] bool is_changed_by_watching() const {
    return !plain_.change && !zeroed_.recording.events.empty() &&
           change_between(plain_.first, zeroed_.outcome, program_);
  }

  void record_until_it_varies() {
    const unsigned attempts = plain_.change ? std::max(plain_.runs, least_attempts) : attempts_when_steady;
    for (unsigned attempt = 0; attempt < attempts && !noise_; ++attempt) {
      progress_("recording", 0.25);
      Recorded next = injector_.record(program_);
      if (!next.outcome.trouble.empty()) continue;
      ++recorded_runs_;
      noise_ = change_between(zeroed_.outcome, next.outcome, program_);
      if (divergence_.differing_results > 0 && !noise_) continue;
      other_ = std::move(next);
      divergence_ = find_divergence(zeroed_.recording, other_.recording);
      if (divergence_.differing_results > 0 && !plain_.change) break;
    }
  }

  std::vector<Result> watched_results() {
    std::vector<Result> found;
    if (noise_ || divergence_.differing_results + divergence_.doubtful_results > 0) found = kernel_results();
    progress_("filling fresh memory", 0.75);
    if (plain_.change.has_numbers()) {
      if (const std::optional<Result> result = trace_fresh_memory(program_, injector_, zeroed_, noise_))
        found.insert(found.begin(), *result);
    }
    if (std::ranges::any_of(found, is_failure)) {
      std::erase_if(found, std::not_fn(is_failure));
      return found;
    }
    std::vector<Result> results = noise_ || plain_.change ? unexplained() : std::vector{agreement()};
    if (results.front().verdict != Verdict::pass) append(results, std::move(found));
    return results;
  }

  [[nodiscard]] bool writes_files() const {
    return std::ranges::any_of(plain_.first.outputs,
                               [](const auto& entry) { return !entry.first.file.empty(); });
  }

  // The program uses a GPU, and what the host receives from it is not known.
  std::vector<Result> unwatched(const std::string& why) {
    if (plain_.change) {
      report_.warnings.push_back(why + ". Only its outputs were compared.");
      return output_results(plain_.change, "");
    }
    const Result outputs = output_agreement();
    return {{.summary = fmt::format("{} But the output may hide differences that the host receives. {}.",
                                    outputs.summary, why),
             .details = DriftDetails{.compared = plain_.change.compared,
                                     .blind_spots = zeroed_.recording.blind_spots}}};
  }

  [[nodiscard]] Result output_agreement() const {
    return agreement_of(plain_.change, fmt::format("All {} runs", plain_.runs));
  }

  [[nodiscard]] std::vector<Result> output_results(const OutputChange& change,
                                                   const std::string& remark) const {
    std::vector<Result> found;
    for (const Comparison& part : change.parts) {
      Result& result = found.emplace_back(part.result);
      result.verdict = Verdict::fail;
      result.summary = fmt::format("{} Between two of them: {}{}", variation_text(), result.summary, remark);
      result.edit<DriftDetails>().compared = change.compared;
    }
    return found;
  }

  [[nodiscard]] std::string variation_text() const {
    if (plain_.change) return fmt::format("{} runs gave {} different outputs.", plain_.runs, plain_.distinct);
    return noise_ ? "The output varies, though only the recorded runs showed it."
                  : "The GPU returns different bits from run to run, though the printed output does not show "
                    "it.";
  }

  ReplaysByLaunch replay_sources() {
    RecorderOptions options;
    for (const DifferenceSource& source : divergence_.sources) {
      const Event& event = zeroed_.recording.events[source.event.a];
      if (event.kernel != none && options.replays.size() < most_replays && source.reaches_host)
        options.replays.emplace_back(zeroed_.recording.kernels[event.kernel].symbol, event.call);
    }
    if (options.replays.empty()) return {};
    progress_("replaying", 0.5);
    return replays_in(injector_.record(program_, options).recording);
  }

  std::optional<proof::Intervention> run_in_turn() {
    PlainRuns runs(program_, least_attempts);
    if (!in_turn_) in_turn_ = find_causes(runs, PlainRuns::observation_of(plain_));
    if (in_turn_->steady && plain_.change)
      return std::get<proof::Intervention>(in_turn_->findings.front().cause.proof);
    return in_turn_->ruled_out.empty() ? std::nullopt : std::optional(in_turn_->ruled_out.front());
  }

  std::vector<Result> kernel_results() {
    const RepeatEvidence trials{true, replay_sources(), [this] { return run_in_turn(); }};
    std::vector<Result> found = diagnose(zeroed_.recording, other_.recording, divergence_, trials);
    std::erase_if(found, [](const Result& result) { return result.verdict == Verdict::allowed; });
    for (Result& result : found) {
      if (!is_failure(result)) continue;
      result.summary = variation_text() + " " + result.summary;
      result.distinct = std::max(plain_.distinct, 2U);
      result.edit<DriftDetails>().compared = joined(plain_.change.compared, {std::string(host_results_name)});
      if (!noise_) continue;
      result.witnesses.insert(result.witnesses.begin(), noise_.witness());
      for (Cause& cause : result.causes) {
        if (cause.kind != CauseKind::changed_input) cause.witness = noise_.witness();
      }
    }
    return found;
  }

  [[nodiscard]] std::vector<Result> unexplained() const {
    const Doubts doubts = doubts_about(zeroed_.recording, other_.recording, divergence_);
    std::string remark =
        " The host receives the same bits from the GPU, so look at the host's own code; --ignore and --mask "
        "hide "
        "timings.";
    if (!doubts.text.empty())
      remark = fmt::format(" Whether that comes from the GPU is not known: {}.", doubts.text);
    if (!noise_)
      remark = " It does not vary under the recorder, which changes timing and zeroes new allocations.";
    std::vector<Result> results = output_results(noise_ ? noise_ : plain_.change, remark);
    for (Result& result : results) {
      result.distinct = std::max(plain_.distinct, 2U);
      result.edit<DriftDetails>().blind_spots = doubts.blind_spots;
    }
    return results;
  }

  // A program with no numbers in its output is judged by what the host receives.
  [[nodiscard]] Doubts doubts_about_agreement() const {
    const Recording& recording = zeroed_.recording;
    Doubts doubts = doubts_about(recording, other_.recording, divergence_);
    // A kernel can print its results, and then nothing on the device may vary.
    if (doubts.is_only_lack_of_results && plain_.change.has_numbers() && divergence_.sources.empty() &&
        doubts.blind_spots.empty())
      doubts = {};
    if (!doubts.text.empty()) return doubts;
    if (contains(recording.blind_spots, blind::mapped_memory.text)) {
      return {fmt::format(
                  "a read of uninitialised memory cannot be ruled out, as the recorder does not control {}",
                  blind::mapped_memory.text),
              {std::string(blind::mapped_memory.text)}};
    }
    if (is_changed_by_watching()) {
      return {"the program gives another output under the recorder, which zeroes new allocations: " +
              change_between(plain_.first, zeroed_.outcome, program_).witness().text};
    }
    if (!plain_.change.has_numbers() && host_receives_fresh_memory(program_, injector_, zeroed_))
      return {
          "it also receives memory that nothing wrote, and the output does not show whether that is used"};
    return {};
  }

  [[nodiscard]] Result agreement() const {
    Result result = output_agreement();
    const bool has_numbers = plain_.change.has_numbers();
    if (result.verdict != Verdict::pass && (has_numbers || !plain_.change.doubts.empty())) return result;
    const Doubts doubts = doubts_about_agreement();
    DriftDetails details = result.as<DriftDetails>();
    details.blind_spots = doubts.blind_spots;
    if (!doubts.text.empty()) {
      return {.summary = fmt::format("{} No difference is seen to reach the host, but {}.", result.summary,
                                     doubts.text),
              .details = details};
    }
    if (!has_numbers)
      result = {.verdict = Verdict::pass, .summary = "The program prints no numbers.", .mismatches = 0};
    if (divergence_.paired_results > 0) {
      result.summary +=
          fmt::format(" The host receives {} from the GPU, with the same bits in {} recorded runs.",
                      plural(divergence_.paired_results, "result"), recorded_runs_);
      details.compared.emplace_back(host_results_name);
    }
    result.summary += " Filling new allocations with other bytes changes nothing.";
    result.checked = zeroed_.recording.launches;
    result.digest = digest_of({result.digest, digest_of_results(zeroed_.recording)});
    result.details = details;
    return result;
  }

  static constexpr std::string_view host_results_name = "what the host receives from the GPU";

  Program& program_;
  Repetition plain_;
  const OnProgress& progress_;
  Report& report_;
  Injector injector_;
  Recorded zeroed_;
  Recorded other_;
  OutputChange noise_;  // Between those two.
  Divergence divergence_;
  unsigned recorded_runs_ = 1;
  std::optional<Trace> in_turn_;
};

}  // namespace

void repeat(RepeatRequest request, Report& report) {
  Program& program = request.program;
  require_runnable(program.command);
  const InterruptScope interrupts;
  const Repetition plain = repeat_plainly(program, request.runs, request.progress);
  if (request.is_input_partial && plain.first.has_read_input) {
    throw InputError(
        "the program reads its input, and a pipe cannot give all of it to every run; save it to a file, and "
        "redirect that with <");
  }
  if (plain.trouble.empty()) {
    report.results = Repeater(program, plain, request.progress, report).results();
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
    if (plain.trouble.empty() && !result.distinct) result.distinct = plain.distinct;
  }
}

}  // namespace lastbit::drift
