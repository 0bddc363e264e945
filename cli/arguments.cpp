#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

#include "cli/command.h"
#include "support/errors.h"

namespace lastbit::cli {
namespace {

// CLI11 reads "[a,b]" in a list as two values, unless something stands before it.
constexpr char bracket_guard = '\1';

void remove_guards(const Argument& argument) {
  auto* const* one = std::get_if<std::string*>(&argument.place);
  for (std::string& word :
       one != nullptr ? std::span(*one, 1) : std::span(*std::get<Strings*>(argument.place))) {
    if (word.starts_with(bracket_guard)) word.erase(0, 1);
  }
}

std::vector<Argument> shared_arguments(SharedOptions& options) {
  return {
      {"--target", "TARGET",
       "cpu, cuda[:N], hip[:N] or amdgpu:ARCH; may be repeated. Default: the first GPU, else cpu",
       &options.targets},
      {"--compiler", "COMPILER", "GCC or Clang for cpu; nvcc, Clang or a libnvrtc.so for cuda",
       &options.compilers},
      {"--inputs", "SET", "Run only this input set; may be repeated", &options.inputs},
      {"--flags", "'FLAGS'", "Compiler flags, after the target's default ones", &options.flags},
      {"--flag-set", "NAME[=FLAGS]", "Run under this flag set, or define one; may be repeated",
       &options.flag_sets},
      {"--flag-sets", "FILE", "Define flag sets, from lines of NAME = FLAGS", &options.flag_set_files},
      {"--seed", "N", "Seed of all sampled inputs. Default: the baseline's, else 1", &options.seed},
      {"--jobs", "N", "Host threads. Default: all cores", &options.jobs},
      {"--timeout", "SECONDS",
       "How long a kernel may go without progress (default 10), or a whole program run (600)",
       &options.timeout},
      {"--json", "FILE", "Write the report as JSON; - writes it alone to standard output", &options.json},
      {"--junit", "FILE", "Write the report as JUnit XML", &options.junit},
      {"--html", "FILE", "Write the report as one self-contained page", &options.html},
      {"--baseline", "FILE", "Compare with this report, and exit 1 only if something changed",
       &options.baseline},
  };
}

bool would_ignore(const Command& command, const Argument& shared) {
  return contains(every_shared_option, shared.names) && !contains(command.uses, shared.names);
}

void refuse_ignored_options(const std::vector<Command>& commands, Invocation& invocation) {
  for (const Argument& shared : shared_arguments(invocation.options)) {
    const bool is_given = std::visit([](const auto* place) { return !place->empty(); }, shared.place);
    if (!is_given || !would_ignore(*invocation.command, shared)) continue;
    Strings users;
    for (const Command& command : commands) {
      if (!would_ignore(command, shared)) users.push_back(command.name);
    }
    throw InputError(fmt::format("{0} would have no effect on 'lastbit {1}'; leave it out. It is for: {2}",
                                 shared.names, invocation.command->name, join(users, ", ")));
  }
}

void add(CLI::App& app, const Argument& argument, const std::string& group) {
  CLI::Option* option = nullptr;
  if (auto* const* one = std::get_if<std::string*>(&argument.place)) {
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

// Values that start with a dash (-inf, '-a*b', --flags -O3) would pass for options, so each value is joined
// to its option and the positional arguments go last, after "--".
Strings disambiguated(const Strings& words, const std::vector<Argument>& arguments) {
  Strings options{words.front()};
  Strings positional;
  const Argument* open_list = nullptr;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (*word == "--") {
      positional.insert(positional.end(), word + 1, words.end());
      break;
    }
    const auto named = std::ranges::find(arguments, word->substr(0, word->find('=')), &Argument::names);
    const bool is_option =
        word->starts_with("--") || *word == "-h" ||
        std::ranges::any_of(arguments, [&](const Argument& argument) {
          return argument.names.size() == 2 && argument.names[0] == '-' && word->starts_with(argument.names);
        });
    if (!is_option) {
      const bool continues = open_list != nullptr && !contains(*word, "=");
      (continues ? options : positional).push_back(continues ? open_list->names + "=" + *word : *word);
      continue;
    }
    open_list = named != arguments.end() && named->value_name.ends_with("...") ? &*named : nullptr;
    const bool takes_next = named != arguments.end() && *word == named->names && word + 1 != words.end();
    if (named != arguments.end() && (*word == named->names + "=" || (takes_next && (word + 1)->empty()))) {
      // No flags are no flags, as from --flags="$UNSET". But an unset $BASELINE must not turn the gate off.
      if (named->value_name != "'FLAGS'")
        throw InputError(
            fmt::format("{} was given an empty value; it takes {}", named->names, named->value_name));
      word += takes_next ? 1 : 0;
      continue;
    }
    if (named != arguments.end() && *word == named->names && !takes_next && word->starts_with('-'))
      throw InputError(fmt::format("{} needs a value: {}", *word, named->value_name));
    options.push_back(takes_next ? named->names + (named->names.size() == 2 ? "" : "=") + *++word : *word);
  }
  for (std::string& word : positional) {
    if (word.starts_with('[')) word.insert(0, 1, bracket_guard);
  }
  if (!positional.empty()) options.emplace_back("--");
  append(options, positional);
  return options;
}

}  // namespace

Invocation parse_arguments(const std::vector<Command>& commands, Strings words) {
  Invocation invocation;
  CLI::App app("What your floating-point code really computes, and why its bits changed.", "lastbit");
  app.set_version_flag("--version", "lastbit " LASTBIT_VERSION);
  app.footer(
      "Exit status: 0 nothing failed; 1 a result failed or changed; 2 bad usage or input; 3 could not be run "
      "or "
      "decided.");
  app.require_subcommand(1);
  Strings names;
  for (const Command& command : commands) {
    CLI::App& parser = *app.add_subcommand(command.name, command.help);
    for (const Argument& argument : command.arguments) add(parser, argument, "Options");
    // CLI11 leaves an option with no group out of the help.
    for (const Argument& argument : shared_arguments(invocation.options))
      add(parser, argument, would_ignore(command, argument) ? "" : "Shared options");
    parser.callback([&] {
      invocation.command = &command;
      std::ranges::for_each(command.arguments, remove_guards);
    });
    names.push_back(command.name);
  }
  if (words.empty()) throw InputError("name a command, such as 'lastbit survey'\n\n" + app.help());
  const std::string first = words.front();
  if (!first.starts_with('-') && !contains(names, first)) {
    throw InputError(
        fmt::format("unknown command '{}'; did you mean '{}'?", first, nearest(first.substr(0, 64), names)));
  }
  if (const auto command = std::ranges::find(commands, first, &Command::name); command != commands.end()) {
    std::vector<Argument> arguments = shared_arguments(invocation.options);
    arguments.insert(arguments.end(), command->arguments.begin(), command->arguments.end());
    words = disambiguated(words, arguments);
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
  refuse_ignored_options(commands, invocation);
  return invocation;
}

}  // namespace lastbit::cli
