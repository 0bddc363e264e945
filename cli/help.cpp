// The text of --help, laid out like the tables of a report.
#include "cli/command.h"
#include "reports/text/layout.h"

namespace lastbit::cli {
namespace {

std::string section(const char* title, const std::vector<Strings>& rows, const TextStyle& style) {
  return rows.empty() ? "" : std::string("\n") + title + ":\n" + table(rows, style);
}

std::string exit_statuses(const TextStyle& style) {
  return section("Exit status",
                 {{"  0", "Nothing failed"},
                  {"  1", "A result failed, or changed from the baseline"},
                  {"  2", "Bad usage or input"},
                  {"  3", "Something could not be run or decided"}},
                 style);
}

}  // namespace

std::string spelling_of(const Argument& argument) {
  if (argument.name.starts_with('-')) return std::string(trim(argument.name + " " + argument.value_name));
  const bool says_more = !argument.value_name.empty() && argument.value_name != "FILE";
  return (says_more ? argument.value_name : argument.name) + (argument.place.is_list ? "..." : "");
}

std::string general_help(const TextStyle& style) {
  std::vector<Strings> rows;
  for (const Subcommand& command : commands()) rows.push_back({"  " + command.name, command.help});
  return "What your floating-point code really computes, and why its bits changed.\n\n"
         "Usage: lastbit COMMAND [OPTIONS]\n" +
         section("Commands", rows, style) +
         section("More",
                 {{"  lastbit COMMAND --help", "Its options, and an example"},
                  {"  lastbit --version", "The version"}},
                 style) +
         exit_statuses(style);
}

std::string help_for(const Subcommand& command, const Arguments& own, const Arguments& shared,
                     const TextStyle& style) {
  std::string usage = "Usage: lastbit " + command.name;
  std::vector<Strings> own_rows;
  for (const Argument& argument : own) {
    if (argument.required || !argument.name.starts_with('-'))
      usage += argument.required ? " " + spelling_of(argument) : " [" + spelling_of(argument) + "]";
    own_rows.push_back({"  " + spelling_of(argument), argument.help});
  }
  std::vector<Strings> shared_rows;
  for (const Argument& argument : shared)
    shared_rows.push_back({"  " + spelling_of(argument), argument.help});
  return wrap("", 0, command.help + ".", style) + "\n" + wrap("", 7, usage + " [OPTIONS]", style) +
         "\nExample:\n  " + command.example + "\n" + section("Arguments", own_rows, style) +
         section("Shared options", shared_rows, style) + exit_statuses(style);
}

}  // namespace lastbit::cli
