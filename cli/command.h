// How a command declares itself. Only arguments.cpp sees the parser, whose header is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "support/text.h"

namespace lastbit::cli {

struct Argument {
  std::string names;  // "--as", "-I,--include", or a word without dashes for a positional argument.
  // An option whose value name ends in "..." takes every value that follows it. No report is written over a
  // "FILE", or the file of a "FILE:FUNCTION".
  std::string value_name;
  std::string help;
  std::variant<std::string*, Strings*> place;
  bool required = false;
};

// What the user gave for the options that commands share.
struct SharedOptions {
  Strings targets;
  Strings compilers;
  Strings inputs;
  Strings flags;
  Strings flag_sets;
  Strings flag_set_files;
  std::string seed;
  std::string jobs;
  std::string timeout;
  std::string json;
  std::string junit;
  std::string html;
  std::string baseline;
};

inline const Strings every_shared_option{"--target",   "--compiler",  "--inputs", "--flags",
                                         "--flag-set", "--flag-sets", "--seed",   "--timeout"};
// Of a command whose inputs are not a sweep's input sets.
inline const Strings all_but_inputs{"--target",    "--compiler", "--flags",  "--flag-set",
                                    "--flag-sets", "--seed",     "--timeout"};

class Session;

struct Command {
  std::string name;
  std::string help;
  std::vector<Argument> arguments;
  std::function<void(Session&)> run;
  // The shared options that it uses, beside --jobs and those for its report. It refuses the others.
  Strings uses = every_shared_option;
  bool shares_gpus = false;          // It can spread its work over the GPUs of a target such as cuda:0,1.
  bool runs_every_flag_set = false;  // Unless some are named.
};

Command survey_command();
Command targets_command();
Command list_command();
Command sweep_command();
Command check_command();
Command explain_command();
Command flags_command();
Command inspect_command();
Command sparse_command();
Command solve_command();
Command record_command();
Command repeat_command();
Command diff_command();
Command bisect_command();
Command report_command();

struct Invocation {
  const Command* command = nullptr;  // Null if help or the version was printed.
  SharedOptions options;
};

// Throws InputError.
Invocation parse_arguments(const std::vector<Command>& commands, Strings words);

}  // namespace lastbit::cli
