#include "cli/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <ctime>

#include "cli/output_files.h"
#include "reports/compare/comparison.h"
#include "reports/json/json.h"
#include "reports/text/changes.h"
#include "reports/text/results.h"
#include "support/parallel.h"

namespace lastbit::cli {
namespace {

Seconds parse_timeout(const std::string& text) {
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (error != std::errc() || end != text.data() + text.size() || std::isnan(seconds) || seconds <= 0 ||
      seconds > 1e6) {
    throw InputError(
        fmt::format("--timeout takes a number of seconds above 0 and up to 1000000, not '{}'", text));
  }
  return Seconds(seconds);
}

std::vector<TargetChoice> parse_targets(const SharedOptions& options) {
  const auto threads = options.jobs.empty()
                           ? std::min(available_cores(), 256U)
                           : static_cast<unsigned>(whole_number("--jobs", options.jobs, 1, 256));
  Strings names;
  for (const std::string& name : options.targets) append_once(names, name);
  std::vector<TargetChoice> named;
  for (const std::string& name : names) named.push_back(parse_target(name));
  if (named.empty()) named.emplace_back();
  std::vector<TargetChoice> choices;
  for (TargetChoice& choice : named) {
    choice.threads = threads;
    for (const std::string& compiler : options.compilers.empty() ? Strings{""} : options.compilers) {
      choice.compiler = compiler;
      choices.push_back(choice);
    }
  }
  return choices;
}

std::string now_in_utc() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

TextStyle style_for_output() {
  const std::size_t width = terminal_width(STDOUT_FILENO);
  if (width == 0) return {};
  return {environment_variable("NO_COLOR").empty() && environment_variable("TERM") != "dumb",
          std::min<std::size_t>(width, 130)};
}

std::string not_run_text(const Report& report, const TextStyle& style) {
  std::string text;
  for (const Result& result : report.results) text += could_not_run(result) ? result_text(result, style) : "";
  return text;
}

void print(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError("cannot write to standard output");
  }
}

}  // namespace

Session::Session(const Command& command, const SharedOptions& options, const Strings& words)
    : options_(options), targets_(parse_targets(options)) {
  if (!command.shares_gpus &&
      std::ranges::any_of(targets_, [](const TargetChoice& own) { return own.pool.has_value(); }))
    throw InputError(fmt::format(
        "only sweep and check share their work among GPUs; give {} one --target for each", command.name));

  sweep_options_.inputs = options.inputs;
  for (const std::string& flags : options.flags) append(sweep_options_.flags, split_words(flags));
  for (const std::string& file : options.flag_set_files)
    sweep_options_.flag_sets.define(read_file(file, mebibyte), file);
  for (const std::string& set : options.flag_sets) sweep_options_.flag_sets.choose(set);
  if (!options.baseline.empty()) {
    if (std::error_code ignored; !std::filesystem::exists(options.baseline, ignored)) {
      throw InputError(
          fmt::format("cannot read '{}': there is no such baseline; make it with --json, or with CMake's "
                      "NAME-accept target",
                      options.baseline));
    }
    baseline_ = read_report(options.baseline);
    if (baseline_->partial)
      throw InputError(fmt::format("'{}' is a shard or a checkpoint; 'lastbit report' makes a baseline of it",
                                   options.baseline));
    sweep_options_.seed = baseline_->environment.seed;
  }
  if (!options.seed.empty()) sweep_options_.seed = whole_number("--seed", options.seed, 0, UINT64_MAX);
  sweep_options_.supervision = {timeout_or(Seconds(10)), [this](const std::string& label, double fraction) {
                                  progress_.show(label, fraction);
                                }};
  if (!command.runs_every_flag_set && !options.flag_set_files.empty() && options.flag_sets.empty())
    throw InputError(fmt::format(
        "--flag-sets only defines flag sets, and {} runs none unless it is named; add --flag-set NAME",
        command.name));
  check_output_files(command, options);
  report_.command = "lastbit " + join_words(words);
  report_.made_by = maker_named(command.name);
  report_.environment = {.version = LASTBIT_VERSION, .date = now_in_utc(), .seed = sweep_options_.seed};
}

void Session::adopt(Report report) {
  report_ = std::move(report);
  is_adopted_ = true;
}

Seconds Session::timeout_or(Seconds usual) const {
  return options_.timeout.empty() ? usual : parse_timeout(options_.timeout);
}

void Session::finish(const Renderer& render, const std::function<bool(const Result&)>& matters) {
  progress_.clear();
  for (Result& result : report_.results) {
    if (result.verdict == Verdict::unavailable && matters && !matters(result)) result.incidental = true;
    if (!is_adopted_) withdraw_unproven_causes(result);
  }
  if (baseline_) {
    ReportComparison comparison = compare_reports(*baseline_, report_);
    report_.changes = std::move(comparison.changes);
    append_each_once(report_.warnings, comparison.warnings);
  }
  note_status(status_of(report_));
  if (!is_adopted_) {
    report_.environment.seconds =
        std::round(Seconds(std::chrono::steady_clock::now() - started_).count() * 1000) / 1000;
  }
  // The files come first: a reader that closes the pipe early must not cost the report.
  const std::exception_ptr failure = write_output_files(options_, report_);
  const TextStyle style = style_for_output();
  if (prints_json()) {
    print(to_json(report_));
  } else if (report_.changes) {
    print(target_headings(report_, style) + not_run_text(report_, style) + closing_line(report_, style) +
          changes_text(*report_.changes, style));
  } else {
    print(render(report_, style));
  }
  if (failure) std::rethrow_exception(failure);
}

void Session::note_status(ExitStatus status) {
  if (status == ExitStatus::failed || status_ == ExitStatus::success) status_ = status;
}

}  // namespace lastbit::cli
