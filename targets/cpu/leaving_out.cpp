#include "targets/cpu/leaving_out.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <map>

#include <ranges>
#include "targets/compiler.h"

namespace lastbit {
namespace {

constexpr std::string_view stub_prefix = "lastbit_left_out_";
constexpr int most_rounds = 16;

// "FILE:LINE:COLUMN: error: ...", or from the assembler "FILE:LINE: Error: ...".
struct Complaint {
  std::string file;
  std::size_t line = 0;
  std::size_t column = 0;
  std::string text;
};

std::vector<Complaint> complaints_in(const std::string& log) {
  std::vector<Complaint> all;
  for (const std::string& text : lines_of(log)) {
    const std::size_t end =
        std::min({text.find(": error: "), text.find(": Error: "), text.find(": sorry, ")});
    if (end == std::string::npos) continue;
    Complaint own{text.substr(0, end), 0, 0, text};
    for (int numbers = 0; numbers < 2; ++numbers) {
      const std::size_t colon = own.file.find_last_not_of("0123456789");
      if (colon == std::string::npos || own.file[colon] != ':' || colon + 1 == own.file.size()) break;
      own.column = std::exchange(own.line, std::strtoull(&own.file[colon + 1], nullptr, 10));
      own.file.resize(colon);
    }
    all.push_back(own);
  }
  return all;
}

// Where it lies in the preprocessed text, by its line markers. A macro may spread one line over several.
std::vector<std::string_view> lines_for(const Complaint& complaint, std::string_view text) {
  const std::string name = '"' + replaced(replaced(complaint.file, "\\", "\\\\"), "\"", "\\\"") + '"';
  std::vector<std::string_view> found;
  std::size_t number = 0;
  bool is_in_file = false;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    at += line.size() + 1;
    if (line.starts_with("# ")) {
      number = std::strtoull(std::string(line.substr(2, 12)).c_str(), nullptr, 10);
      is_in_file = contains(line, name);
    } else if (number++ == complaint.line && is_in_file && !trim(line).empty()) {
      found.push_back(line);
    }
  }
  return found;
}

class Pruner {
 public:
  Pruner(std::string text, const std::vector<Path>& kept) : text_(std::move(text)), kept_(kept) {}

  [[nodiscard]] const std::string& text() const { return text_; }

  // x86 takes PTX's constraint for a float as its own for the x87, and Clang then crashes.
  void leave_out_float_assembly() {
    for (const std::vector<Declaration> all = declarations_in(text_);
         const Declaration& own : std::views::reverse(all)) {
      const std::string_view body = part(own.body, own.end);
      if (contains(body, "asm") &&
          (contains(body, "\"=f\"") || contains(body, "\"+f\"") || contains(body, "\"f\"(")))
        remove(own, fmt::format("error: '{}' has inline assembly",
                                trim(lines_of(part(own.begin, own.body)).back())));
    }
  }

  // False if nothing in the log can be left out.
  bool leave_out(const std::string& log) {
    const std::vector<Declaration> declarations = declarations_in(text_);
    std::map<std::size_t, std::pair<Declaration, std::string>, std::greater<>> cuts;
    for (const Complaint& complaint : complaints_in(log)) {
      const auto is_under = [&](const Path& folder) { return complaint.file.starts_with(folder.string()); };
      if (complaint.file == "<stdin>" || std::ranges::any_of(kept_, is_under)) continue;
      const std::optional<std::size_t> place = place_of(complaint);
      if (!place) continue;
      const auto own = std::ranges::upper_bound(declarations, *place, {}, &Declaration::end);
      if (own == declarations.end() || own->begin > *place ||
          contains(part(own->body, own->end), stub_prefix))
        continue;
      Declaration cut = *own;
      if (*place < cut.body) cut.body = cut.end;
      cuts.try_emplace(cut.begin, cut, complaint.text);
    }
    for (const auto& [begin, cut] : cuts) remove(cut.first, cut.second);
    return !cuts.empty();
  }

  // The log, or if it is only about what was left out, why that was.
  [[nodiscard]] std::string explained(const std::string& log) const {
    if (const std::size_t at = log.find(stub_prefix); at != std::string::npos) {
      const std::size_t number = std::strtoull(&log[at + stub_prefix.size()], nullptr, 10);
      if (number < reasons_.size())
        return reasons_[number] +
               "\nIf that is inline PTX or a part of CUDA, lastbit does not emulate it on the cpu; check the "
               "function on a "
               "GPU.";
    }
    const Strings quoted = split(first_error(log), '\'');
    for (const auto& [declaration, reason] : dropped_) {
      if (quoted.size() > 2 && contains(declaration, " " + quoted[1] + "(")) return reason;
    }
    return log;
  }

 private:
  [[nodiscard]] std::string_view part(std::size_t begin, std::size_t end) const {
    return std::string_view(text_).substr(begin, end - begin);
  }

  [[nodiscard]] std::optional<std::size_t> place_of(const Complaint& complaint) const {
    std::optional<std::size_t> place;
    for (const std::string_view line : lines_for(complaint, text_)) {
      const std::size_t column = complaint.column == 0 ? line.find("asm") : complaint.column - 1;
      const bool is_on_a_token = column < line.size() && line[column] != ' ';
      if (is_on_a_token || !place)
        place = (line.data() - text_.data()) + (is_on_a_token ? column : line.find_last_not_of(" ;}") + 1);
      if (is_on_a_token) break;
    }
    return place;
  }

  // Line markers stay, and so does each line's place.
  void blank(std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; ++at) {
      if (text_.compare(at, 3, "\n# ") == 0)
        at = text_.find('\n', at + 1) - 1;
      else if (text_[at] != '\n')
        text_[at] = ' ';
    }
  }

  void remove(const Declaration& declaration, const std::string& reason) {
    if (declaration.body == declaration.end) {
      dropped_.emplace_back(part(declaration.begin, declaration.end), reason);
      return blank(declaration.begin, declaration.end);
    }
    blank(declaration.body, declaration.end);
    text_.insert(declaration.body, fmt::format("{{ void {0}{1}(); {0}{1}(); __builtin_unreachable(); }}",
                                               stub_prefix, reasons_.size()));
    reasons_.push_back(reason);
    if (const std::size_t word = part(declaration.begin, declaration.body).find("constexpr ");
        word != std::string::npos)
      text_.replace(declaration.begin + word, 9,
                    contains(part(declaration.begin, declaration.body), "inline") ? "" : "inline");
  }

  std::string text_;
  const std::vector<Path>& kept_;
  Strings reasons_;  // For each function whose body is gone.
  std::vector<std::pair<std::string, std::string>> dropped_;
};

}  // namespace

std::string build_leaving_out(std::string text, const std::vector<Path>& kept,
                              const std::function<std::string(const std::string&)>& build) {
  Pruner pruner(std::move(text), kept);
  pruner.leave_out_float_assembly();
  for (int round = 0;; ++round) {
    try {
      return build(pruner.text());
    } catch (const CompileError& error) {
      if (round == most_rounds || !pruner.leave_out(error.what()))
        throw CompileError(pruner.explained(error.what()));
    }
  }
}

}  // namespace lastbit
