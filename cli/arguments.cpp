#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/command.h"
#include "support/errors.h"

namespace lastbit::cli {
namespace {

std::vector<Argument> shared_arguments(SharedOptions& options) {
  return {
      {"--target", "TARGET", "cpu, cuda or cuda:N; may be repeated. Default: the first GPU, else cpu",
       &options.targets},
      {"--compiler", "COMPILER", "GCC or Clang for cpu; nvcc, Clang or a libnvrtc.so for cuda",
       &options.compilers},
      {"--inputs", "SET", "Run only this input set; may be repeated", &options.inputs},
      {"--flags", "'FLAGS'", "Compiler flags, after the target's default ones", &options.flags},
      {"--seed", "N", "Seed of all sampled inputs. Default: 1", &options.seed},
      {"--jobs", "N", "Host threads. Default: all cores", &options.jobs},
      {"--timeout", "SECONDS", "How long code under test may go without progress. Default: 10",
       &options.timeout},
      {"--json", "FILE", "Write the report as JSON; - writes it alone to standard output", &options.json},
  };
}

void add(CLI::App& app, const Argument& argument, const std::string& group) {
  CLI::Option* option = nullptr;
  if (auto* const* flag = std::get_if<bool*>(&argument.place)) {
    option = app.add_flag(argument.names, **flag, argument.help);
  } else if (auto* const* one = std::get_if<std::string*>(&argument.place)) {
    option = app.add_option(argument.names, **one, argument.help);
  } else {
    // Taken raw: CLI11's own lists would read "[a,b]" as two values.
    Strings* list = std::get<Strings*>(argument.place);
    option = app.add_option(
        argument.names,
        [list](const CLI::results_t& values) {
          *list = values;
          return true;
        },
        argument.help);
    option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (!argument.names.starts_with('-')) option->expected(1, -1)->allow_extra_args();
  }
  option->type_name(argument.value_name)->required(argument.required)->group(group);
}

}  // namespace

Invocation parse_arguments(const std::vector<Command>& commands, Strings words) {
  Invocation invocation;
  CLI::App app("What your floating-point code really computes, and why its bits changed.", "lastbit");
  app.set_version_flag("--version", "lastbit " LASTBIT_VERSION);
  app.footer(
      "Exit status: 0 nothing failed; 1 a result failed; 2 bad usage or input; 3 could not be run or "
      "decided.");
  app.require_subcommand(1);
  Strings names;
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.help);
    for (const Argument& argument : command.arguments) add(parser, argument, "Options");
    for (const Argument& argument : shared_arguments(invocation.options))
      add(parser, argument, "Shared options");
    parser.callback([&] { invocation.command = &command; });
    names.push_back(command.name);
  }
  if (words.empty()) throw InputError("name a command, such as 'lastbit survey'\n\n" + app.help());
  const std::string first = words.front();
  if (!first.starts_with('-') && !contains(names, first)) {
    throw InputError(
        fmt::format("unknown command '{}'; did you mean '{}'?", first, nearest(first.substr(0, 64), names)));
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) {
      throw InputError(
          fmt::format("{}; see 'lastbit {}--help'", error.what(), contains(names, first) ? first + " " : ""));
    }
    app.exit(error);
    return {};
  }
  return invocation;
}

}  // namespace lastbit::cli
