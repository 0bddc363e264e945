#include <fmt/chrono.h>

#include <cfenv>
#include <clocale>
#include <cmath>

#include "api/session.h"
#include "probes/spread/spread.h"
#include "reports/compare/comparison.h"
#include "reports/json/json.h"
#include "support/parallel.h"

namespace lastbit::api {
namespace {

// The caller's thread may flush subnormals, round another way or write decimal commas.
class PlainArithmetic {
 public:
  PlainArithmetic() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  PlainArithmetic(const PlainArithmetic&) = delete;
  PlainArithmetic& operator=(const PlainArithmetic&) = delete;
  ~PlainArithmetic() {
    std::fesetenv(&callers_);
    freelocale(uselocale(callers_locale_));
  }

 private:
  std::fenv_t callers_{};
  locale_t callers_locale_ = uselocale(newlocale(LC_ALL_MASK, "C", nullptr));
};

std::vector<TargetChoice> targets_of(const Options& given) {
  const auto threads =
      static_cast<unsigned>(jobs_range.checked(given.jobs.value_or(std::min(available_cores(), 256U))));
  Strings names;
  append_each_once(names, given.targets);
  std::vector<TargetChoice> named(names.empty() ? 1 : 0);
  for (const std::string& name : names) named.push_back(parse_target(name));
  std::vector<TargetChoice> choices;
  for (TargetChoice& choice : named) {
    choice.threads = threads;
    for (const std::string& compiler : given.compilers.empty() ? Strings{""} : given.compilers)
      choices.emplace_back(choice).compiler = compiler;
  }
  return choices;
}

Report read_baseline(const std::string& file) {
  if (std::error_code ignored; !std::filesystem::exists(file, ignored))
    throw InputError(
        "cannot read '{}': there is no such baseline; make it with --json, or with CMake's NAME-accept "
        "target",
        file);
  Report baseline = read_report(file);
  if (baseline.partial)
    throw InputError("'{}' is a shard or a checkpoint; 'lastbit report' makes a baseline of it", file);
  return baseline;
}

Session open_session(Maker command, const Options& given, std::uint64_t usual_seed) {
  const std::string_view name = maker_names.at(static_cast<unsigned>(command));
  Session session{given, targets_of(given)};
  const auto shares_gpus = [](const TargetChoice& own) { return own.pool.has_value(); };
  if (command != Maker::sweep && command != Maker::check && std::ranges::any_of(session.targets, shares_gpus))
    throw InputError("only sweep and check share their work among GPUs; give {} one --target for each", name);
  if (const double seconds = given.timeout.value_or(1); std::isnan(seconds) || seconds <= 0 || seconds > 1e6)
    throw InputError("--timeout takes a number of seconds above 0 and up to 1000000, not '{}'", seconds);
  for (const auto& [option, example, bound] : {std::tuple{"--max-ulp", "2.5", given.max_ulp},
                                               {"--max-abs-error", "1e-6", given.max_abs_error},
                                               {"--max-rel-error", "1e-6", given.max_rel_error}}) {
    if (bound && (!std::isfinite(*bound) || *bound < 0))
      throw InputError("{} takes a number that is 0 or more, such as {}, not '{}'", option, example, *bound);
  }

  session.options = {
      .inputs = given.inputs,
      .flags = given.flags,
      .seed = given.seed.value_or(usual_seed),
      .supervision = {session.timeout_or(10),
                      given.on_progress ? given.on_progress : [](const std::string&, double) {}},
      .bounds = {given.max_ulp, given.max_abs_error, given.max_rel_error}};
  for (const std::string& file : given.flag_set_files)
    session.options.flag_sets.define(read_file(file, mebibyte), file);
  for (const std::string& set : given.flag_sets) session.options.flag_sets.choose(set);
  const bool runs_every_flag_set =
      command == Maker::flags || command == Maker::sparse || command == Maker::list;
  if (!runs_every_flag_set && !given.flag_set_files.empty() && given.flag_sets.empty())
    throw InputError(
        "--flag-sets only defines flag sets, and {} runs none unless it is named; add --flag-set NAME", name);

  for (const std::string& folder : given.include_folders) {
    if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
      throw InputError("-I '{}' is not a folder; name the folder that holds the headers", folder);
    session.preprocessing.push_back("-I" + folder);
  }
  for (const std::string& macro : given.macros) session.preprocessing.push_back("-D" + macro);
  session.report = {
      given.command_line.empty() ? fmt::format("lastbit {}", name) : given.command_line,
      command,
      {LASTBIT_VERSION, fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))), session.options.seed}};
  return session;
}

}  // namespace

SweepOptions Session::with_preprocessing() const {
  SweepOptions own = options;
  append(own.flags, preprocessing);
  return own;
}

void Session::excuse_unless(const std::function<bool(const Result&)>& matters) {
  for (Result& result : report.results) {
    if (result.verdict == Verdict::unavailable && !matters(result)) result.incidental = true;
  }
}

void carry_out(const Explain& request, Session& session) { session.report.results = explain(request); }

void carry_out(const Merge& request, Session& session) {
  if (request.reports.empty()) throw InputError("name a report that --json wrote");
  session.report = merged(request.reports);
}

Report run(const Request& request, const Options& options) {
  const PlainArithmetic plain;
  const auto started = std::chrono::steady_clock::now();
  const std::optional<Report> baseline =
      options.baseline.empty() ? std::nullopt : std::optional(read_baseline(options.baseline));
  Session session = open_session(static_cast<Maker>(request.index()), options,
                                 baseline ? baseline->environment.seed : SweepOptions().seed);
  std::visit([&](const auto& own) { carry_out(own, session); }, request);
  Report& report = session.report;
  if (report == Report()) return report;

  // A stored report keeps its own time and causes.
  if (!std::holds_alternative<Merge>(request)) {
    std::ranges::for_each(report.results, withdraw_unproven_causes);
    report.environment.seconds =
        std::round(Seconds(std::chrono::steady_clock::now() - started).count() * 1000) / 1000;
  }
  if (baseline) {
    ReportComparison comparison = compare_reports(*baseline, report);
    report.changes = std::move(comparison.changes);
    append_each_once(report.warnings, comparison.warnings);
  }
  return std::move(report);
}

Status status_of(const Report& report) {
  Verdict worst = Verdict::pass;
  for (const Result& change : report.changes.value_or(std::vector<Result>{}))
    worst = std::max(worst, change.verdict);
  for (const Result& result : report.results) {
    if (result.verdict == Verdict::unavailable && result.incidental.value_or(false)) continue;
    // A baseline accepts the failures that it holds, but cannot vouch for what was not run or decided.
    if (!report.changes || result.verdict != Verdict::fail) worst = std::max(worst, result.verdict);
  }
  if (worst <= Verdict::allowed) return Status::success;
  return worst == Verdict::fail ? Status::failed : Status::undecided;
}

}  // namespace lastbit::api
