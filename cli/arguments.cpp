#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/command.h"
#include "subjects/user_function.h"
#include "support/errors.h"

namespace lastbit::cli {
namespace {

bool would_ignore(const Subcommand& command, const std::string& option) {
  return contains(split_words(every_shared_option), option) && !contains(split_words(command.uses), option);
}

void take(const Subcommand& command, const Argument& argument, const std::string& value,
          Invocation& invocation) {
  // No flags are no flags, as from --flags="$UNSET". But an unset $BASELINE must not turn the gate off.
  if (value.empty() && argument.name.starts_with('-')) {
    if (argument.value_name == "'FLAGS'") return;
    throw InputError("{} was given an empty value; it takes {}", argument.name, argument.value_name);
  }
  if (would_ignore(command, argument.name)) {
    Strings users;
    for (const Subcommand& other : commands()) {
      if (!would_ignore(other, argument.name)) users.push_back(other.name);
    }
    throw InputError("{} would have no effect on 'lastbit {}'; leave it out. It is for: {}", argument.name,
                     command.name, join(users, ", "));
  }
  if (argument.value_name.starts_with("FILE"))
    invocation.files.emplace_back(argument.name,
                                  argument.value_name == "FILE" ? value : file_of_function(value));
  argument.place.take(value);
}

CLI::Option& declare(CLI::App& parser, const Argument& argument) {
  CLI::Option& option = *parser.add_option(argument.name, argument.help)
                             ->type_name(argument.value_name)
                             ->required(argument.required);
  if (argument.place.is_list) option.take_all();
  return option;
}

// CLI11 has no way to read "--got 1 -inf" as two values, or "--flags=" as an empty one.
Strings spelled_out(const Strings& words, const Arguments& arguments) {
  Strings all;
  const Argument* open_list = nullptr;
  for (const std::string& word : words) {
    if (word.starts_with("--")) {
      const auto named = std::ranges::find(arguments, split(word, '=').front(), &Argument::name);
      open_list = named != arguments.end() && named->value_name.ends_with("...") ? &*named : nullptr;
      append(all, named != arguments.end() && word == named->name + "=" ? Strings{named->name, ""}
                                                                        : Strings{word});
    } else {
      const bool continues = open_list != nullptr && all.back() != open_list->name && !contains(word, "=");
      append(all, continues ? Strings{open_list->name, word} : Strings{word});
    }
  }
  if (const auto last = std::ranges::find(arguments, all.empty() ? "" : all.back(), &Argument::name);
      last != arguments.end() && last->name.starts_with('-'))
    throw InputError("{} needs a value: {}", last->name, last->value_name);
  return all;
}

// A positional argument may look like an option ('-a*b') or a list ('[a,b]'), so CLI11 is left to pass them
// over.
void parse(const Subcommand& command, const Strings& words, CLI::App& parser, Invocation& invocation) {
  Arguments arguments = command.arguments(invocation);
  const std::size_t own = arguments.size();
  append(arguments, shared_arguments(invocation));
  const auto dashes = std::ranges::find(words, "--");
  const bool wants_help = std::find(words.begin(), dashes, "--help") != dashes ||
                          std::find(words.begin(), dashes, "-h") != dashes;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    // CLI11 leaves an option with no group out of the help.
    const char* group = i < own ? "Options" : (would_ignore(command, argument.name) ? "" : "Shared options");
    if (argument.name.starts_with('-')) declare(parser, argument).group(group);
    if (!argument.name.starts_with('-') && wants_help)
      declare(parser, argument).expected(1, argument.place.is_list ? -1 : 1);
  }
  if (wants_help) throw CLI::CallForHelp();
  parser.set_help_flag();
  Strings options = spelled_out({words.begin() + 1, dashes}, arguments);
  std::ranges::reverse(options);
  parser.allow_extras()->parse(options);

  Strings positional = parser.remaining();
  for (const std::string& word : positional) {
    if (word.starts_with("--")) throw CLI::ExtrasError({word});
  }
  if (dashes != words.end()) positional.insert(positional.end(), dashes + 1, words.end());
  for (const Argument& argument : arguments) {
    Strings values;
    if (argument.name.starts_with('-')) {
      values = parser.get_option(argument.name)->reduced_results();
    } else if (!positional.empty()) {
      values.assign(positional.begin(), argument.place.is_list ? positional.end() : positional.begin() + 1);
      positional.erase(positional.begin(), positional.begin() + std::ssize(values));
    }
    if (argument.required && values.empty()) throw CLI::RequiredError(argument.name);
    for (const std::string& value : values) take(command, argument, value, invocation);
  }
  if (!positional.empty()) throw CLI::ExtrasError(positional);
}

}  // namespace

std::optional<Invocation> parse_arguments(const Strings& words) {
  CLI::App app("What your floating-point code really computes, and why its bits changed.", "lastbit");
  app.set_version_flag("--version", "lastbit " LASTBIT_VERSION);
  app.footer(
      "Exit status: 0 nothing failed; 1 a result failed or changed; 2 bad usage or input; 3 could not be run "
      "or decided.");
  app.require_subcommand(1);
  Strings names;
  for (const Subcommand& command : commands())
    names.push_back(app.add_subcommand(command.name, command.help)->get_name());
  if (words.empty()) throw InputError("name a command, such as 'lastbit survey'\n\n" + app.help());
  const std::string& first = words.front();
  const auto command = std::ranges::find(commands(), first, &Subcommand::name);
  const bool is_command = command != commands().end();
  if (!is_command && !first.starts_with('-'))
    throw InputError("unknown command '{}'; did you mean '{}'?", first, nearest(first.substr(0, 64), names));

  CLI::App parser(is_command ? command->help : "", "lastbit " + first);
  parser.footer(app.get_footer());
  Invocation invocation{.options = {.command_line = "lastbit " + join_words(words)}};
  try {
    if (!is_command) app.parse(Strings{first});  // This always throws, as it names no command.
    parse(*command, words, parser, invocation);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0)
      throw InputError("{}; see 'lastbit {}--help'", error.what(), is_command ? first + " " : "");
    (is_command ? parser : app).exit(error);
    return std::nullopt;
  }
  return invocation;
}

}  // namespace lastbit::cli
