#include "cli/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <ctime>

#include "reports/changes_text.h"
#include "reports/comparison.h"
#include "reports/html/page.h"
#include "reports/json.h"
#include "reports/junit.h"
#include "reports/text_report.h"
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
  for (const Result& result : report.results)
    text += result.verdict == Verdict::unavailable && !result.summary.starts_with("Does not apply")
                ? result_text(result, style)
                : "";
  return text;
}

struct Output {
  std::string option;
  std::string file;
  std::string (*render)(const Report&);
};

std::vector<Output> outputs_of(const SharedOptions& options) {
  std::vector<Output> outputs{{"--json", options.json == "-" ? "" : options.json, to_json},
                              {"--junit", options.junit, to_junit},
                              {"--html", options.html, to_html}};
  std::erase_if(outputs, [](const Output& output) { return output.file.empty(); });
  return outputs;
}

bool same_place(const Path& one, const Path& other) {
  std::error_code ignored;
  const auto place_of = [&](const Path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  return place_of(one) == place_of(other);
}

Strings files_in(const Argument& argument) {
  auto* const* one = std::get_if<std::string*>(&argument.place);
  Strings values = one != nullptr ? Strings{**one} : *std::get<Strings*>(argument.place);
  if (argument.value_name == "FILE:FUNCTION") return {split(values.at(0), ':').front()};
  const bool is_file =
      argument.value_name == "FILE" || contains(split_words("A B FILE OTHER MATRIX REPORT"), argument.names);
  return is_file ? values : Strings{};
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
  for (const Output& output : outputs_of(options)) {
    if (output.file == "-")
      throw InputError(fmt::format("{} takes a file; only --json can go to standard output", output.option));
    require_writable(output.file);
    require_own_file(output.option, output.file);
  }
  // A baseline may be brought up to date in place. No other input may be written over.
  if (!same_place(options.baseline, options.json)) require_own_file("--baseline", options.baseline);
  for (const std::string& file : options.flag_set_files) require_own_file("--flag-sets", file);
  for (const Argument& argument : command.arguments) {
    for (const std::string& file : files_in(argument)) require_own_file(argument.names, file);
  }
  report_.command = "lastbit " + join_words(words);
  report_.environment = {.version = LASTBIT_VERSION, .date = now_in_utc(), .seed = sweep_options_.seed};
}

void Session::require_own_file(const std::string& option, const std::string& file) const {
  std::error_code ignored;
  if (file.empty() || std::filesystem::is_character_file(file, ignored)) return;
  for (const Output& output : outputs_of(options_)) {
    if (output.option != option && same_place(output.file, file))
      throw InputError(
          fmt::format("{} and {} both name '{}'; each needs a file of its own", option, output.option, file));
  }
}

void Session::adopt(Report report) {
  report_ = std::move(report);
  is_adopted_ = true;
}

Seconds Session::timeout_or(Seconds usual) const {
  return options_.timeout.empty() ? usual : parse_timeout(options_.timeout);
}

void Session::finish_listing(const Renderer& render) {
  progress_.clear();
  if (baseline_) report_.changes = changes_between(*baseline_, report_);
  if (report_.changes && !report_.changes->empty()) status_ = ExitStatus::failed;
  if (!is_adopted_) {
    report_.environment.seconds =
        std::round(Seconds(std::chrono::steady_clock::now() - started_).count() * 1000) / 1000;
  }
  // The files come first: a reader that closes the pipe early must not cost the report.
  std::exception_ptr failure;
  for (const Output& output : outputs_of(options_)) {
    try {
      write_file(output.file, output.render(report_), Keeping::durable);
    } catch (const InputError&) {
      failure = std::current_exception();
    }
  }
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

void Session::finish(const Renderer& render, const std::function<bool(const Result&)>& matters) {
  finish_listing(render);
  note_status(status_of(report_, matters));
}

void Session::note_status(ExitStatus status) {
  if (status == ExitStatus::failed || status_ == ExitStatus::success) status_ = status;
}

ExitStatus status_of(const Report& report, const std::function<bool(const Result&)>& matters) {
  if (report.changes && !report.changes->empty()) return ExitStatus::failed;
  Verdict worst = Verdict::pass;
  for (const Result& result : report.results) {
    if (result.verdict != Verdict::fail && matters && !matters(result)) continue;
    // A baseline accepts the verdicts that it holds, but cannot vouch for what was not run.
    if (!report.changes || result.verdict == Verdict::unavailable) worst = std::max(worst, result.verdict);
  }
  if (worst <= Verdict::allowed) return ExitStatus::success;
  return worst == Verdict::fail ? ExitStatus::failed : ExitStatus::undecided;
}

}  // namespace lastbit::cli
