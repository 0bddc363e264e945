// How a command line becomes a request. Only arguments.cpp sees the parser, whose header is slow to compile.
#pragma once

#include "api/api.h"
#include "reports/text/text.h"

namespace lastbit::cli {

// The files of --json, --junit and --html.
struct OutputFiles {
  std::string json;
  std::string junit;
  std::string html;
};

struct Invocation {
  api::Request request;
  api::Options options;
  OutputFiles outputs;
  bool verbose = false;
  // Each with the argument that names it. No report is written over one.
  std::vector<std::pair<std::string, std::string>> files;
};

// Where an argument's values go.
struct Receiver {
  // NOLINTBEGIN(google-explicit-constructor)
  Receiver(std::string* one) : take([one](const std::string& value) { *one = value; }) {}
  Receiver(Strings* list)
      : take([list](const std::string& value) { list->push_back(value); }), is_list(true) {}
  // NOLINTEND(google-explicit-constructor)
  Receiver(std::function<void(const std::string&)> function, bool takes_many)
      : take(std::move(function)), is_list(takes_many) {}

  std::function<void(const std::string&)> take;
  bool is_list = false;
};

struct Argument {
  std::string name;  // "--as", "-I", or a word without dashes for a positional argument.
  // An option with none takes no value, and one whose name ends in "..." takes every value that follows it. A
  // "FILE", and the file of a "FILE:FUNCTION", are among the invocation's files.
  std::string value_name;
  std::string help;
  Receiver place;
  bool required = false;
};
using Arguments = std::vector<Argument>;

struct Subcommand {
  std::string name;
  std::string help;
  std::string example;
  // The shared options that it uses, beside --jobs and those for its report. It refuses the others.
  std::string uses;
  // Makes its kind of request in the invocation, and says where in that each argument goes.
  std::function<Arguments(Invocation&)> arguments;
};

const std::vector<Subcommand>& commands();
Arguments shared_arguments(Invocation& invocation);
// The shared options that some commands refuse.
inline constexpr const char* every_shared_option =
    "--target --compiler --inputs --flags --flag-set --flag-sets --seed --timeout";

// "--as ID", or "FILE:FUNCTION".
std::string spelling_of(const Argument& argument);
std::string general_help(const TextStyle& style);
std::string help_for(const Subcommand& command, const Arguments& own, const Arguments& shared,
                     const TextStyle& style);

// What to run, or the text of --help or --version. Throws InputError.
std::variant<Invocation, std::string> parse_arguments(const Strings& words, const TextStyle& style);

}  // namespace lastbit::cli
