// Small edits to the functions in a file of subjects.
#pragma once

#include <algorithm>
#include <random>
#include <regex>
#include <string>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace lastbit::mutation {

struct Edit {
  const char* pattern;
  const char* replacement;
};

inline const std::vector<Edit> edits{
    // Constants and signs
    {R"(\b(\d+\.\d+)f)", "($1f * 1.0000002f + 1e-30f)"},
    {R"(\b(\d\.\d+)f)", "(-$1f)"},
    {R"(0\.1;)", "0.1f;"},
    {R"(\b(16|32767|31|7)\b(?!\.|:))", "($1 - 1)"},
    {R"(([ (])([abc])\b)", "$1(-$2)"},
    {R"(([ (])([abc])\b)", "$1__builtin_fabsf($2)"},
    {R"(-([a-z]))", "$1"},
    // Operators and operands
    {R"( \+ )", " - "},
    {" - ", " + "},
    {R"( \* )", " / "},
    {" / ", " * "},
    {R"( \+= )", " -= "},
    {" & 1", " | 1"},
    {R"(\b([a-z]+) ([-/*<>]) ([a-z]+)\b(?![\[(]|; \+\+))", "$3 $2 $1"},
    {R"(([ (])a\b)", "$1c"},
    {R"(\(head - (.*)\) \+ tail)", "head - ($1 - tail)"},
    // Comparisons and loops
    {" < ", " <= "},
    {" > ", " >= "},
    {" ([<>])= ", " $1 "},
    {R"(int (\w) = 0;)", "int $1 = 1;"},
    {R"(int i = 0; i < n; \+\+i)", "int i = n - 1; i >= 0; --i"},
    {R"(case (\d):)", "case 1$1:"},
    // Loads and stores
    {R"(\b([pq])\[(\w)\])", "$1[$2 + 1]"},
    {R"(  q\[\d\] = .*;)", ""},
    {R"(\bp\[)", "q["},
    // Casts and intrinsics
    {"static_cast<double>", "static_cast<float>"},
    {"static_cast<int>", "__builtin_rintf"},
    {"const unsigned", "const int"},
    {"fminf", "fmaxf"},
    {"floorf|ceilf", "truncf"},
    {"__builtin_(fabsf|sqrtf)", ""},
    {R"(__builtin_fmaf\(a, b, )", "(a * b + "},
    {"_rn", "_rz"},
    {"__expf", "expf"},
    {"__hadd", "__hsub"},
    {"__shfl_xor", "__shfl_down"},
};

struct Mutant {
  std::size_t subject = 0;
  std::string body;
};

// The text between the braces of each.
inline Strings bodies_in(const Path& file) {
  Strings bodies;
  bool is_inside = false;
  for (const std::string& line : lines_of(read_file(file))) {
    is_inside = is_inside && line != "}";
    if (is_inside) bodies.back() += line + "\n";
    if (line.starts_with("SUBJECT(")) bodies.emplace_back();
    is_inside = is_inside || line.starts_with("SUBJECT(");
  }
  return bodies;
}

// Each has one edit, at one place.
inline std::vector<Mutant> mutants_of(const Strings& bodies, std::size_t count, unsigned seed) {
  std::vector<Mutant> all;
  for (const Edit& edit : edits) {
    const std::regex pattern(edit.pattern);
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      const std::string& body = bodies[i];
      for (std::sregex_iterator match(body.begin(), body.end(), pattern), end; match != end; ++match) {
        all.push_back({i, body.substr(0, match->position()) + match->format(edit.replacement) +
                              body.substr(match->position() + match->length())});
      }
    }
  }
  std::mt19937 random(seed);
  for (std::size_t i = 0; i < all.size(); ++i) std::swap(all[i], all[i + (random() % (all.size() - i))]);
  all.resize(std::min(count, all.size()));
  return all;
}

// With other names for its variables, and each statement on another line.
inline std::string disguised(const std::string& body) {
  const std::regex variable(
      R"(\b(sum|head|tail|root|low|lost|term|next|best|row|bits|rounded|product|weights|tile|i|j)\b)");
  return "\n\n" + replaced(std::regex_replace(body, variable, "other_$1"), ";\n", ";\n  // Moved.\n\n");
}

inline const std::string unrelated_function =
    "SUBJECT(unrelated) {\n  static constexpr float steps[4] = {6.5f, 0.7f, 11.0f, 13.0f};\n"
    "  return steps[n & 3] * a + 0.37f;\n}\nKERNEL(unrelated)\n";

}  // namespace lastbit::mutation
