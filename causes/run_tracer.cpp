// The part of the tracer that needs no other build.
#include <fmt/core.h>

#include <algorithm>

#include "causes/liberties.h"
#include "causes/tracer.h"

namespace lastbit {
namespace {

// Enough to see an order that is changed on purpose, or one that changed in every plain run.
constexpr unsigned few_runs = 4;

constexpr unsigned shape_count = 3;

Finding confirmed(Finding finding, Proof proof, std::string detail, const Strings& places) {
  finding.cause.proof = std::move(proof);
  finding.cause.detail = std::move(detail);
  finding.cause.remedy = remedy_for(finding.cause.kind);
  locate(finding.cause, places);
  return finding;
}

// It counts the results beyond the first.
proof::Intervention steadied_by(std::string change, const Observation& before, const Observation& after) {
  return {std::move(change), before.distinct - 1, after.distinct - 1};
}

// For a change that was made, and taken back: it counts the entries that followed it.
proof::Intervention undone(std::string change, const Finding& finding) {
  return {std::move(change), finding.cause.count.value_or(0), 0};
}

Finding spread_of(const Observation& seen, CauseKind kind) {
  return finding_between(*seen.low, *seen.high, kind);
}

class RunTracer {
 public:
  RunTracer(Computation& computation, Conditions conditions, unsigned runs)
      : computation_(computation), can_(computation.abilities()), steady_(std::move(conditions)) {
    trace_.plain = left_ = computation_.observe(steady_, runs);
    // Variation that is rare needs as many runs to be called gone as it took to be seen.
    confirming_runs_ = trace_.plain.distinct == runs ? std::min(runs, few_runs) : runs;
  }

  Trace trace() {
    trace_.atomics = computation_.places(CauseKind::atomic_order, steady_);
    if (can_.has_analysis) vary_analysis();
    can_.is_open ? vary_orders() : vary_rounding();
    if (left_.varies()) return trace_;
    trace_.settled = computation_.observe(steady_, 1);
    vary_fresh_memory();
    if (can_.is_open) vary_shape();
    trace_.steady = steady_;
    return trace_;
  }

 private:
  template <class Change>
  Observation observe_with(unsigned runs, Change change) {
    Conditions conditions = steady_;
    change(conditions);
    return computation_.observe(conditions, runs);
  }

  // Where nothing rounds, the order of a sum cannot matter, but a lost update still would. Empty unless the
  // runs then agree.
  std::optional<Observation> steady_without_rounding() {
    if (!can_.has_exact_inputs) return std::nullopt;
    const Observation seen = observe_with(trace_.plain.runs, [](Conditions& c) { c.exact_inputs = true; });
    return seen.varies() ? std::nullopt : std::optional(seen);
  }

  void vary_analysis() {
    if (left_.varies()) {
      const Observation reused =
          observe_with(trace_.plain.runs, [](Conditions& c) { c.reuses_analysis = true; });
      if (!reused.varies()) {
        const bool is_order = steady_without_rounding().has_value();
        trace_.findings.push_back(confirmed(
            spread_of(left_, is_order ? CauseKind::atomic_order : CauseKind::unknown),
            steadied_by("one analysis reused", left_, reused),
            fmt::format("the analysis varies{}: with one analysis reused, {} agree",
                        is_order ? ", and sets the order of the sums" : "", plural(reused.runs, "run")),
            {std::string(in_the_analysis)}));
        trace_.findings.back().cause.remedy =
            "analyse once and reuse it, which holds within one process only";
      }
      left_ = reused;
    }
    steady_.reuses_analysis = true;
  }

  // All that can be done to code that is not ours.
  void vary_rounding() {
    if (!left_.varies()) return;
    const std::optional<Observation> exact = steady_without_rounding();
    if (!exact) {
      return give_up(can_.has_exact_inputs ? "it also varies on inputs for which nothing rounds"
                                           : "its code is closed, so its order cannot be fixed");
    }
    const auto add = [&](CauseKind kind, Proof proof, std::string_view seen) {
      const std::string detail =
          fmt::format("{}; on inputs for which nothing rounds, {} agree", seen, plural(exact->runs, "run"));
      trace_.findings.push_back(confirmed(spread_of(left_, kind), std::move(proof), detail, trace_.atomics));
    };
    if (!trace_.atomics.empty()) {
      add(CauseKind::atomic_order, proof::Replays{left_.runs, left_.distinct},
          "it varies on equal inputs, and its machine code has a float atomic");
    } else if (computation_.has_read_code()) {
      add(CauseKind::reassociation, steadied_by("inputs for which nothing rounds", left_, *exact),
          "the order of its sums varies, though no float atomic was found in its machine code");
      trace_.findings.back().cause.remedy.clear();
    } else {
      // Of the two sets of runs, a fixed order predicts only that the second agree.
      add(CauseKind::atomic_order, proof::Prediction{2, 2, 1},
          "the order of its sums varies, as it does with atomics, but its machine code could not be read");
    }
  }

  void give_up(const std::string& ruled_out) {
    trace_.findings.push_back(spread_of(left_, CauseKind::unknown));
    trace_.findings.back().cause.detail = fmt::format("it varies with the same fresh memory{}; {}",
                                                      can_.has_analysis ? " and analysis" : "", ruled_out);
  }

  void vary_orders() {
    const Observation with_atomics = left_;
    if (!trace_.atomics.empty()) {
      steady_.atomics = Order::fixed;
      if (left_.varies()) left_ = computation_.observe(steady_, confirming_runs_);
    }
    if (!left_.varies()) left_ = observe_with(few_runs, [](Conditions& c) { c.threads = Order::shuffled; });
    const Observation with_races = left_;
    if (with_races.varies()) {
      steady_.threads = Order::fixed;
      left_ = computation_.observe(steady_, few_runs);
      if (left_.varies()) return give_up("it also varies with its threads and atomics in a fixed order");
      add_race(spread_of(with_races, CauseKind::data_race),
               steadied_by("threads run in turn", with_races, left_));
    }
    if (trace_.atomics.empty()) return;
    // With a race as well, the plain runs cannot say whether the atomics matter.
    const bool plain_shows = with_atomics.varies() && !with_races.varies();
    const Observation reordered =
        plain_shows ? with_atomics
                    : observe_with(few_runs, [](Conditions& c) { c.atomics = Order::shuffled; });
    if (!with_atomics.varies()) {
      trace_.hidden = spread_of(reordered, CauseKind::atomic_order).cause.count;
    } else if (reordered.varies()) {
      trace_.findings.push_back(confirmed(spread_of(reordered, CauseKind::atomic_order),
                                          steadied_by("atomics applied in a fixed order", reordered, left_),
                                          "atomic adds arrive in another order each run; a twin that applies "
                                          "the same adds in a fixed order does not vary",
                                          trace_.atomics));
    }
  }

  void add_race(const Finding& finding, const Proof& proof) {
    const Strings phases = computation_.places(CauseKind::data_race, steady_);
    const auto racing = std::ranges::find_if(phases, [&](const std::string& phase) {
      const auto shuffle_it = [&](Conditions& c) {
        c.threads = Order::shuffled;
        c.only = phase;
      };
      return observe_with(few_runs, shuffle_it).varies();
    });
    trace_.findings.push_back(confirmed(finding, proof,
                                        "the result depends on the order of threads, apart from any atomics; "
                                        "with them run in turn it does not vary",
                                        racing == phases.end() ? phases : Strings{*racing}));
  }

  void vary_fresh_memory() {
    for (const std::uint8_t fill : other_fills) {
      const auto filled = [&](const std::string& only) {
        return observe_with(1, [&](Conditions& c) {
          c.fresh = fill;
          c.only = only;
        });
      };
      const Observation seen = filled("");
      if (seen.digest == trace_.settled.digest) continue;
      // A closed library may vary too rarely for the plain runs to have shown it.
      if (!can_.is_open && (filled("").digest != seen.digest ||
                            computation_.observe(steady_, 1).digest != trace_.settled.digest))
        continue;
      Strings arrays = computation_.places(CauseKind::uninitialised_memory, steady_);
      std::erase_if(arrays,
                    [&](const std::string& array) { return filled(array).digest == trace_.settled.digest; });
      const Finding finding =
          finding_between(*trace_.settled.low, *seen.low, CauseKind::uninitialised_memory);
      trace_.findings.push_back(
          confirmed(finding, undone("uninitialised memory filled with zeros", finding),
                    fmt::format("the result changes when {} starts as bytes of {:#04x} instead of 0",
                                arrays.empty() ? "fresh memory" : join(arrays, " or "), fill),
                    computation_.places(CauseKind::launch_shape, steady_)));
      return;
    }
  }

  // A race that the hardware settles the same way each run can also follow the shape.
  void vary_shape() {
    for (unsigned shape = 1; shape < shape_count; ++shape) {
      const Observation seen = observe_with(1, [&](Conditions& c) { c.shape = shape; });
      if (seen.digest == trace_.settled.digest) continue;
      const Finding finding = finding_between(*trace_.settled.low, *seen.low, CauseKind::launch_shape);
      const auto in_turn = [&](unsigned own) {
        return observe_with(1, [&](Conditions& c) {
          c.shape = own;
          c.threads = Order::fixed;
        });
      };
      if (in_turn(shape).digest == in_turn(0).digest) {
        steady_.threads = Order::fixed;
        add_race(finding_between(*trace_.settled.low, *seen.low, CauseKind::data_race),
                 undone("threads run in turn", finding));
        trace_.settled = computation_.observe(steady_, 1);
      } else {
        trace_.findings.push_back(confirmed(finding, undone("the usual launch configuration", finding),
                                            "the result changes with the number of threads in a block",
                                            computation_.places(CauseKind::launch_shape, steady_)));
      }
      return;
    }
  }

  Computation& computation_;
  Abilities can_;
  Conditions steady_;
  Trace trace_;
  Observation left_;  // The variation that remains under steady_.
  unsigned confirming_runs_ = 0;
};

}  // namespace

Trace trace_runs(Computation& computation, const Conditions& conditions, unsigned runs) {
  return RunTracer(computation, conditions, runs).trace();
}

}  // namespace lastbit
