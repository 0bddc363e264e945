// Splits PTX into its variables and its functions' statements.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "listings/flow/program.h"
#include "listings/listing.h"

namespace lastbit::ptx {

// A declaration, an instruction, a label with its colon, or a brace.
struct Statement {
  std::string text;
  std::uint64_t line = 0;  // In the file, from 0.
};

// ".shared .align 4 .b8 name[256]", or one name of ".reg .f32 %f<10>".
struct Declaration {
  std::string space;
  std::string name;
  std::uint32_t size = 0;
  std::uint32_t count = 0;  // Of numbered registers.
  std::string shape;        // All but the name.
};

// Empty unless the text is a declaration.
std::vector<Declaration> declarations_in(const std::string& text);
// The size of a type such as f32 or bf16x2; 0 for any other word.
std::uint32_t size_of_type(const std::string& word);

struct Function {
  std::vector<Declaration> results;
  std::vector<Declaration> parameters;
  std::vector<Statement> body;
};

struct Module {
  std::map<std::string, flow::DefinitionId> symbols;
  std::vector<std::shared_ptr<const Strings>> locations;  // Of each line.
};

// Gives the listing's routines their computations. Throws InputError if the text is not PTX.
void define_routines(Listing& listing, std::string_view text,
                     std::vector<std::shared_ptr<const Strings>> locations);

void lift_function(flow::Code& code, const Module& module, const Function& function);

}  // namespace lastbit::ptx
