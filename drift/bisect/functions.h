// Compares the functions of two builds of a program, and leaves out those that the program never calls.
#pragma once

#include "drift/bisect/bisect.h"

namespace lastbit::drift {

struct FunctionChanges {
  std::vector<Result> explained;  // With causes that a compiler is free to bring about.
  Strings reshaped;               // Their arithmetic changed, and how could not be read.
  std::vector<Result> edited;     // Each is a line with arithmetic for which `is_edited` holds.
  std::vector<Result> rewritten;  // Those of them that are shown to have other arithmetic.
  bool has_unread_functions = false;
};

// A cause that a compiler is free to bring about, and a flag can forbid.
inline bool is_liberty(const Cause& cause) { return cause.kind <= CauseKind::signed_zero; }

// Whether the line's function was there before, and none of its lines had these operations.
bool has_new_operations(const Result& line, const std::vector<Result>& old_lines);

// `product` is a path under each of the two folders, and the clone must hold the second build.
void compare_functions(const Builder& builder, const std::string& product, const Path& old_folder,
                       const Path& new_folder, const std::function<bool(const std::string&)>& is_edited,
                       FunctionChanges& changes, Strings& warnings);

}  // namespace lastbit::drift
