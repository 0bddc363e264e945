// Runs the files of tests/cases, whose README gives their form.
#include <nlohmann/json.hpp>

#include "reports/json/json.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

// A field of the result, as a case file writes it.
std::string field_of(const Ran& ran, std::size_t index, const std::string& key) {
  if (key == "status") return std::to_string(ran.status);
  if (key == "errors") return ran.errors;
  if (key == "causes")
    return ran.report.results.at(index).causes.empty() ? "none"
                                                       : join(causes_of(ran.report.results[index]), " ");
  if (key == "kinds") {
    Strings kinds = kinds_of(ran.report.results.at(index));
    std::ranges::sort(kinds);
    return join(kinds, " ");
  }
  const auto result = nlohmann::json::parse(to_json(ran.report)).at("results").at(index);
  const auto value = result.value(nlohmann::json::json_pointer("/" + key), nlohmann::json());
  Strings words;
  for (const auto& item : value) words.push_back(item.is_string() ? item.get<std::string>() : item.dump());
  return words.empty() ? "none" : join(words, " | ");
}

void run_cases(const Path& file, const Strings& more) {
  Ran ran;
  std::string command;
  std::size_t index = 0;
  int checked = 0;
  for (const std::string& line : lines_of(read_file(file))) {
    const std::size_t colon = line.find(": ");
    if (!line.starts_with("//   ") || colon == std::string::npos) continue;
    const std::string key(trim(line.substr(2, colon - 2)));
    const std::string value = line.substr(colon + 2);
    if (key == "run") {
      command = value;
      ran = lastbit_json(joined(split_words(replaced(value, "THIS", file.string())), more));
      index = 0;
    } else if (key == "result") {
      index =
          std::isdigit(value[0]) != 0 ? std::stoul(value) : &ran.result(value) - ran.report.results.data();
    } else {
      const bool is_denied = key.starts_with("not ");
      const std::string found = field_of(ran, index, key.substr(is_denied ? 4 : 0));
      EXPECT_NE(glob_matches(value, found), is_denied) << command << "\n"
                                                       << key << ": " << value << "\nfound: " << found << "\n"
                                                       << ran.errors;
      ++checked;
    }
  }
  EXPECT_GT(checked, 0);
}

Strings cases_in(const std::string& folder) {
  Strings names;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator("tests/cases/" + folder, absent))
    names.push_back(entry.path());
  std::ranges::sort(names);
  return names;
}

using FunctionCase = ::testing::TestWithParam<std::tuple<std::string, std::string>>;
using ExpressionCase = ::testing::TestWithParam<std::string>;

TEST_P(FunctionCase, GetsItsVerdict) {
  const auto& [file, target] = GetParam();
  SKIP_UNLESS(target == "cpu" || has_gpu(), "a GPU");
  run_cases(file, {"--target", target});
}

TEST_P(ExpressionCase, GetsItsVerdict) { run_cases(GetParam(), {}); }

INSTANTIATE_TEST_SUITE_P(Target, FunctionCase,
                         ::testing::Combine(::testing::ValuesIn(cases_in("functions")),
                                            ::testing::Values("cpu", "cuda")),
                         [](const auto& instance) {
                           return Path(std::get<0>(instance.param)).stem().string() + "_" +
                                  std::get<1>(instance.param);
                         });
INSTANTIATE_TEST_SUITE_P(Explain, ExpressionCase, ::testing::ValuesIn(cases_in("expressions")),
                         [](const auto& instance) { return Path(instance.param).stem().string(); });

}  // namespace
}  // namespace lastbit::test
