#include "drift/data/data_diff.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/errors.h"

namespace lastbit::drift {
namespace {

std::vector<StoredArray> read_arrays(const DataFile& file, const DataOptions& options) {
  const std::uint64_t size = std::filesystem::file_size(file.path);
  switch (file.kind) {
    case FileKind::npy: return {npy_array({file.path, 0, size}, options.type)};
    case FileKind::npz: return npz_arrays(file.path, options.type);
    case FileKind::safetensors: return safetensors_arrays(file.path);
    case FileKind::foreign: return safetensors_arrays(file.converted());
    default:
      if (!options.type)
        throw InputError(
            "it is not text, .npy, .npz or safetensors; for a raw array, name its type with --type");
      return {raw_array(file.path, *options.type)};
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

// Arrays whose elements cannot be paired. Either may be null.
Comparison unpaired(const StoredArray* a, const StoredArray* b, const std::string& why) {
  const auto content_of = [](const StoredArray* array) {
    return array == nullptr || !array->problem.empty() ? Content{} : compare_arrays(*array, *array).sides[0];
  };
  Comparison comparison = uncompared((a == nullptr ? b : a)->name, Verdict::fail, why);
  comparison.sides = {content_of(a), content_of(b)};
  return comparison;
}

Comparison compare_named(const StoredArray& a, const StoredArray& b) {
  const std::string& problem = a.problem.empty() ? b.problem : a.problem;
  if (!problem.empty()) return uncompared(a.name, Verdict::inconclusive, "not compared: " + problem);
  if (const std::string why = mismatch_between(a, b); !why.empty()) return unpaired(&a, &b, why);
  Comparison comparison = compare_arrays(a, b);
  comparison.result.subject = a.name;
  return comparison;
}

std::vector<Comparison> compare_by_name(const std::vector<StoredArray>& own,
                                        const std::vector<StoredArray>& others) {
  std::multimap<std::string_view, const StoredArray*> waiting;
  for (const StoredArray& array : others) waiting.emplace(array.name, &array);
  std::vector<Comparison> found;
  DifferenceCounts same;
  Content content;
  std::map<std::string, std::string> digests;
  for (const StoredArray& array : own) {
    const auto partner = waiting.extract(array.name);
    Comparison comparison = partner.empty() ? unpaired(&array, nullptr, "only the first file has this array")
                                            : compare_named(array, *partner.mapped());
    if (comparison.result.verdict != Verdict::pass) {
      found.push_back(std::move(comparison));
      continue;
    }
    same.checked += array.count;
    content.add(comparison.sides[0]);
    digests[array.name] += comparison.sides[0].digest;
  }
  for (const auto& [name, array] : waiting)
    found.push_back(unpaired(nullptr, array, "only the second file has this array"));
  if (digests.empty() && !found.empty()) return found;
  for (const auto& [name, digest] : digests) content.digest = hash_of_all({content.digest, name, digest});
  Result rest = result_of(same, "element", "index");
  rest.summary = fmt::format("No difference in {}, with {}.",
                             plural(digests.size(), found.empty() ? "array" : "other array"),
                             plural(same.checked, "element"));
  found.push_back({rest, same, false, {content, content}});
  return found;
}

}  // namespace

std::vector<StoredArray> arrays_in(const DataFile& file, const DataOptions& options) {
  try {
    std::vector<StoredArray> arrays = read_arrays(file, options);
    if (file.kind == FileKind::npy && !arrays.front().problem.empty())
      throw InputError(arrays.front().problem);
    return arrays;
  } catch (const InputError& error) {
    throw InputError("cannot read '{}': {}", file.name, error.what());
  }
}

DataOptions data_options(const GivenDataOptions& given) {
  DataOptions options{find_element_type(given.type), {.filter = LineFilter(given.ignored, given.masks)}};
  if (!given.type.empty() && !options.type) {
    throw InputError(
        "--type takes f64, f32, f16, bf16, e4m3fn, e5m2, e4m3fnuz, e5m2fnuz, e8m0, c64, c128, or i8 to i64 "
        "and u8 to u64, not '{}'",
        given.type);
  }
  if (options.type) options.log.format = options.type->format;
  if (!contains(Strings{"", "point", "comma"}, given.decimal_mark))
    throw InputError("--decimal-mark takes point or comma, not '{}'", given.decimal_mark);
  if (!given.decimal_mark.empty())
    options.log.mark = given.decimal_mark == "point" ? DecimalMark::point : DecimalMark::comma;
  return options;
}

std::vector<Comparison> compare_data(const DataFile& a, const DataFile& b, const DataOptions& options) {
  const auto refuse = [&](const std::string& why) {
    throw InputError("cannot compare '{}' with '{}': {}", a.name, b.name, why);
  };
  if (a.kind == FileKind::text && b.kind == FileKind::text)
    return {compare_logs(a.path, b.path, options.log)};
  const auto holds_arrays = [&](const DataFile& file, const DataFile& other) {
    return file.kind == FileKind::text ? other.kind == FileKind::binary && options.type
                                       : file.kind != FileKind::recording && file.kind != FileKind::report;
  };
  if (!holds_arrays(a, b) || !holds_arrays(b, a))
    refuse(fmt::format("one is {}, and the other {}", a.kind_text(), b.kind_text()));
  const std::vector<StoredArray> own = arrays_in(a, options);
  const std::vector<StoredArray> others = arrays_in(b, options);
  const auto is_nameless = [](const std::vector<StoredArray>& arrays) {
    return arrays.size() == 1 && arrays.front().name.empty();
  };
  if (!is_nameless(own) && !is_nameless(others)) return compare_by_name(own, others);
  if (own.size() != 1 || others.size() != 1)
    refuse(fmt::format("one holds {}, and the other {}", plural(own.size(), "array"), others.size()));
  if (const std::string why = mismatch_between(own.front(), others.front()); !why.empty()) refuse(why);
  return {compare_named(own.front(), others.front())};
}

void require_options_apply(const DataFile& a, const DataFile& b, const DataOptions& options) {
  const DataFile& file = a.kind == FileKind::text ? b : a;  // It is text only if both are.
  if (file.kind != FileKind::text &&
      (!options.log.filter.is_empty() || options.log.mark != DecimalMark::unknown)) {
    throw InputError("--ignore, --mask and --decimal-mark are for text, and '{}' is {}", file.name,
                     file.kind_text());
  }
  if (!options.type) return;
  const auto takes_type = [&](const DataFile& own) {
    if (own.kind == FileKind::text) return options.log.format != nullptr;
    if (own.kind == FileKind::report || own.kind == FileKind::recording) return false;
    return std::ranges::any_of(arrays_in(own, options), [&](const StoredArray& array) {
      return array.type.name == options.type->name ||
             (array.type.format != nullptr && array.type.format == options.type->format);
    });
  };
  if (takes_type(a) || takes_type(b)) return;
  throw InputError(
      "--type {} does not apply to '{}', which is {}; it names the type of an array that has none, or the "
      "floating-point format of a log's numbers",
      options.type->name, file.name, file.kind_text());
}

Result diff_result(const Comparison& comparison) {
  Result result = comparison.result;
  if (result.verdict == Verdict::inconclusive) return result;
  result.digest = digest_of({comparison.sides[0].digest, comparison.sides[1].digest});
  result.edit<DriftDetails>().numbers = comparison.sides[1].first_numbers();
  return result;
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
  const StoredArray one = raw_array(a, {"byte"});
  const StoredArray other = raw_array(b, {"byte"});
  if (one.count == other.count) return {compare_arrays(one, other)};
  return {unpaired(
      &one, &other,
      fmt::format("it has {}, where it had {}", plural(other.count, "byte"), with_commas(one.count)))};
}

}  // namespace lastbit::drift
