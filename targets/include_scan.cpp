#include "targets/include_scan.h"

#include <algorithm>
#include <set>

#include "support/files.h"
#include "support/hash.h"
#include "support/unicode.h"

namespace lastbit {
namespace {

// The values of an option that may be spelled "-Ivalue", "-I value", "-I=value" or "--long=value".
Strings option_values(const Strings& flags, std::initializer_list<std::string_view> spellings) {
  Strings values;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    for (const std::string_view spelling : spellings) {
      if (!flags[i].starts_with(spelling)) continue;
      const std::string rest = flags[i].substr(spelling.size());
      if (!rest.empty()) values.push_back(rest.starts_with('=') ? rest.substr(1) : rest);
      if (rest.empty() && i + 1 < flags.size()) values.push_back(flags[i + 1]);
    }
  }
  return values;
}

// A backslash joins two lines before any directive is read.
std::string with_lines_joined(std::string_view text) {
  std::string whole;
  for (std::size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\')) {
    const std::size_t next = at + (text.substr(at + 1).starts_with('\r') ? 2 : 1);
    const bool joins = text.substr(next).starts_with('\n');
    whole += text.substr(0, joins ? at : at + 1);
    text.remove_prefix(joins ? next + 1 : at + 1);
  }
  return whole.append(text);
}

// What stands before a word on its line, with comments taken out.
std::string without_comments(std::string_view start) {
  std::string text(start);
  for (std::size_t end = text.find("*/"); end != std::string::npos; end = text.find("*/")) {
    const std::size_t open = text.rfind("/*", end);
    const std::size_t first = open == std::string::npos ? 0 : open;
    text.erase(first, end + 2 - first);
  }
  return std::string(trim(text));
}

class Scan {
 public:
  explicit Scan(Strings folders) : folders_(std::move(folders)) {}

  void text(const std::string& contents, const Path& folder) {
    hashes_.push_back(hash_of(contents));
    const std::string spliced = with_lines_joined(contents);
    for (const std::string_view keyword : {"include", "import", "embed"}) follow(spliced, keyword, folder);
  }

  void follow(std::string_view contents, std::string_view keyword, const Path& folder) {
    for (std::size_t at = contents.find(keyword); at != std::string_view::npos;
         at = contents.find(keyword, at + 1)) {
      const std::size_t line = contents.rfind('\n', at) + 1;
      const std::string before = without_comments(contents.substr(line, at - line));
      const bool is_test = before.ends_with("__has_");
      const bool is_directive = before == "#";
      if (!is_test && !is_directive) continue;
      std::string_view rest = contents.substr(at + keyword.size());
      if (rest.starts_with("_next")) rest.remove_prefix(5);
      rest = trim(rest.substr(0, rest.find('\n')));
      if (is_test && !rest.starts_with('(')) continue;
      if (is_test) rest = trim(rest.substr(1));
      if (rest.starts_with('"') || rest.starts_with('<')) {
        header(rest.substr(1, rest.find(rest[0] == '"' ? '"' : '>', 1) - 1), folder);
      } else if (is_directive) {
        complete_ = false;
      }
    }
  }

  // Every file of that name counts, so no search order needs to be mirrored.
  void header(const Path& name, const Path& beside) {
    file(name, beside / name);
    for (const std::string& folder : folders_) file(name, folder / name);
    file(name, name);
  }

  [[nodiscard]] IncludeScan result() const {
    return {complete_ ? std::optional(hash_of_all(hashes_)) : std::nullopt, marked_};
  }

 private:
  void file(const std::string& name, const Path& path) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored)) return;
    const Path real = std::filesystem::canonical(path.has_parent_path() ? path.parent_path() : ".");
    if (!seen_.insert(real / path.filename()).second) return;
    hashes_.push_back(real / path.filename());
    const std::string contents = read_file(path);
    if (!marked_encoding(contents).empty()) marked_.emplace(name, real / path.filename());
    text(as_utf8(contents), real);
  }

  std::map<std::string, Path> marked_;
  Strings folders_;
  Strings hashes_;
  std::set<Path> seen_;
  bool complete_ = true;
};

// Whether the flag can name folders of headers in some way that is not read here.
bool hides_folders(const std::string& flag) {
  return std::ranges::any_of(
      Strings{"@", "--options-file", "-optf", "-Wp,", "-iprefix", "-isysroot", "--sysroot", "--config"},
      [&](const std::string& start) { return flag.starts_with(start); });
}

}  // namespace

Strings include_folders_in(const Strings& flags) { return option_values(flags, {"-I", "--include-path"}); }

IncludeScan scan_includes(const std::string& text, const Strings& flags) {
  Scan scan(joined(include_folders_in(flags),
                   option_values(flags, {"-isystem", "-iquote", "-idirafter", "--include-directory"})));
  scan.text(text, ".");
  for (const std::string& name : option_values(flags, {"-include", "--include", "--pre-include", "-imacros"}))
    scan.header(name, ".");
  IncludeScan result = scan.result();
  if (std::ranges::any_of(flags, hides_folders)) result.hash.reset();
  return result;
}

}  // namespace lastbit
