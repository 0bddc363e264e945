#include "listings/ptx/module.h"

#include <algorithm>
#include <cctype>

#include "listings/dataflow.h"
#include "support/errors.h"

namespace lastbit::ptx {
namespace {

constexpr long largest_object = 1L << 20U;

Strings words_of(std::string_view text) {
  Strings words = split(text, ' ');
  std::erase(words, "");
  return words;
}

class Splitter {
 public:
  std::vector<Statement> split_all(std::string_view text) {
    for (const std::string& raw : lines_of(text)) {
      const std::string line = without_comments(raw);
      const Strings words = words_of(line);
      // Whether this is a directive that ends with its line instead of a semicolon.
      const bool is_note =
          !words.empty() &&
          contains(Strings{".loc", ".file", ".version", ".target", ".address_size"}, words[0]);
      if (!is_note) std::ranges::for_each(line + " ", [&](char c) { take(c); });
      ++line_;
    }
    return std::move(statements_);
  }

 private:
  std::string without_comments(const std::string& raw) {
    std::string line;
    for (std::size_t i = 0; i < raw.size(); ++i) {
      const std::string_view pair = std::string_view(raw).substr(i, 2);
      if (!in_comment_ && pair == "//") break;
      if (pair == (in_comment_ ? "*/" : "/*")) {
        in_comment_ = !in_comment_;
        ++i;
      } else if (!in_comment_) {
        line += std::isspace(static_cast<unsigned char>(raw[i])) != 0 ? ' ' : raw[i];
      }
    }
    return line;
  }

  void finish() {
    if (!text_.empty()) statements_.push_back({std::string(trim(text_)), first_line_});
    text_.clear();
  }

  void take(char c) {
    if (c == ' ' && (text_.empty() || text_.back() == ' ')) return;
    if (text_.empty()) first_line_ = line_;
    const bool is_heading = depth_ == 0 && !contains(text_, "=");
    if (c == ';') {
      finish();
      lists_ = 0;
    } else if (lists_ == 0 && (c == '}' || (c == '{' && (text_.empty() || is_heading)))) {
      finish();
      statements_.push_back({std::string(1, c), line_});
      depth_ += c == '{' ? 1 : -1;
    } else {
      lists_ += static_cast<int>(c == '{') - static_cast<int>(c == '}');
      text_ += c;
      // A label is one word, and a modifier such as shared::cta follows a dot.
      if (c == ':' && !contains(text_, ".") && words_of(text_).size() <= 2) finish();
    }
  }

  std::vector<Statement> statements_;
  std::string text_;
  std::uint64_t line_ = 0;
  std::uint64_t first_line_ = 0;
  int depth_ = 0;
  int lists_ = 0;
  bool in_comment_ = false;
};

// Takes a list in parentheses from the front of the text, if one is there.
std::vector<Declaration> take_list(std::string_view& text) {
  std::vector<Declaration> all;
  text = trim(text);
  if (!text.starts_with('(')) return all;
  const std::size_t close = std::min(text.find(')'), text.size() - 1);
  for (const std::string& own : split(text.substr(1, close - 1), ','))
    append(all, declarations_in(std::string(trim(own))));
  text = trim(text.substr(close + 1));
  return all;
}

void define_variable(flow::Program& program, const std::shared_ptr<Module>& module,
                     const Declaration& variable, const std::string& contents) {
  flow::Definition data{flow::Definition::Kind::data, readable_name(variable.name)};
  // Compilers name strings and tables of their own so.
  const bool is_compilers = variable.name.starts_with('$') || variable.name.starts_with("__unnamed");
  if (!is_compilers) {
    data.variable = static_cast<int>(program.variables.size());
    program.variables.push_back({data.name, flow::hash_text(variable.shape + contents)});
  }
  module->symbols[variable.name] =
      program.declare(variable.name, data, [module, variable, contents](flow::Code& code) {
        flow::Operands parts{flow::named(variable.shape)};
        std::string words = contents;
        std::ranges::replace_if(words, [](char c) { return contains("{}(),+", {&c, 1}); }, ' ');
        for (const std::string& word : words_of(words)) {
          const auto known = module->symbols.find(word);
          parts.push_back(known == module->symbols.end() ? flow::named(word) : flow::symbol(known->second));
        }
        code.end("data", parts);
      });
}

}  // namespace

std::uint32_t size_of_type(const std::string& word) {
  if (word == "pred") return 4;
  const std::size_t digits = word.find_first_of("0123456789");
  if (digits == std::string::npos ||
      !contains(Strings{"b", "u", "s", "f", "bf", "tf"}, word.substr(0, digits)))
    return 0;
  return std::clamp(leading_number(word.substr(digits)) / 8, 1L, 16L) * (word.ends_with("x2") ? 2 : 1);
}

std::vector<Declaration> declarations_in(const std::string& text) {
  Declaration common;
  std::string names;
  std::uint32_t lanes = 1;
  for (const std::string& word : words_of(replaced(text.substr(0, text.find('=')), ".", " ."))) {
    if (contains(Strings{".reg", ".param", ".local", ".shared", ".global", ".const", ".texref", ".surfref"},
                 word)) {
      if (common.space.empty()) common.space = word;
    } else if (word == ".v2" || word == ".v4") {
      lanes = word == ".v2" ? 2 : 4;
    } else if (word.starts_with('.')) {
      common.size = std::max(common.size, size_of_type(word.substr(1)));
    } else if (std::isdigit(static_cast<unsigned char>(word[0])) == 0) {
      names += word;
    }
  }
  std::vector<Declaration> all;
  if (common.space.empty() || !text.starts_with('.') || contains(text.substr(0, text.find('=')), "("))
    return all;
  for (const std::string& name : split(names, ',')) {
    Declaration& own = all.emplace_back(common);
    const std::size_t end = std::min(name.find_first_of("<["), name.size());
    own.name = name.substr(0, end);
    own.shape = common.space + std::to_string(common.size * lanes) + name.substr(end);
    const long number =
        end == name.size() ? 1 : std::clamp(leading_number(name.substr(end + 1)), 1L, largest_object);
    own.count = contains(name, "<") ? number : 0;
    own.size =
        std::clamp<long>(long{common.size} * lanes * (contains(name, "[") ? number : 1), 1, largest_object);
  }
  return all;
}

void define_routines(Listing& listing, std::string_view text,
                     std::vector<std::shared_ptr<const Strings>> locations) {
  const auto program = std::make_shared<flow::Program>("PTX");
  const auto module = std::make_shared<Module>(Module{.locations = std::move(locations)});
  const std::vector<Statement> statements = Splitter().split_all(text);
  for (std::size_t i = 0; i < statements.size(); ++i) {
    const std::string& heading = statements[i].text;
    if (!heading.starts_with('.'))
      throw InputError("it is not PTX: line " + std::to_string(statements[i].line + 1) +
                       " is no declaration");
    if (i + 1 == statements.size() || statements[i + 1].text != "{") {
      const std::string contents = heading.substr(std::min(heading.find('='), heading.size()));
      for (const Declaration& variable : declarations_in(heading)) {
        if (!contains(heading, ".extern")) {
          define_variable(*program, module, variable, contents);
        } else if (variable.space == ".shared") {
          module->symbols[variable.name] = program->external("dynamic shared memory");
        }
      }
      continue;
    }
    const auto function = std::make_shared<Function>();
    for (int depth = 0; ++i < statements.size();) {
      depth += static_cast<int>(statements[i].text == "{") - static_cast<int>(statements[i].text == "}");
      function->body.push_back(statements[i]);
      if (depth == 0) break;
    }
    const std::size_t keyword = std::min(heading.find(".entry"), heading.find(".func"));
    if (keyword == std::string::npos) continue;
    std::string_view rest =
        std::string_view(heading).substr(std::min(heading.find_first_of(" (", keyword), heading.size()));
    function->results = take_list(rest);
    const std::string symbol(rest.substr(0, rest.find_first_of(" (")));
    rest.remove_prefix(symbol.size());
    function->parameters = take_list(rest);
    const std::string name = readable_name(symbol);
    module->symbols[symbol] = program->declare(symbol, {.name = name}, [module, function](flow::Code& code) {
      lift_function(code, *module, *function);
    });
    listing.push_back({.name = name, .program = program, .definition = module->symbols[symbol]});
  }
}

}  // namespace lastbit::ptx
