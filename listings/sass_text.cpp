#include "listings/sass_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "listings/dataflow.h"

namespace lastbit::sass {
namespace {

bool is_predicate(std::string_view operand) { return operand.starts_with('P') || operand.starts_with("UP"); }

Line parse_instruction(std::string_view text) {
  Line line;
  text = trim(text.substr(0, text.find(';')));
  if (text.starts_with('@')) text = trim(text.substr(std::min(text.find(' '), text.size())));
  line.mnemonic = text.substr(0, text.find(' '));
  line.modifiers = split(line.mnemonic, '.');
  line.opcode = replaced(replaced(line.modifiers.front(), "_32I", ""), "32I", "");
  line.operands = split_operands(text.substr(line.mnemonic.size()));
  line.operands.erase(line.operands.begin(), std::ranges::find_if_not(line.operands, is_predicate));
  return line;
}

// `//## File "a.cu", line 8 inlined at ...` gives "a.cu:8".
std::string location_in(std::string_view comment) {
  const std::size_t open = comment.find('"') + 1;
  const std::size_t close = comment.find("\", line ", open);
  if (close == std::string_view::npos) return "";
  return fmt::format("{}:{}", comment.substr(open, close - open),
                     std::atoi(std::string(comment.substr(close + 8)).c_str()));
}

// A label has the address of the instruction after it.
void add_statement(std::vector<Statement>& statements, Statement statement, const Strings& locations) {
  for (auto own = statements.rbegin(); own != statements.rend() && own->is_label; ++own)
    own->address = statement.address;
  const std::shared_ptr<const Strings> last = statements.empty() ? nullptr : statements.back().locations;
  statement.locations = last && *last == locations ? last : std::make_shared<Strings>(locations);
  statements.push_back(std::move(statement));
}

}  // namespace

std::string Line::atomic_format() const {
  for (const auto& [modifier, format] :
       {std::pair{".F32", "f32"}, {".F64", "f64"}, {".F16", "f16"}, {".BF16", "bf16"}}) {
    if (is_atomic() && contains(mnemonic, modifier)) return format;
  }
  return "";
}

bool is_helper(std::string_view name) { return contains(name, "__cuda_sm") || contains(name, "__internal"); }

void for_each_section(std::string_view text, const std::function<void(const Section&)>& take) {
  Section section;
  Strings locations;
  bool locations_used = false;
  bool in_helper = false;
  long first_parameter = 0x160;
  int level = 0;
  std::string announced;  // The label that the latest section of code would open with.
  for (const std::string& raw : lines_of(text)) {
    const std::string_view line = trim(raw);
    // A cubin from CUDA 12, as Triton's are, has flags in place of a target.
    const std::string_view mark = line.starts_with(".headerflags") ? "EF_CUDA_SM" : "sm_";
    if ((line.starts_with(".target") || line.starts_with(".headerflags")) && contains(line, mark)) {
      level = std::atoi(raw.c_str() + raw.find(mark) + mark.size());
      if (level >= 90) first_parameter = level >= 100 ? 0x380 : 0x210;
    } else if (line.starts_with("//## File")) {
      if (std::exchange(locations_used, false)) locations.clear();
      locations.push_back(location_in(line));
    } else if (line.starts_with(".section") && contains(line, ".text.")) {
      const std::size_t start = line.find(".text.") + 6;
      announced = std::string(line.substr(start, line.find(',') - start)) + ":";
    } else if ((line.starts_with(".text.") && line.ends_with(':')) ||
               (!announced.empty() && line == announced)) {
      // cuBLAS's kernels for Hopper have only their own name for a label.
      const std::string_view label = line.substr(line.starts_with(".text.") ? 6 : 0);
      announced.clear();
      if (label == section.symbol + ":" && section.lines.empty()) continue;
      if (!section.symbol.empty()) take(section);
      section = {std::string(label.substr(0, label.size() - 1)), {}, first_parameter, level};
      in_helper = is_helper(section.symbol);
      locations.clear();
    } else if (line.ends_with(':')) {
      // Helpers may follow the kernel, in its own section.
      if (line.starts_with('$')) in_helper = is_helper(line);
      section.lines.emplace_back();
      section.statements.push_back({std::string(line.substr(0, line.size() - 1)), true});
    } else if (line.starts_with("/*") && contains(line, ";")) {
      const std::string_view rest = line.substr(line.find("*/") + 2);
      const std::uint64_t address = std::strtoull(std::string(line.substr(2, 16)).c_str(), nullptr, 16);
      add_statement(section.statements, {std::string(trim(rest.substr(0, rest.find(';')))), false, address},
                    locations);
      locations_used = true;
      if (in_helper) continue;
      section.lines.push_back(parse_instruction(rest));
      section.lines.back().locations = locations;
      section.lines.back().address = address;
    }
  }
  if (!section.symbol.empty()) take(section);
}

}  // namespace lastbit::sass
