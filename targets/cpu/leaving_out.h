// Builds a source of which some parts do not compile, by leaving those out. A function keeps its declaration,
// and its body becomes a call of one that does not exist, so the link fails if anything still needs it.
#pragma once

#include <functional>
#include <string>

#include "support/files.h"

namespace lastbit {

// `build` throws CompileError. The text is preprocessed, and nothing is left out of the files in `kept`.
// Throws a CompileError with the error of whatever is needed and does not compile.
std::string build_leaving_out(std::string text, const std::vector<Path>& kept,
                              const std::function<std::string(const std::string&)>& build);

// One declaration at the scope of a namespace or a class, as offsets in the text.
struct Declaration {
  std::size_t begin = 0;
  std::size_t body = 0;  // Of a function's definition, its initialisers included; else `end`.
  std::size_t end = 0;
};

// Those of a class stand in its place. Any text gives some answer.
std::vector<Declaration> declarations_in(std::string_view text);

}  // namespace lastbit
