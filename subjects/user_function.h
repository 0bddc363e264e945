// A function in one of the user's files, named as FILE:FUNCTION.
#pragma once

#include <string>

#include "support/files.h"
#include "support/sendable.h"

namespace lastbit {

struct UserFunction {
  Path file;  // Absolute.
  std::string name;
};
LASTBIT_SENDABLE(UserFunction, file, name)

// The FILE of FILE:FUNCTION, as it was typed.
std::string file_of_function(const std::string& text);

// Checks that the file can be read and that the name is one. Throws InputError.
UserFunction parse_user_function(const std::string& text);

// The lines that include the file and define LASTBIT_FUNCTION.
std::string user_function_text(const UserFunction& function);

// Throws an InputError that makes the best of a compiler's log.
[[noreturn]] void refuse_with_log(const UserFunction& function, const std::string& subject,
                                  const std::string& log);

}  // namespace lastbit
