// lastbit-llvm: the part of `inspect` that links LLVM and libclang. It prints lines of tab-separated fields:
//
//   routine   SYMBOL
//   at        FILE:LINE...                               innermost first; applies until the next
//   site      FILE:LINE:COLUMN FUNCTION TEXT             a sum of two products
//   note      TEXT
//
// For x86-64, in Intel syntax:
//
//   code      MNEMONIC OPERANDS ADDRESS LENGTH PREFIXES
//   call      SYMBOL                                     the next instruction calls it, or jumps to it
//   rest                                                 the code that follows is in no routine
//   signature ADDRESS-OR-SYMBOL RESULTS ARGUMENTS        each "?" or a list of REGISTER:OFFSET:SIZE
//
// For IR, where an operand is a value's name, a block's, @SYMBOL or =CONSTANT:
//
//   value     NAME OPCODE FORMAT NOTES OPERAND...        FORMAT is empty unless the value is floating point
//   step      NAME ROLE OPERATION OPERAND...             the same instruction, with all that tells it from
//   others block     NAME settings  TEXT                                       what the routine's attributes
//   say of its arithmetic global    SYMBOL constant|variable OPERAND...
//
// Each function throws std::runtime_error with the reason that a file cannot be read.
#pragma once

#include <string>
#include <vector>

namespace llvm {
class DWARFContext;
}

namespace lastbit::llvm_tool {

// As in listings/elf_image.h.
inline constexpr unsigned section_shift = 40;

void print_object(const std::string& path);
void print_signatures(llvm::DWARFContext& debug, bool is_relocatable);
// An `at` for each "SECTION ADDRESS" in the file `places`, whatever the object's processor.
void print_lines(const std::string& path, const std::string& places);
void print_ir(const std::string& path);
void print_sites(const std::string& path, const std::vector<const char*>& flags);

}  // namespace lastbit::llvm_tool
