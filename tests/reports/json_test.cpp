#include "reports/json/json.h"

#include <nlohmann/json.hpp>

#include "support/errors.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

TEST(Json, EveryStoredReportOpensWhole) {
  int count = 0;
  for (const char* folder : {"reports/baselines", "tests/reports/samples"}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      const std::string text = read_file(entry.path());
      const nlohmann::json written = nlohmann::json::parse(to_json(report_from_json(text, "sample")));
      for (const nlohmann::json& edit : nlohmann::json::diff(nlohmann::json::parse(text), written))
        EXPECT_EQ(edit["op"], "add") << entry.path() << edit.dump();
      ++count;
    }
  }
  EXPECT_GE(count, 2);
}

TEST(Json, AZeroCountIsWrittenAndAMissingOneIsNot) {
  const std::string text = to_json({.results = {{.id = "x", .mismatches = 0}}});
  EXPECT_THAT(text, HasSubstr("\"mismatches\": 0"));
  EXPECT_THAT(text, Not(HasSubstr("checked")));
}

TEST(Json, ABadReportGetsAnErrorThatNamesThePlace) {
  const auto error = [](const std::string& text) {
    return message_of<InputError>([&] { report_from_json(text, "r.json"); });
  };
  EXPECT_THAT(error("{\"schema\": 1,\n\"results\": ["), HasSubstr("line 2"));
  EXPECT_THAT(error(R"({"schema": 2, "results": []})"), HasSubstr("schema is 2"));
  EXPECT_THAT(error(R"({"schema": 1, "results": [{"id": "x", "verdict": "ok"}]})"),
              HasSubstr("results[0].verdict"));
  EXPECT_THAT(error("[]"), HasSubstr("'r.json'"));
  EXPECT_THAT(error(std::string(100000, '[')), HasSubstr("nested"));
}

}  // namespace
}  // namespace lastbit::test
