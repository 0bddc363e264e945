#include <fmt/core.h>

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
    if (argument.value_name == "'FLAGS'") return argument.place.take(value);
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

bool is_switch(const Argument& argument) {
  return argument.name.starts_with('-') && argument.value_name.empty();
}

void declare(CLI::App& parser, const Argument& argument) {
  CLI::Option& option =
      is_switch(argument) ? *parser.add_flag(argument.name) : *parser.add_option(argument.name);
  if (argument.place.is_list) option.take_all();
}

[[noreturn]] void refuse(const Subcommand& command, const std::string& problem) {
  throw InputError("{}\nExample: {}\n'lastbit {} --help' lists the options.", problem, command.example,
                   command.name);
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
      last != arguments.end() && last->name.starts_with('-') && !is_switch(*last))
    throw InputError("{} needs a value: {}", last->name, last->value_name);
  return all;
}

// A positional argument may look like an option ('-a*b') or a list ('[a,b]'), so CLI11 is left to pass them
// over.
void parse(const Subcommand& command, const Strings& words, Invocation& invocation) {
  Arguments arguments = command.arguments(invocation);
  append(arguments, shared_arguments(invocation));
  const auto dashes = std::ranges::find(words, "--");
  CLI::App parser;
  Strings names;
  for (const Argument& argument : arguments) {
    if (argument.name.starts_with('-')) declare(parser, argument);
    names.push_back(argument.name);
  }
  parser.set_help_flag();
  Strings options = spelled_out({words.begin() + 1, dashes}, arguments);
  std::ranges::reverse(options);
  parser.allow_extras()->parse(options);

  Strings positional = parser.remaining();
  for (const std::string& word : positional) {
    const std::string name = split(word, '=').front();
    if (word.starts_with("--"))
      refuse(command, fmt::format("unknown option '{}'.{}", name, did_you_mean(name, names)));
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
    if (argument.required && values.empty())
      refuse(command, fmt::format("{} is missing. {}.", spelling_of(argument), argument.help));
    for (const std::string& value : values) take(command, argument, value, invocation);
  }
  if (!positional.empty())
    refuse(command, fmt::format("'{}' is one argument too many; put quotes around one that holds spaces.",
                                positional.front()));
}

}  // namespace

std::variant<Invocation, std::string> parse_arguments(const Strings& words, const TextStyle& style) {
  if (words.empty()) throw InputError("name a command, such as 'lastbit survey'\n\n" + general_help(style));
  const auto asks_for_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  const std::string& first = words.front();
  if (asks_for_help(first)) return general_help(style);
  if (first == "--version") return "lastbit " LASTBIT_VERSION "\n";
  const auto command = std::ranges::find(commands(), first, &Subcommand::name);
  if (command == commands().end()) {
    Strings names;
    for (const Subcommand& other : commands()) names.push_back(other.name);
    throw InputError("unknown command '{}'.{} The command comes first; 'lastbit --help' lists them.", first,
                     did_you_mean(first, names));
  }
  Invocation invocation{.options = {.command_line = "lastbit " + join_words(words)}};
  if (std::any_of(words.begin(), std::ranges::find(words, "--"), asks_for_help)) {
    Arguments shared = shared_arguments(invocation);
    std::erase_if(shared, [&](const Argument& argument) { return would_ignore(*command, argument.name); });
    return help_for(*command, command->arguments(invocation), shared, style);
  }
  try {
    parse(*command, words, invocation);
  } catch (const CLI::ParseError& error) {
    refuse(*command, error.what());
  }
  return invocation;
}

}  // namespace lastbit::cli
