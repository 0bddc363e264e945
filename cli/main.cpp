#include <algorithm>
#include <csignal>
#include <cstdio>

#include "cli/command.h"
#include "cli/session.h"
#include "support/errors.h"
#include "support/interrupts.h"

namespace {

int complain(const char* prefix, const std::exception& error, lastbit::cli::ExitStatus status) {
  // A file's name or a compiler's message must not steer the terminal.
  std::string message = error.what();
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, ' ');
  static_cast<void>(std::fprintf(stderr, "lastbit: %s%s\n", prefix, message.c_str()));
  return static_cast<int>(status);
}

}  // namespace

int main(int argc, char** argv) {
  using namespace lastbit;
  using cli::ExitStatus;
  // Past a limit on file size, a write then fails as it would on a full disk. Children get the default back.
  static_cast<void>(std::signal(SIGXFSZ, [](int) {}));
  try {
    const CleanExit clean_exit;
    const std::vector commands{cli::survey_command(), cli::targets_command(), cli::list_command(),
                               cli::sweep_command(),  cli::check_command(),   cli::explain_command(),
                               cli::flags_command(),  cli::inspect_command(), cli::sparse_command(),
                               cli::solve_command(),  cli::record_command(),  cli::repeat_command(),
                               cli::diff_command(),   cli::bisect_command(),  cli::report_command()};
    const Strings words(argv + 1, argv + argc);
    const cli::Invocation invocation = cli::parse_arguments(commands, words);
    if (invocation.command == nullptr) return 0;
    cli::Session session(*invocation.command, invocation.options, words);
    invocation.command->run(session);
    return static_cast<int>(session.status());
  } catch (const InputError& error) {
    return complain("", error, ExitStatus::bad_input);
  } catch (const Unavailable& error) {
    return complain("", error, ExitStatus::undecided);
  } catch (const std::exception& error) {
    return complain("internal error: ", error, ExitStatus::undecided);
  }
}
