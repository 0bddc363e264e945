// lastbit-llvm: the part of `inspect` that links LLVM and libclang. It prints lines of tab-separated fields:
//
//   routine SYMBOL
//   at      FILE:LINE...                        innermost first; applies until the next
//   code    MNEMONIC OPERANDS                   x86-64, in Intel syntax
//   call    SYMBOL                              the next instruction calls it, or jumps to it
//   value    NAME OPCODE FORMAT NOTES OPERAND... IR; FORMAT is empty unless the value is floating point
//   site    FILE:LINE:COLUMN FUNCTION TEXT      a sum of two products
//   note    TEXT
//
// Each function throws std::runtime_error with the reason that a file cannot be read.
#pragma once

#include <string>
#include <vector>

namespace lastbit::llvm_tool {

void print_object(const std::string& path);
// An `at` for each "SECTION ADDRESS" in the file `places`, whatever the object's processor.
void print_lines(const std::string& path, const std::string& places);
void print_ir(const std::string& path);
void print_sites(const std::string& path, const std::vector<const char*>& flags);

}  // namespace lastbit::llvm_tool
