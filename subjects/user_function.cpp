#include "subjects/user_function.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/errors.h"
#include "support/text.h"
#include "support/unicode.h"
#include "targets/compiler.h"

namespace lastbit {
namespace {

// An identifier, perhaps qualified and with template arguments.
bool is_function_name(std::string_view name) {
  const auto made_of = [](std::string_view text, std::string_view punctuation) {
    return std::ranges::all_of(text, [&](char c) {
      return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(punctuation, {&c, 1});
    });
  };
  const std::size_t open = name.find('<');
  return !name.empty() && open != 0 && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         made_of(name.substr(0, open), "_:") && made_of(name, "_:<>, -") &&
         std::ranges::count(name, '<') == std::ranges::count(name, '>');
}

// The last colon that is not half of a "::".
std::size_t separator_in(std::string_view text) {
  for (std::size_t end = text.size(); end > 0; --end) {
    if (text[end - 1] != ':') continue;
    if (end < 2 || text[end - 2] != ':') return end - 1;
    --end;
  }
  return std::string_view::npos;
}

}  // namespace

std::string file_of_function(const std::string& text) { return text.substr(0, separator_in(text)); }

UserFunction parse_user_function(const std::string& text) {
  const std::size_t colon = separator_in(text);
  if (colon == std::string::npos || colon == 0) {
    throw InputError("'{}' is not FILE:FUNCTION; write it like convert.h:to_bf16", text);
  }
  const std::string file = text.substr(0, colon);
  const std::string name = text.substr(colon + 1);
  if (!is_function_name(name)) throw InputError("'{}' is not the name of a function", name);
  if (const std::string_view encoding = marked_encoding(read_file(file, 16 * mebibyte));
      !encoding.empty() && encoding != "UTF-8")
    throw InputError("'{}' is saved as {}, which compilers do not read; save it as UTF-8", file, encoding);
  return {std::filesystem::absolute(file), name};
}

std::string user_function_text(const UserFunction& function) {
  return fmt::format(
      "#include <targets/shims/before_user.h>\n{}#include <targets/shims/after_user.h>\n#define "
      "LASTBIT_FUNCTION {}\n",
      include_line(function.file), function.name);
}

void refuse_with_log(const UserFunction& function, const std::string& subject, const std::string& log) {
  const std::string error = first_error(log);
  const bool in_our_lines = !contains(error, function.file.filename().string());
  const bool undeclared = contains(error, "not declared") || contains(error, "undeclared") ||
                          contains(error, "is undefined") || contains(error, "member") ||
                          contains(error, "not been declared");
  const bool ours =
      contains(error, "<stdin>") || contains(error, "lastbit.cu") || contains(error, "/subjects/kernels/");
  if (in_our_lines && ours && undeclared) {
    throw InputError(
        "'{}' declares no function named '{}'; give its full name, with any namespace, and any -D that it "
        "needs",
        function.file.string(), function.name);
  }
  if (contains(log, "calling a __host__ function")) {
    throw InputError(
        "{} is a host function, which nvcc cannot call on a GPU; mark it __device__, or leave out --compiler "
        "to use NVRTC",
        subject);
  }
  // Once the user's file has an error, those in the adapter only repeat it.
  Strings lines = lines_of(log);
  const auto first = std::ranges::find(lines, error);
  if (!ours) {
    lines.erase(std::find_if(first, lines.end(),
                             [](const std::string& line) {
                               return contains(line, "<stdin>") || contains(line, "lastbit.cu") ||
                                      contains(line, "/subjects/kernels/");
                             }),
                lines.end());
  }
  std::erase_if(lines, [](const std::string& line) { return contains(line, "from <stdin>"); });
  if (lines.size() > 30) lines.resize(30);
  throw InputError("{} does not compile:\n{}", subject, join(lines, "\n"));
}

}  // namespace lastbit
