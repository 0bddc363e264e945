// Compares two files of arrays, or two logs.
#pragma once

#include "drift/data/arrays.h"
#include "drift/data/data_file.h"
#include "drift/data/differences.h"
#include "drift/data/line_filter.h"

namespace lastbit::drift {

struct DataOptions {
  std::optional<ElementType> type;
  LineFilter filter;
};

// Throws InputError for a bad name or expression.
DataOptions data_options(const std::string& type, const Strings& ignored);

// One for each array that differs, in the first file's order, and one for all the rest. Throws InputError if
// the files cannot be compared.
std::vector<Comparison> compare_data(const DataFile& a, const DataFile& b, const DataOptions& options);

// The same for what a program wrote, which need not make sense: where compare_data refuses, the bytes decide.
std::vector<Comparison> compare_written(const Path& a, const Path& b, const DataOptions& options);

}  // namespace lastbit::drift
