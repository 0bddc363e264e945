#include "cli/output_files.h"

#include <fmt/core.h>

#include "probes/user_function.h"
#include "reports/html/page.h"
#include "reports/json/json.h"
#include "reports/junit.h"
#include "support/errors.h"
#include "support/input_stream.h"

namespace lastbit::cli {
namespace {

struct Output {
  std::string option;
  std::string file;
  std::string (*render)(const Report&);
  bool (*is_own)(const Path&);
  const char* kind;
};

bool holds_report(const Path& file) {
  try {
    const Report report = read_report(file);
    return !report.environment.version.empty() && (!report.partial || !report.partial->is_checkpoint);
  } catch (const InputError&) {
    return false;
  }
}

template <bool (*is_start)(std::string_view)>
bool starts_as(const Path& file) {
  return is_start(InputStream(file).peek(1024));
}

// A file with nothing in it, as mktemp leaves, has nothing to lose; nor has a device or a pipe.
void require_nothing_to_lose(const Output& output) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(output.file, absent) ||
      std::filesystem::is_empty(output.file, absent) || output.is_own(output.file))
    return;
  throw InputError(
      fmt::format("{} would replace '{}', which is not {} that lastbit wrote; name another file, or delete "
                  "that one first",
                  output.option, output.file, output.kind));
}

std::vector<Output> outputs_of(const SharedOptions& options) {
  std::vector<Output> outputs{
      {"--json", options.json == "-" ? "" : options.json, to_json, holds_report, "a JSON report"},
      {"--junit", options.junit, to_junit, starts_as<is_junit_report>, "a JUnit report"},
      {"--html", options.html, to_html, starts_as<is_report_page>, "a page"}};
  std::erase_if(outputs, [](const Output& output) { return output.file.empty(); });
  return outputs;
}

bool same_place(const Path& one, const Path& other) {
  std::error_code ignored;
  const auto place_of = [&](const Path& path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  return place_of(one) == place_of(other);
}

Strings files_in(const Argument& argument) {
  auto* const* one = std::get_if<std::string*>(&argument.place);
  Strings values = one != nullptr ? Strings{**one} : *std::get<Strings*>(argument.place);
  if (argument.value_name == "FILE:FUNCTION") return {file_of_function(values.at(0))};
  return argument.value_name == "FILE" ? values : Strings{};
}

void require_own_file(const SharedOptions& options, const std::string& option, const std::string& file) {
  std::error_code ignored;
  if (file.empty() || std::filesystem::is_character_file(file, ignored)) return;
  for (const Output& output : outputs_of(options)) {
    if (output.option != option && same_place(output.file, file))
      throw InputError(
          fmt::format("{} and {} both name '{}'; each needs a file of its own", option, output.option, file));
  }
}

}  // namespace

void check_output_files(const Command& command, const SharedOptions& options) {
  for (const Output& output : outputs_of(options)) {
    if (output.file == "-")
      throw InputError(fmt::format("{} takes a file; only --json can go to standard output", output.option));
    require_writable(output.file);
    require_own_file(options, output.option, output.file);
  }
  // A baseline may be brought up to date in place. No other input may be written over.
  if (!same_place(options.baseline, options.json)) require_own_file(options, "--baseline", options.baseline);
  for (const std::string& file : options.flag_set_files) require_own_file(options, "--flag-sets", file);
  for (const Argument& argument : command.arguments) {
    for (const std::string& file : files_in(argument)) require_own_file(options, argument.names, file);
  }
  for (const Output& output : outputs_of(options)) require_nothing_to_lose(output);
}

std::exception_ptr write_output_files(const SharedOptions& options, const Report& report) {
  std::exception_ptr failure;
  for (const Output& output : outputs_of(options)) {
    try {
      require_nothing_to_lose(output);  // The program under test may have written it since.
      write_file(output.file, output.render(report), Keeping::durable);
    } catch (const InputError&) {
      failure = std::current_exception();
    }
  }
  return failure;
}

}  // namespace lastbit::cli
