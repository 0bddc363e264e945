#include <fmt/core.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>

#include <stdexcept>

#include "listings/llvm/ir_steps.h"
#include "listings/llvm/readers.h"

namespace lastbit::llvm_tool {
namespace {

const char* format_of(const llvm::Type& type) {
  const llvm::Type& scalar = *type.getScalarType();
  if (scalar.isHalfTy() || scalar.isBFloatTy()) return scalar.isHalfTy() ? "f16" : "bf16";
  if (scalar.isFloatTy() || scalar.isDoubleTy()) return scalar.isFloatTy() ? "f32" : "f64";
  return scalar.isX86_FP80Ty() ? "f80" : "";
}

// A constant offset or index, or the fast-math flags.
std::string notes_on(const llvm::Instruction& instruction, const llvm::DataLayout& layout) {
  if (const auto* element = llvm::dyn_cast<llvm::GEPOperator>(&instruction)) {
    llvm::APInt offset(layout.getIndexTypeSizeInBits(element->getType()), 0);
    return element->accumulateConstantOffset(layout, offset) ? std::to_string(offset.getSExtValue()) : "";
  }
  if (const auto* member = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction))
    return std::to_string(member->getIndices().back());
  if (const auto* lane = llvm::dyn_cast<llvm::ExtractElementInst>(&instruction)) {
    const auto* index = llvm::dyn_cast<llvm::ConstantInt>(lane->getIndexOperand());
    return index == nullptr ? "" : std::to_string(index->getZExtValue());
  }
  if (!llvm::isa<llvm::FPMathOperator>(instruction)) return "";
  return fmt::format("{} {}", instruction.hasAllowContract() ? "contract" : "",
                     instruction.hasApproxFunc() ? "afn" : "");
}

void print_instruction(const llvm::Instruction& instruction, const llvm::DataLayout& layout) {
  fmt::print("at");
  for (const llvm::DILocation* place = instruction.getDebugLoc().get(); place != nullptr;
       place = place->getInlinedAt()) {
    fmt::print("\t{}:{}", place->getFilename().str(), place->getLine());
  }
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  const llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
  fmt::print(
      "\nvalue\t{}\t{}\t{}\t{}", name_of(instruction),
      callee != nullptr && callee->isIntrinsic() ? callee->getName().str() : instruction.getOpcodeName(),
      format_of(*instruction.getType()), notes_on(instruction, layout));
  for (const llvm::Use& operand : call == nullptr ? instruction.operands() : call->args())
    fmt::print("\t{}", name_of(*operand));
  fmt::print("\n");
}

}  // namespace

void print_ir(const std::string& path) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const std::unique_ptr<llvm::Module> module = llvm::parseIRFile(path, problem, context);
  if (!module)
    throw std::runtime_error(
        fmt::format("line {}: {}", std::max(problem.getLineNo(), 0), problem.getMessage().str()));
  print_globals(*module);
  for (const llvm::Function& function : *module) {
    if (function.isDeclaration()) continue;
    fmt::print("routine\t{}\n", name_of(function));
    print_settings(function);
    for (const llvm::BasicBlock& block : function) {
      fmt::print("block\t{}\n", name_of(block));
      for (const llvm::Instruction& instruction : block) {
        print_instruction(instruction, module->getDataLayout());
        print_step(instruction);
      }
    }
  }
}

}  // namespace lastbit::llvm_tool
