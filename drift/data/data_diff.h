// Compares two files of arrays, or two logs.
#pragma once

#include "drift/data/arrays.h"
#include "drift/data/data_file.h"
#include "drift/data/data_options.h"
#include "drift/data/differences.h"
#include "drift/data/log_reader.h"

namespace lastbit::drift {

struct DataOptions {
  std::optional<ElementType> type;
  LogOptions log;
};

// Throws InputError for a bad name or expression.
DataOptions data_options(const GivenDataOptions& given);

// Throws InputError naming the file.
std::vector<StoredArray> arrays_in(const DataFile& file, const DataOptions& options);

// One for each array that differs, in the first file's order, and one for all the rest. Throws InputError if
// the files cannot be compared.
std::vector<Comparison> compare_data(const DataFile& a, const DataFile& b, const DataOptions& options);

// Throws InputError if the user gave an option that has no bearing on these files.
void require_options_apply(const DataFile& a, const DataFile& b, const DataOptions& options);

// The result of `diff`, with the digest of both sides.
Result diff_result(const Comparison& comparison);

// The same as compare_data for what a program wrote, which need not make sense: where compare_data refuses,
// the bytes decide.
std::vector<Comparison> compare_written(const Path& a, const Path& b, const DataOptions& options);

// Compares two arrays a piece at a time.

// Why their elements cannot be paired, as "their types differ: f32 and f64"; empty if they can.
std::string mismatch_between(const StoredArray& a, const StoredArray& b);

// They must match. Throws InputError naming a file that is damaged.
Comparison compare_arrays(const StoredArray& a, const StoredArray& b);

// Compares the numbers in two logs, line by line, though one may have lines that the other lacks.
// Throws InputError.
Comparison compare_logs(const Path& a, const Path& b, const LogOptions& options);

}  // namespace lastbit::drift
