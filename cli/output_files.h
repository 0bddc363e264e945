// The files of --json, --junit and --html.
#pragma once

#include <exception>

#include "cli/command.h"
#include "reports/model/result.h"

namespace lastbit::cli {

// Throws InputError if one cannot be written, or would replace another of the command's files.
void check_output_files(const Invocation& invocation);

// Writes all that it can, and returns the error of one that it could not.
std::exception_ptr write_output_files(const OutputFiles& options, const Report& report);

}  // namespace lastbit::cli
