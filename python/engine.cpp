// What the Python package calls. A command runs on a thread of its own, and the interpreter's thread takes
// its questions one at a time. So the user's function runs where it was handed over, with that thread's
// settings, and Ctrl-C reaches Python between two questions.
#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "cli/console.h"
#include "reports/json/json.h"
#include "semantics/row_rule.h"
#include "semantics/sum_model.h"
#include "support/interrupts.h"
#include "support/worker.h"
#include "targets/cuda/launch_spy.h"

namespace lastbit::python {
namespace {

constexpr char separator = '\x1f';
constexpr Seconds tick{0.1};

class Exchange {
 public:
  Strings ask(Strings question, bool may_stop = true) {
    for (std::string& field : question)
      std::erase_if(field, [](char c) { return c == separator || c == '\0'; });
    const std::scoped_lock turn(asking_);
    std::unique_lock lock(mutex_);
    const auto is_cancelled = [&] { return may_stop && is_stopped_; };
    if (!is_cancelled()) question_ = join(question, {&separator, 1});
    answer_.reset();
    changed_.notify_all();
    changed_.wait(lock, [&] { return answer_ || is_cancelled(); });
    if (!answer_) throw Interrupted();
    return split(*answer_, separator);
  }

  // Empty if none has come within a tick.
  const char* next(const char* answer) {
    std::unique_lock lock(mutex_);
    if (answer != nullptr) answer_ = answer;
    changed_.notify_all();
    const bool has_ended = answer != nullptr && taken_.starts_with(std::string("end") + separator);
    changed_.wait_for(lock, tick, [&] { return has_ended || !question_.empty(); });
    return (taken_ = std::exchange(question_, "")).c_str();
  }

  void set_stopped(bool is_stopped) {
    const std::scoped_lock lock(mutex_);
    is_stopped_ = is_stopped;
    changed_.notify_all();
  }

 private:
  std::mutex asking_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string question_;
  std::string taken_;
  std::optional<std::string> answer_;
  bool is_stopped_ = false;
};

// Never freed, as a command may still be running when the interpreter ends.
Exchange& exchange() {
  static auto* const one = new Exchange;
  return *one;
}

Strings outcome_of(Strings words) {
  const bool records_caller = words.at(0) == "recording";
  if (records_caller) words[0] = "record";
  auto parsed = cli::parse_arguments(words, {});
  if (const auto* text = std::get_if<std::string>(&parsed)) return {"refused", *text};
  auto& invocation = std::get<cli::Invocation>(parsed);
  if (records_caller) std::get<api::Record>(invocation.request).is_of_caller = true;
  cli::check_output_files(invocation);
  auto shown = std::chrono::steady_clock::now();
  invocation.options.on_progress = [&](const std::string& label, double fraction) {
    if (const auto now = std::chrono::steady_clock::now(); now - shown > 2 * tick) {
      exchange().ask({"progress", label, std::to_string(fraction)});
      shown = now;
    }
  };
  const cli::Outcome outcome = cli::carry_out(invocation);
  if (outcome.failure) std::rethrow_exception(outcome.failure);
  return {"report", std::to_string(static_cast<int>(outcome.status)), to_json(outcome.report),
          to_text(outcome.report, {.verbose = invocation.verbose})};
}

void run_command(Strings words) {
  if (words.at(0) == worker_word) {
    std::array<char*, 2> arguments{nullptr, words[0].data()};
    serve_if_worker(2, arguments.data());
  }
  Strings end;
  try {
    end = outcome_of(std::move(words));
  } catch (const InputError& error) {
    end = {"refused", error.what()};
  } catch (const Unavailable& error) {
    end = {"unavailable", error.what()};
  } catch (const std::exception& error) {
    end = {"unavailable", std::string("internal error: ") + error.what()};
  }
  exchange().ask(joined({"end"}, end), false);
}

}  // namespace
}  // namespace lastbit::python

// Words, questions and answers are fields with a separator between them. The last question is "end".
extern "C" {

void lastbit_start(const char* program, const char* words) {
  using namespace lastbit;
  own_program = program;
  python_link = [](const Strings& question) { return python::exchange().ask(question); };
  python::exchange().set_stopped(false);
  std::thread(python::run_command, split(words, python::separator)).detach();
}

// Takes the answer to the last question, if there is one. The text lasts until the next call.
const char* lastbit_next(const char* answer) { return lastbit::python::exchange().next(answer); }

void lastbit_stop() { lastbit::python::exchange().set_stopped(true); }

// Computes `rows` sums by the model in a report's first result. `b` is null for plain sums. Returns an error,
// or "".
const char* lastbit_replay(const char* report, const double* a, const double* b, std::size_t rows,
                           double* results) {
  using namespace lastbit;
  thread_local std::string problem;
  try {
    const Result result = report_from_json(report, "the result").results.at(0);
    const auto& sum = result.as<SumDetails>();
    const RowRule rule = parse_row_rule(result.id).value();
    const SumOrder order = SumOrder::parse(sum.order);
    if (order.terms != sum.terms) throw InputError("its order does not have its number of terms");
    SumModel model(order, sum.accumulator.value(), *rule.in, *rule.out);
    for (std::size_t row = 0; row < rows; ++row)
      results[row] =
          model({a + (row * order.terms), order.terms},
                b == nullptr ? std::span<const double>() : std::span(b + (row * order.terms), order.terms));
    return "";
  } catch (const std::exception& error) {
    return (problem = error.what()).c_str();
  }
}

std::size_t lastbit_launches() { return lastbit::launches_so_far(); }
}
