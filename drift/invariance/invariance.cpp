// Experiments on sizes, places and neighbours, each with a result. A change counts only if fresh runs give it
// again, so that variation from run to run is never taken for one.
#include <bit>

#include "drift/invariance/batches.h"
#include "reports/json/json.h"
#include "reports/text/phrases.h"
#include "support/hash.h"

namespace lastbit::drift {
namespace {

constexpr std::size_t most_traced = 64;
constexpr unsigned runs_to_confirm = 2;
constexpr unsigned runs_of_the_whole = 5;

struct Varies {
  std::size_t rows;
  std::uint64_t runs;
  Result difference;
  Batch batch;
};

class Experiments {
 public:
  Experiments(const Batches& batches, Result blank) : batches_(batches), blank_(std::move(blank)) {}

  std::vector<Result> run() {
    try {
      confirm({batches_.rows}, whole_, runs_of_the_whole - 1);
      std::vector results{sizes(), places(), neighbours()};
      std::ranges::stable_sort(results, std::ranges::greater(), &Result::verdict);
      // A leak is also why sizes and places would matter.
      std::ranges::stable_partition(results,
                                    [](const Result& one) { return contains(kinds_of(one), "leak"); });
      return results;
    } catch (const Varies& varies) {
      return {leak_behind_variation().value_or(varying(varies))};
    }
  }

 private:
  void confirm(const Batch& batch, const BatchResults& seen, unsigned runs = runs_to_confirm) const {
    for (unsigned run = 0; run < runs; ++run) {
      const BatchResults again = batches_.run(batch);
      if (const auto rows = differing_rows(seen, again, batch.kept); !rows.empty())
        throw Varies{batch.rows, run + 2, difference_in(seen, again, rows), batch};
    }
  }

  [[nodiscard]] Result labelled(const char* inputs, std::uint64_t checked) const {
    Result result = blank_;
    result.inputs = inputs;
    result.checked = checked;
    result.mismatches = 0;
    result.verdict = Verdict::pass;
    return result;
  }

  // The first that is shown gives the result its place and its size.
  static Cause& show(Result& result, const Result& difference, const Start& start) {
    if (std::exchange(result.verdict, Verdict::fail) != Verdict::fail) {
      auto& details = result.edit<DriftDetails>() = start.place;
      details.relative_error = difference.as<DriftDetails>().relative_error;
      details.max_abs_error = difference.as<DriftDetails>().max_abs_error;
      result.kernel = start.kernel;
    }
    Cause& cause = result.causes.emplace_back(start.cause);
    cause.location = place_text(start.place);
    cause.witness = result.witnesses.emplace_back(difference.witnesses.at(0));
    return cause;
  }

  // A read past the end of the batch finds whatever was there last.
  [[nodiscard]] std::optional<Result> leak_behind_variation() const try {
    Result result = labelled("neighbours", 1);
    const Batch plain{batches_.rows, 0, {}, "zeros", true};
    confirm(plain, batches_.run(plain), runs_of_the_whole);
    return leaks(result, plain, {batches_.rows, 0, {}, batches_.fills.at(0), true}) ? std::optional(result)
                                                                                    : std::nullopt;
  } catch (const Varies&) {
    return std::nullopt;
  }

  [[nodiscard]] Result varying(const Varies& varies) const {
    Result result = labelled("runs", varies.runs);
    result.runs = varies.runs;
    result.distinct = 2;
    result.mismatches = 1;
    Start start = batches_.start_between(varies.batch, varies.batch);
    start.cause = {
        .proof = proof::Replays{varies.runs, 2},
        .detail =
            "it draws random numbers, keeps state, or adds in an order that varies. Put a model in "
            "eval() mode; 'lastbit repeat' finds the cause in a whole program"};
    show(result, varies.difference, start);
    result.summary = fmt::format(
        "It gives different bits from run to run on the same batch of {}, so nothing can be said of batch "
        "sizes, "
        "places or neighbours.",
        varies.rows);
    return result;
  }

  [[nodiscard]] Result sizes() const {
    Result result = labelled("batch-sizes", batches_.rows);
    std::vector<std::uint64_t> boundaries;
    std::optional<BatchResults> before;
    Strings refused;
    Strings digests;
    for (std::size_t rows = 1; rows <= batches_.rows; ++rows) {
      std::optional<BatchResults> now;
      try {
        now = batches_.run({rows});
      } catch (const Raised& error) {
        if (refused.empty())
          result.warnings.push_back(fmt::format("At size {} it raised {}", rows, error.what()));
        refused.push_back(std::to_string(rows));
      }
      if (const auto differing = before && now ? differing_rows(*before, *now) : std::vector<std::size_t>{};
          !differing.empty()) {
        if (boundaries.size() < most_traced) add_boundary(result, rows, *before, *now, differing);
        boundaries.push_back(rows);
      }
      for (const BatchResult& array : now.value_or(BatchResults{}))
        digests.push_back(hash_of(array.row(rows - 1)));
      before = std::move(now);
    }
    result.exhaustive = refused.empty();
    result.mismatches = boundaries.size();
    result.digest = hash_of_all(digests).substr(0, 16);
    Strings listed;
    for (std::size_t i = 0; i < std::min(boundaries.size(), most_traced); ++i)
      listed.push_back(std::to_string(boundaries[i]));
    result.summary =
        boundaries.empty()
            ? fmt::format("Each row of this input has the same bits at every batch size from 1 to {}.",
                          with_commas(batches_.rows))
            : fmt::format("A row's bits change at {} of the batch sizes up to {}: {}{}.", boundaries.size(),
                          with_commas(batches_.rows), join(listed, ", "),
                          boundaries.size() > most_traced ? " and more, which were not traced" : "");
    if (!refused.empty() && boundaries.empty()) {
      result.verdict = Verdict::inconclusive;
      result.summary = fmt::format("It raised an exception at {}. No row changed between the other sizes.",
                                   plural(refused.size(), "batch size"));
    }
    result.edit<DriftDetails>().boundaries = std::move(boundaries);
    return result;
  }

  // Sizes at which the same thing changes share a cause.
  void add_boundary(Result& result, std::size_t rows, const BatchResults& before, const BatchResults& now,
                    const std::vector<std::size_t>& differing) const {
    confirm({rows - 1}, before);
    confirm({rows}, now);
    Start start = batches_.start_between({rows - 1}, {rows});
    if (start.cause.detail.empty())
      start.cause.detail = "its rows are computed in another way, and no launch on a GPU shows how";
    const std::string ending = ": " + start.cause.detail;
    for (Cause& cause : result.causes) {
      if (cause.location != place_text(start.place) || !cause.detail.ends_with(ending)) continue;
      cause.detail.insert(cause.detail.size() - ending.size(), fmt::format(", {}", rows));
      return;
    }
    start.cause.detail = fmt::format("at batch size {}{}", rows, ending);
    if (start.cause.kind != CauseKind::unknown)
      start.cause.remedy =
          "pad every batch to one size, or use a kernel that adds in one order at every size";
    show(result, difference_in(before, now, differing), start);
  }

  [[nodiscard]] Result places() const {
    std::vector<std::size_t> shifts;
    for (const std::size_t shift : {std::size_t{1}, (batches_.rows / 2) | 1U, batches_.rows - 1}) {
      if (shift < batches_.rows) append_once(shifts, shift);
    }
    Result result = labelled("positions", shifts.size());
    result.exhaustive = shifts.size() + 1 == batches_.rows;
    result.summary =
        fmt::format("Each row has the same bits in {} of the batch.", plural(shifts.size(), "other place"));
    for (const std::size_t shift : shifts) {
      const Batch moved{batches_.rows, shift};
      const BatchResults now = batches_.run(moved);
      const auto differing = differing_rows(whole_, now);
      if (differing.empty()) continue;
      confirm(moved, now);
      Start start = batches_.start_between({batches_.rows}, moved);
      start.cause = {
          .kind = CauseKind::launch_shape,
          .proof = proof::Intervention{"the row in its first place", differing.size(), 0},
          .detail =
              "rows in different places go through different code, such as that for the edge of a tile"};
      show(result, difference_in(whole_, now, differing), start);
      result.mismatches = differing.size();
      result.summary =
          fmt::format("The bits of {} of {} rows change when each is moved on by {}.",
                      with_commas(differing.size()), with_commas(batches_.rows), plural(shift, "place"));
      break;
    }
    return result;
  }

  // Any two rows differ in some bit of their numbers, so one of these keeps the first and fills the second.
  [[nodiscard]] std::vector<std::pair<Batch, Batch>> fillings(const std::string& fill) const {
    const std::size_t rows = batches_.rows;
    std::vector<std::pair<Batch, Batch>> all;
    for (std::size_t bit = 1; bit < rows; bit *= 2) {
      for (const std::size_t side : {std::size_t{0}, bit}) {
        Batch filled{.rows = rows, .fill = fill};
        for (std::size_t row = 0; row < rows; ++row) filled.kept.push_back((row & bit) == side);
        all.emplace_back(Batch{rows}, filled);
      }
    }
    // A kernel that reads whole tiles overruns a batch of an odd size most.
    for (const std::size_t some : {rows, rows - 1})
      all.emplace_back(Batch{some, 0, {}, "zeros", true}, Batch{some, 0, {}, fill, true});
    return all;
  }

  [[nodiscard]] Result neighbours() const {
    Result result = labelled("neighbours", 0);
    Strings tried;
    for (const std::string& fill : batches_.fills) {
      try {
        for (const auto& [plain, filled] : fillings(fill)) {
          result.checked = result.checked.value_or(0) + 1;
          if (leaks(result, plain, filled)) return result;
        }
        tried.push_back(fill);
      } catch (const Raised& error) {
        result.warnings.push_back(fmt::format("With {} beside a row, it raised {}", fill, error.what()));
      }
    }
    if (tried.empty()) result.verdict = Verdict::inconclusive;
    result.summary =
        tried.empty()
            ? "It does not take other values beside a row, so no leak could be looked for."
            : fmt::format("No row changes when any other row, or the memory around the batch, holds {}.",
                          join(tried, " or "));
    return result;
  }

  bool leaks(Result& result, const Batch& plain, const Batch& filled) const {
    const BatchResults padded = plain.is_padded ? batches_.run(plain) : BatchResults{};
    const BatchResults& before = plain.is_padded ? padded : whole_;
    const BatchResults now = batches_.run(filled);
    const auto differing = differing_rows(before, now, filled.kept);
    if (differing.empty()) return false;
    confirm(plain, before);
    const std::string what = filled.is_padded ? "the memory around the batch" : "other rows";
    Start start = batches_.start_between(plain, filled);
    start.cause = {
        .kind = CauseKind::leak,
        .proof = proof::Intervention{filled.is_padded ? "zeros there" : "the other rows as they were",
                                     differing.size(), 0},
        .detail = fmt::format("a row's result depends on {}", what),
        .remedy =
            filled.is_padded
                ? "mask the loads at the end of the batch, instead of multiplying what they give by zero"
                : "look for a sum, a maximum or a scale that is taken over the whole batch, and for a mask "
                  "that "
                  "multiplies by zero instead of selecting"};
    show(result, difference_in(before, now, differing), start);
    result.mismatches = differing.size();
    result.summary = fmt::format("It leaks: with {} in {}, the bits of {} change.", filled.fill, what,
                                 plural(differing.size(), "untouched row"));
    return true;
  }

  const Batches& batches_;
  Result blank_;
  BatchResults whole_ = batches_.run({batches_.rows});
};

Result unfinished(const std::string& function, Verdict verdict, const std::string& summary) {
  return {.id = "invariance",
          .subject = function,
          .evidence = Evidence::measured,
          .verdict = verdict,
          .summary = summary};
}

void run_experiments(const Strings& words, const std::string& device, std::uint64_t seed, WorkerLink& link) {
  const InvarianceRequest request{words.at(0), words.at(1), words.at(2), words.at(3), words.at(4)};
  Report report;
  try {
    const Batches batches(request, device, seed, link.heartbeat);
    report.environment.targets = {batches.machine};
    link.heartbeat.start(batches.rows + (2 * batches.fills.size() * (std::bit_width(batches.rows) + 2)) + 8);
    Result blank = unfinished(request.function, Verdict::pass, "");
    blank.target = batches.machine.name;
    report.results = Experiments(batches, blank).run();
    if (batches.unbatched != 0)
      report.warnings.push_back(
          fmt::format("Not compared, for want of a row for each of the input's: {} of the result.",
                      plural(batches.unbatched, "array")));
  } catch (const Raised& error) {
    report.results = {unfinished(request.function, Verdict::fail, fmt::format("It raised {}", error.what()))};
  }
  link.send(to_json(report));
}

}  // namespace

void check_invariance(const InvarianceRequest& request, const TargetChoice& target, std::uint64_t seed,
                      const Supervision& supervision, Report& report) {
  const UserFunction function = parse_user_function(request.function);
  if (!function.is_python()) throw InputError("invariance takes a Python function, such as model.py:forward");
  if (!request.input.empty() && !request.shape.empty()) throw InputError("give --input or --shape, not both");
  if (request.input.empty() && request.shape.empty() && function.python_use() != PythonUse::in_caller)
    throw InputError("give it a batch, with --input FILE or with --shape and --type");
  const auto receive = [&](std::string_view text) {
    Report own = report_from_json(text, "the worker's message");
    report.environment.targets = own.environment.targets;
    report.results = own.results;
    report.warnings = own.warnings;
  };
  const auto show = [&](const Heartbeat& heartbeat) {
    supervision.on_progress("batches", heartbeat.fraction());
  };
  const WorkerEnd end =
      run_in_worker({named<run_experiments>,
                     Strings{request.function, request.input, request.shape, request.type, request.arrays},
                     target.name, seed},
                    {supervision.timeout, receive, show, function.python_use()});
  if (end.kind != WorkerEnd::Kind::finished)
    report.results = {lost(unfinished(request.function, Verdict::fail, ""), end, supervision.timeout)};
}

}  // namespace lastbit::drift
