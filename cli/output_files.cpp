#include "cli/console.h"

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
      "{} would replace '{}', which is not {} that lastbit wrote; name another file, or delete that one "
      "first",
      output.option, output.file, output.kind);
}

std::vector<Output> outputs_of(const OutputFiles& options) {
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

void require_own_file(const OutputFiles& options, const std::string& option, const std::string& file) {
  std::error_code ignored;
  if (file.empty() || std::filesystem::is_character_file(file, ignored)) return;
  for (const Output& output : outputs_of(options)) {
    if (output.option != option && same_place(output.file, file))
      throw InputError("{} and {} both name '{}'; each needs a file of its own", option, output.option, file);
  }
}

}  // namespace

void check_output_files(const Invocation& invocation) {
  const OutputFiles& options = invocation.outputs;
  for (const Output& output : outputs_of(options)) {
    if (output.file == "-")
      throw InputError("{} takes a file; only --json can go to standard output", output.option);
    require_writable(output.file);
  }
  // A baseline may be brought up to date in place. No other input may be written over.
  for (const auto& [argument, file] : invocation.files) {
    if (argument != "--baseline" || !same_place(file, options.json))
      require_own_file(options, argument, file);
  }
  for (const Output& output : outputs_of(options)) require_nothing_to_lose(output);
}

std::exception_ptr write_output_files(const OutputFiles& options, const Report& report) {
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
