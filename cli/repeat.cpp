#include "drift/programs/repeat.h"

#include "cli/program_options.h"
#include "reports/text_report.h"

namespace lastbit::cli {
namespace {

// Each run needs the same input, and only a file can be read ahead without waiting.
std::string redirected_input() {
  std::error_code ignored;
  return std::filesystem::is_regular_file("/dev/stdin", ignored) ? read_file("/dev/stdin") : "";
}

}  // namespace

Command repeat_command() {
  const auto words = std::make_shared<Strings>();
  const auto given = std::make_shared<ProgramArguments>();
  return {"repeat", "Run a program several times, and find the kernel that makes its output vary",
          given->arguments({{"PROGRAM", "", "After --, the program and its arguments", words.get(), true}},
                           "How many plain runs to compare. Default: 5"),
          [words, given](Session& session) {
            const drift::Program program{
                {.words = *words, .input = redirected_input(), .limit = session.timeout_or(Seconds(600))},
                given->outputs,
                given->data.options()};
            drift::repeat(program, given->runs_or(5), session.sweep_options().supervision.on_progress,
                          session.report());
            session.finish(to_text);
          }};
}

}  // namespace lastbit::cli
