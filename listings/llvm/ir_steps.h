// Prints all that decides what a module of IR computes. See readers.h.
#pragma once

#include <llvm/IR/Module.h>

#include <string>

namespace lastbit::llvm_tool {

std::string name_of(const llvm::Value& value);
void print_globals(const llvm::Module& module);
void print_settings(const llvm::Function& function);
void print_step(const llvm::Instruction& instruction);

}  // namespace lastbit::llvm_tool
