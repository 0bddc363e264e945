#include "drift/data/data_diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "drift/data/array_diff.h"
#include "drift/data/log_diff.h"
#include "support/errors.h"

namespace lastbit::drift {
namespace {

std::vector<Array> read_arrays(const DataFile& file, const DataOptions& options) {
  const std::uint64_t size = std::filesystem::file_size(file.path);
  switch (file.kind) {
    case FileKind::npy: return {npy_array({file.path, 0, size}, size, options.type)};
    case FileKind::npz: return npz_arrays(file.path, options.type);
    case FileKind::safetensors: return safetensors_arrays(file.path);
    case FileKind::pickle:
      throw InputError("it is a pickle, and lastbit never unpickles; save it as .npy, .npz or safetensors");
    default:
      if (!options.type)
        throw InputError(
            "it is not text, .npy, .npz or safetensors; for a raw array, name its type with --type");
      return {raw_array(file.path, *options.type)};
  }
}

std::vector<Array> arrays_in(const DataFile& file, const DataOptions& options) {
  try {
    std::vector<Array> arrays = read_arrays(file, options);
    if (file.kind == FileKind::npy && !arrays.front().problem.empty())
      throw InputError(arrays.front().problem);
    return arrays;
  } catch (const InputError& error) {
    throw InputError(fmt::format("cannot read '{}': {}", file.name, error.what()));
  }
}

Comparison uncompared(const std::string& name, Verdict verdict, const std::string& why) {
  return {{.id = "diff",
           .subject = name,
           .evidence = Evidence::measured,
           .verdict = verdict,
           .summary = capitalised(why) + "."},
          {},
          verdict == Verdict::fail};
}

Comparison compare_named(const Array& a, const Array& b) {
  const std::string& problem = a.problem.empty() ? b.problem : a.problem;
  if (!problem.empty()) return uncompared(a.name, Verdict::inconclusive, "not compared: " + problem);
  if (const std::string why = mismatch_between(a, b); !why.empty())
    return uncompared(a.name, Verdict::fail, why);
  Comparison comparison = compare_arrays(a, b);
  comparison.result.subject = a.name;
  return comparison;
}

std::vector<Comparison> compare_by_name(const std::vector<Array>& own, const std::vector<Array>& others) {
  std::multimap<std::string_view, const Array*> waiting;
  for (const Array& array : others) waiting.emplace(array.name, &array);
  std::vector<Comparison> found;
  Tally same;
  std::uint64_t same_arrays = 0;
  for (const Array& array : own) {
    const auto partner = waiting.extract(array.name);
    Comparison comparison = partner.empty()
                                ? uncompared(array.name, Verdict::fail, "only the first file has this array")
                                : compare_named(array, *partner.mapped());
    if (comparison.result.verdict != Verdict::pass) {
      found.push_back(std::move(comparison));
      continue;
    }
    same.checked += array.count;
    ++same_arrays;
  }
  for (const auto& [name, array] : waiting)
    found.push_back(uncompared(array->name, Verdict::fail, "only the second file has this array"));
  if (same_arrays == 0 && !found.empty()) return found;
  Result rest = result_of(same, "element", "index");
  rest.summary = fmt::format("No difference in {}, with {}.",
                             plural(same_arrays, found.empty() ? "array" : "other array"),
                             plural(same.checked, "element"));
  found.push_back({rest, same});
  return found;
}

}  // namespace

DataOptions data_options(const std::string& type, const Strings& ignored) {
  const DataOptions options{find_element_type(type), LineFilter(ignored)};
  if (!type.empty() && !options.type) {
    throw InputError(fmt::format(
        "--type takes f64, f32, f16, bf16, e4m3fn, e5m2, e4m3fnuz, e5m2fnuz, e8m0, c64, c128, or i8 to "
        "i64 and u8 to u64, not '{}'",
        type));
  }
  return options;
}

std::vector<Comparison> compare_data(const DataFile& a, const DataFile& b, const DataOptions& options) {
  const auto refuse = [&](const std::string& why) {
    throw InputError(fmt::format("cannot compare '{}' with '{}': {}", a.name, b.name, why));
  };
  if (a.kind == FileKind::text && b.kind == FileKind::text)
    return {compare_logs(a.path, b.path, options.type ? options.type->format : nullptr, options.filter)};
  const auto holds_arrays = [&](const DataFile& file, const DataFile& other) {
    return file.kind == FileKind::text ? other.kind == FileKind::binary && options.type
                                       : file.kind != FileKind::recording && file.kind != FileKind::report;
  };
  if (!holds_arrays(a, b) || !holds_arrays(b, a))
    refuse(fmt::format("one is {}, and the other {}", a.kind_text(), b.kind_text()));
  const std::vector<Array> own = arrays_in(a, options);
  const std::vector<Array> others = arrays_in(b, options);
  const auto is_nameless = [](const std::vector<Array>& arrays) {
    return arrays.size() == 1 && arrays.front().name.empty();
  };
  if (!is_nameless(own) && !is_nameless(others)) return compare_by_name(own, others);
  if (own.size() != 1 || others.size() != 1)
    refuse(fmt::format("one holds {}, and the other {}", plural(own.size(), "array"), others.size()));
  if (const std::string why = mismatch_between(own.front(), others.front()); !why.empty()) refuse(why);
  return {compare_named(own.front(), others.front())};
}

std::vector<Comparison> compare_written(const Path& a, const Path& b, const DataOptions& options) {
  try {
    const std::vector<Comparison> found =
        compare_data({a, options.type.has_value()}, {b, options.type.has_value()}, options);
    const auto is_skipped = [](const Comparison& own) {
      return own.result.verdict == Verdict::inconclusive && !own.result.subject.empty();
    };
    if (std::ranges::none_of(found, is_skipped)) return found;
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the bytes decide.
  }
  const Array one = raw_array(a, {"byte"});
  const Array other = raw_array(b, {"byte"});
  if (one.count == other.count) return {compare_arrays(one, other)};
  return {uncompared(
      "", Verdict::fail,
      fmt::format("it has {}, where it had {}", plural(other.count, "byte"), with_commas(one.count)))};
}

}  // namespace lastbit::drift
