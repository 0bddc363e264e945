// The options of the commands that compare data, or run the user's program to get some.
#pragma once

#include "cli/session.h"
#include "drift/programs/program.h"

namespace lastbit::cli {

struct DataArguments {
  drift::GivenDataOptions given;

  std::vector<Argument> arguments() {
    return {
        {"--type", "TYPE",
         "Of a raw array, such as f32, bf16 or e4m3fn; for a log, the format whose steps count", &given.type},
        {"--ignore", "REGEX", "Drop the lines that match; may be repeated", &given.ignored},
        {"--mask", "REGEX",
         "Hide the text that matches, such as a time stamp, and keep the rest of its line; may be repeated",
         &given.masks},
        {"--decimal-mark", "MARK", "point or comma, for a log that does not show which it uses",
         &given.decimal_mark}};
  }
  [[nodiscard]] drift::DataOptions options() const { return drift::data_options(given); }
};

struct ProgramArguments {
  DataArguments data;
  Strings outputs;
  std::string runs;

  std::vector<Argument> arguments(std::vector<Argument> own, const std::string& runs_help) {
    own.push_back(
        {"--output", "FILE",
         "A file or folder that holds the program's results, or - for standard output; may be repeated",
         &outputs});
    own.push_back({"--runs", "N", runs_help, &runs});
    std::ranges::move(data.arguments(), std::back_inserter(own));
    return own;
  }
  [[nodiscard]] unsigned runs_or(unsigned usual) const {
    return runs.empty() ? usual : whole_number("--runs", runs, 2, 10000);
  }
};

}  // namespace lastbit::cli
