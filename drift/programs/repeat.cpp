#include "drift/programs/commands.h"

#include <fmt/core.h>

#include <algorithm>

#include "drift/data/digest.h"
#include "drift/programs/fresh_memory.h"
#include "drift/programs/output_variation.h"
#include "drift/programs/remedies_tried.h"
#include "drift/programs/repetition.h"
#include "drift/recording/diagnosis.h"
#include "support/errors.h"
#include "support/interrupts.h"

namespace lastbit::drift {
namespace {

constexpr unsigned usual_runs = 5;
// Without --runs, no more plain runs are made once they have differed and taken this long.
constexpr Seconds enough_plain_time{5};
constexpr unsigned deepest_tables = 3;  // Of pointers to pointers.
// Variation that the plain runs showed gets at least this many chances to show under the recorder.
constexpr unsigned least_attempts = 8;
// Variation that the output hides gets this many.
constexpr unsigned attempts_when_steady = 2;

class Repeater {
 public:
  Repeater(Program& program, Repetition plain, const OnProgress& progress, Report& report)
      : program_(program), plain_(std::move(plain)), progress_(progress), report_(report) {}

  std::vector<Result> results() {
    std::vector<Result> found = examined();
    // Filled memory and changed settings may have left other results in the user's files.
    if (has_experimented_ && writes_files()) run_program(program_);
    return found;
  }

 private:
  std::vector<Result> examined() {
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
    has_experimented_ = true;
    warn_of_nans(recording, report_.warnings);
    LaunchTrials launches(program_, injector_, zeroed_);
    record_until_it_varies(plain_.change ? launches.saving_first_launches()
                                         : launches.saving_atomic_launches());
    return watched_results(launches);
  }

  void record_first() {
    zeroed_ = injector_.record(program_);
    for (unsigned depth = 0; depth < deepest_tables && injector_.follow_stored_pointers(zeroed_.recording);
         ++depth) {
      Recorded deeper = injector_.record(program_);
      if (!deeper.outcome.trouble.empty()) return injector_.forget_stored_pointers();
      zeroed_ = std::move(deeper);
    }
  }

  [[nodiscard]] bool is_changed_by_watching() const {
    return !plain_.change && !zeroed_.recording.events.empty() &&
           change_between(plain_.first, zeroed_.outcome, program_);
  }

  void record_until_it_varies(RecorderOptions first_options) {
    const unsigned attempts = plain_.change ? std::max(plain_.runs, least_attempts) : attempts_when_steady;
    for (unsigned attempt = 0; attempt < attempts && !noise_; ++attempt) {
      progress_("recording", 0.25);
      Recorded next = injector_.record(program_, std::exchange(first_options, {}));
      if (!next.outcome.trouble.empty()) {
        recorded_trouble_ = next.outcome.trouble;
        continue;
      }
      ++recorded_runs_;
      noise_ = change_between(zeroed_.outcome, next.outcome, program_);
      if (divergence_.differing_results > 0 && !noise_) continue;
      other_ = std::move(next);
      divergence_ = find_divergence(zeroed_.recording, other_.recording);
      if (divergence_.differing_results > 0 && !plain_.change) break;
    }
  }

  std::vector<Result> watched_results(LaunchTrials& launches) {
    std::vector<Result> found;
    if (noise_ || divergence_.differing_results + divergence_.doubtful_results > 0)
      found = kernel_results(launches);
    std::vector<Result> failures = found;
    std::erase_if(failures, std::not_fn(is_failure));
    if (!failures.empty()) {
      progress_("trying remedies", 0.6);
      try_remedies(settings_trial(true), zeroed_.recording, failures);
      for (Result& result : failures) add_variation(result);
    }
    progress_("filling new memory", 0.8);
    if (plain_.change.has_numbers()) {
      const std::vector<Result> reads = trace_fresh_memory(
          {program_, injector_, zeroed_, noise_, launches, std::ranges::none_of(failures, blames_memory)});
      std::erase_if(failures, [&](const Result& own) {
        return !own.kernel.empty() && !has_confirmed_cause(own) &&
               std::ranges::count(reads, own.kernel, &Result::kernel) != 0;
      });
      failures.insert(failures.begin(), reads.begin(), reads.end());
    }
    if (!failures.empty()) return failures;
    std::vector<Result> results = noise_ || plain_.change ? unexplained() : std::vector{agreement()};
    if (results.front().verdict == Verdict::pass) return with_risks(results.front(), launches.at_risk());
    append(results, std::move(found));
    return results;
  }

  static std::vector<Result> with_risks(const Result& agreement, std::vector<Result> risks) {
    if (risks.empty()) return {agreement};
    Result& first = risks.front();
    first.summary = agreement.summary + " " + first.summary;
    first.checked = agreement.checked;
    first.mismatches = 0;
    first.digest = agreement.digest;
    first.warnings = agreement.warnings;
    first.edit<DriftDetails>().compared = agreement.as<DriftDetails>().compared;
    first.edit<DriftDetails>().numbers = agreement.as<DriftDetails>().numbers;
    return risks;
  }

  // Agreement means more the more surely the program varied.
  [[nodiscard]] SettingsTrial settings_trial(bool is_recorded) const {
    const bool always_differs =
        (is_recorded && !plain_.change)
            ? recorded_runs_ == 2
            : plain_.distinct == plain_.runs && plain_.differing_in_results + 1 == plain_.runs;
    const unsigned runs = plain_.first.duration > Seconds(2) ? 2 : 4;
    return {program_, is_recorded ? &injector_ : nullptr, always_differs ? runs : least_attempts,
            plain_.first.duration};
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

  std::vector<Result> output_results(const OutputChange& change, const std::string& remark) {
    const bool is_incidental = varies_incidentally(plain_);
    const bool has_timings = plain_.in_results && change.content.incidental > 0;
    if (has_timings)
      report_.warnings.emplace_back(
          "The output also holds a timing, a date or a process id. If that varies, hide it with --ignore or "
          "--mask, or the runs will still differ after the fix.");
    std::vector<Result> found =
        variation_results(has_timings ? plain_.in_results : change, is_incidental, remark);
    if (plain_.change && !is_incidental && std::ranges::none_of(found, has_confirmed_cause)) {
      has_experimented_ = has_experimented_ || !host_settings_for(program_.command).empty();
      SettingsTrial trial = settings_trial(false);
      if (has_timings) trial.program = without_incidentals(program_);
      try_remedies(trial, zeroed_.recording, found);
    }
    for (Result& result : found) result.summary = variation_text() + " " + result.summary;
    return found;
  }

  [[nodiscard]] std::string variation_text() const {
    if (plain_.change) return fmt::format("{} runs gave {} different outputs.", plain_.runs, plain_.distinct);
    return noise_ ? "The output varies, though only the recorded runs showed it."
                  : "The GPU returns different bits from run to run, though the printed output does not show "
                    "it.";
  }

  std::optional<proof::Intervention> run_in_turn() {
    constexpr ProgramSetting setting = ProgramSetting::streams_in_turn;
    if (!in_turn_) in_turn_ = try_settings(settings_trial(true), {setting});
    if (in_turn_->needed.empty() && !in_turn_->still_varies) return std::nullopt;
    return proof::Intervention{setting_of(setting).name, 1, in_turn_->still_varies ? 1U : 0U};
  }

  std::vector<Result> kernel_results(LaunchTrials& launches) {
    progress_("replaying", 0.5);
    const RepeatEvidence trials{true, launches.replay(divergence_), [this] { return run_in_turn(); }};
    std::vector<Result> found = diagnose(zeroed_.recording, other_.recording, divergence_, trials);
    std::erase_if(found, [](const Result& result) { return result.verdict == Verdict::allowed; });
    return found;
  }

  void add_variation(Result& result) const {
    result.summary = variation_text() + " " + result.summary;
    result.distinct = std::max(plain_.distinct, 2U);
    result.edit<DriftDetails>().compared = joined(plain_.change.compared, {std::string(host_results_name)});
    if (!noise_) return;
    result.witnesses.insert(result.witnesses.begin(), noise_.witness());
    for (Cause& cause : result.causes) {
      if (cause.kind != CauseKind::changed_input || is_confirmed(cause)) cause.witness = noise_.witness();
    }
  }

  std::vector<Result> unexplained() {
    const Doubts doubts = doubts_about(zeroed_.recording, other_.recording, divergence_);
    std::string remark = " The host receives the same bits from the GPU, so look at the host's own code.";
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
    if (!recorded_trouble_.empty())
      return {"in one run under the recorder, the program " + recorded_trouble_};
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
  std::string recorded_trouble_;  // Of a later run under the recorder.
  std::optional<SettingsOutcome> in_turn_;
  bool has_experimented_ = false;
};

}  // namespace

void repeat(RepeatRequest request, Report& report) {
  Program& program = request.program;
  require_runnable(program.command);
  const InterruptScope interrupts;
  const Repetition plain = repeat_plainly(program, request.runs.value_or(usual_runs), request.progress,
                                          {request.runs ? Seconds::max() : enough_plain_time, true});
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
