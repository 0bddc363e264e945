// Inputs past their limits, and outputs that cannot be written.
#include "tests/harness.h"

namespace lastbit::test {
namespace {

class Limits : public WithFiles {
 protected:
  // It takes no room on the disk.
  std::string vast(const std::string& name, const std::string& start = "") {
    std::filesystem::resize_file(file(name, start), std::uintmax_t{3} << 30U);
    return path(name);
  }

  static void expect_refused(const Strings& arguments, const std::string& reason) {
    const Ran ran = lastbit(arguments);
    EXPECT_EQ(ran.status, 2) << join_words(arguments).substr(0, 200);
    EXPECT_THAT(ran.errors, HasSubstr(reason));
  }
};

TEST_F(Limits, EachKindOfInputIsRefusedPastItsOwn) {
  expect_refused({"report", vast("r.json", "{")}, "256 MiB");
  expect_refused({"list", "--baseline", "/dev/zero"}, "256 MiB");
  expect_refused({"report", file("deep.json", std::string(1'000'000, '['))}, "32 levels");
  expect_refused({"list", "--flag-sets", "/dev/zero"}, "1 MiB");
  expect_refused({"check", vast("f.h") + ":f", "--as", "fmin.f32"}, "16 MiB");
  expect_refused({"inspect", vast("k.ptx")}, "512 MiB");
  expect_refused({"sparse", vast("m.mtx")}, "longer than");
  expect_refused({"solve", "poisson2d:2", "--rhs", vast("b.txt")}, "b.txt");
  expect_refused({"explain", std::string(5000, '(') + "a" + std::string(5000, ')'), "a=1", "--got", "1"},
                 "expression");
  const std::string log = file("a.log", "1\n");
  expect_refused({"diff", log, log, "--ignore", "((a{99}){99}){99}"}, "repetition");
  expect_refused({"diff", log, log, "--ignore", R"((a*)*\1)"}, "invalid escape");
}

TEST_F(Limits, AReportIsReadAsPeopleSaveIt) {
  const std::string sample = "tests/reports/samples/schema-1-check.json";
  const std::vector<Result> clean = lastbit_json({"report", sample}).report.results;
  ASSERT_THAT(clean, Not(ElementsAre()));
  for (const char* save :
       {"gzip", "iconv -t UTF-16", "sed 's/$/\\r/'", R"(sed '1s/^/\xef\xbb\xbf/')", "tr -d '\\n'"}) {
    ASSERT_TRUE(
        run({.words = {"sh", "-c", save + (" <" + sample + " >" + quote_word(path("saved")))}}).succeeded());
    EXPECT_EQ(lastbit_json({"report", path("saved")}).report.results, clean) << save;
  }
}

TEST_F(Limits, ANewerSchemaIsRefusedWhateverItHolds) {
  expect_refused({"report", file("new.json", R"({"schema": 2, "findings": {}})")}, "a newer lastbit");
  expect_refused({"sweep", "fmin.f32", "--resume",
                  file("new.ck", R"({"schema": 1, "results": [], "partial": {"version": 2}})")},
                 "a newer lastbit");
}

// A limit on file size fails a write halfway, as a full disk does.
TEST_F(Limits, AFullDiskIsAnErrorThatLeavesTheOldFileWhole) {
  for (const char* option : {"--json", "--html", "--junit"}) {
    const std::string old = file("out/report", "");
    lastbit({"explain", "a", "a=1", "--got", "1", option, old});
    const std::string contents = read_file(old);
    EXPECT_NE(contents, "");
    const Finished ran = run({.words = {"sh", "-c", "ulimit -f 8; exec \"$@\"", "sh", helper_path("lastbit"),
                                        "report", "reports/baselines/h100.json", option, old}});
    EXPECT_EQ(describe_status(ran.status), "exited with status 2");
    EXPECT_THAT(ran.errors, HasSubstr("cannot write '" + old + "'"));
    EXPECT_EQ(read_file(old), contents);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(path("out")), {}), 1);
  }
  expect_refused({"list", "--html", "/dev/full"}, "No space left");
}

TEST_F(Limits, NoOutputIsWrittenOverAnInputOrAnother) {
  const std::string report = file("r.json", read_file("tests/reports/samples/schema-1-check.json"));
  expect_refused({"check", file("f.h", "") + ":ns::f", "--as", "fmin.f32", "--json", path("f.h")},
                 "a file of its own");
  expect_refused({"list", "--baseline", report, "--html", report}, "a file of its own");
  expect_refused({"report", report, "--junit", report}, "a file of its own");
  expect_refused({"sweep", "fmin.f32", "--flags"}, "--flags needs a value");
  expect_refused({"list", "--json", path("a"), "--html", path("./a")}, "a file of its own");
  expect_refused({"sweep", "fmin.f32", "--json", path("a"), "--resume", path("a")}, "a file of its own");
}

}  // namespace
}  // namespace lastbit::test
