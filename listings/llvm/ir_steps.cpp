#include "listings/llvm/ir_steps.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

namespace lastbit::llvm_tool {
namespace {

// The type as text, with structs spelt out, so that renaming one changes nothing.
std::string type_text(const llvm::Type& type) {
  if (type.isStructTy() || type.isArrayTy()) {
    std::string text = type.isArrayTy() ? std::to_string(type.getArrayNumElements()) : "";
    if (type.isStructTy() && llvm::cast<llvm::StructType>(type).isPacked()) text += "packed";
    for (const llvm::Type* member : type.subtypes()) text += " " + type_text(*member);
    return "{" + text + "}";
  }
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

// A constant that is made of others is spelled out, so that the globals in it are operands.
std::string operand_fields(const llvm::Value& value) {
  if (llvm::isa<llvm::GlobalValue>(value)) return "\t@" + name_of(value);
  std::string text;
  llvm::raw_string_ostream stream(text);
  if (llvm::isa<llvm::ConstantAggregate, llvm::ConstantExpr>(value)) {
    text = "\t=" + type_text(*value.getType());
    if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&value))
      text += expression->getOpcodeName();
    if (const auto* element = llvm::dyn_cast<llvm::GEPOperator>(&value))
      text += type_text(*element->getSourceElementType());
    for (const llvm::Use& part : llvm::cast<llvm::User>(value).operands()) text += operand_fields(*part);
    return text + "\t=end";
  }
  if (!llvm::isa<llvm::Constant, llvm::InlineAsm, llvm::MetadataAsValue>(value)) return "\t" + name_of(value);
  stream << "\t=" << type_text(*value.getType()) << ' ';
  value.printAsOperand(stream, false);
  return text;
}

std::string particulars_of_call(const llvm::CallBase& call) {
  std::string text;
  for (unsigned i = 0; i < call.arg_size(); ++i) {
    if (call.isByValArgument(i))
      text += fmt::format(" byval {} {}", i, type_text(*call.getParamByValType(i)));
    if (call.paramHasAttr(i, llvm::Attribute::SExt)) text += fmt::format(" signext {}", i);
  }
  return text;
}

// What an instruction holds besides its operands and its type.
std::string particulars_of(const llvm::Instruction& instruction) {
  using namespace llvm;
  std::string text;
  raw_string_ostream stream(text);
  if (isa<FPMathOperator>(instruction)) stream << instruction.getFastMathFlags();
  if (const auto* comparison = dyn_cast<CmpInst>(&instruction)) stream << ' ' << comparison->getPredicate();
  if (const auto* element = dyn_cast<GEPOperator>(&instruction))
    stream << ' ' << type_text(*element->getSourceElementType());
  if (const auto* slot = dyn_cast<AllocaInst>(&instruction))
    stream << ' ' << type_text(*slot->getAllocatedType());
  if (const auto* shuffle = dyn_cast<ShuffleVectorInst>(&instruction))
    interleaveComma(shuffle->getShuffleMask(), stream);
  if (const auto* member = dyn_cast<ExtractValueInst>(&instruction))
    interleaveComma(member->getIndices(), stream);
  if (const auto* member = dyn_cast<InsertValueInst>(&instruction))
    interleaveComma(member->getIndices(), stream);
  if (const auto* call = dyn_cast<CallBase>(&instruction)) stream << particulars_of_call(*call);
  if (const auto* pad = dyn_cast<LandingPadInst>(&instruction)) stream << ' ' << pad->isCleanup();
  if (const auto* atomic = dyn_cast<AtomicRMWInst>(&instruction))
    stream << ' ' << AtomicRMWInst::getOperationName(atomic->getOperation())
           << toIRString(atomic->getOrdering());
  if (const auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    stream << ' ' << toIRString(swap->getMergedOrdering()) << swap->isWeak();
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) stream << ' ' << toIRString(load->getOrdering());
  if (const auto* store = dyn_cast<StoreInst>(&instruction))
    stream << ' ' << toIRString(store->getOrdering());
  if (const auto* fence = dyn_cast<FenceInst>(&instruction))
    stream << ' ' << toIRString(fence->getOrdering());
  if (const std::optional<SyncScope::ID> scope = getAtomicSyncScopeID(&instruction))
    stream << " scope " << +*scope;
  if (instruction.isVolatile()) stream << " volatile";
  if (const MDNode* bound = instruction.getMetadata(LLVMContext::MD_fpmath))
    stream << " within "
           << mdconst::extract<ConstantFP>(bound->getOperand(0))->getValueAPF().convertToFloat();
  if (instruction.getNumOperands() != 0) stream << " of " << type_text(*instruction.getOperand(0)->getType());
  return text;
}

const char* role_of(const llvm::Instruction& instruction) {
  if (llvm::isa<llvm::PHINode>(instruction)) return "phi";
  if (llvm::isa<llvm::IndirectBrInst, llvm::CallBrInst>(instruction) ||
      (instruction.isEHPad() && !llvm::isa<llvm::LandingPadInst>(instruction)))
    return "unknown";
  if (llvm::isa<llvm::InvokeInst>(instruction)) return "invoke";
  if (instruction.isTerminator()) return instruction.getNumSuccessors() == 0 ? "exit" : "branch";
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call != nullptr && (call->mayHaveSideEffects() || call->isConvergent())) return "call";
  if (instruction.mayHaveSideEffects() || instruction.isEHPad() || llvm::isa<llvm::AllocaInst>(instruction))
    return "effect";
  return instruction.mayReadFromMemory() ? "read" : "compute";
}

}  // namespace

std::string name_of(const llvm::Value& value) {
  if (const auto* argument = llvm::dyn_cast<llvm::Argument>(&value))
    return fmt::format("arg{}", argument->getArgNo());
  if (llvm::isa<llvm::GlobalValue>(value) && value.hasName()) return value.getName().str();
  return fmt::format("{}", static_cast<const void*>(&value));
}

void print_globals(const llvm::Module& module) {
  for (const llvm::GlobalVariable& global : module.globals()) {
    if (!global.hasInitializer()) continue;
    const bool is_constant = global.isConstant() && !global.isExternallyInitialized();
    fmt::print("global\t{}\t{}{}\n", name_of(global), is_constant ? "constant" : "variable",
               operand_fields(*global.getInitializer()));
  }
  for (const llvm::GlobalAlias& alias : module.aliases())
    fmt::print("global\t{}\tconstant{}\n", name_of(alias), operand_fields(*alias.getAliasee()));
}

void print_settings(const llvm::Function& function) {
  std::string text = function.getParent()->getDataLayoutStr();
  for (const llvm::Attribute& attribute : function.getAttributes().getFnAttrs()) {
    const std::string own = attribute.getAsString();
    for (const char* part : {"fp", "denormal", "ieee", "dx10", "target-", "estimates", "ftz"}) {
      if (llvm::StringRef(own).contains(part)) text += " " + own;
    }
  }
  if (const auto* flush = llvm::mdconst::extract_or_null<llvm::ConstantInt>(
          function.getParent()->getModuleFlag("nvvm-reflect-ftz")))
    text += fmt::format(" ftz={}", flush->getZExtValue());
  for (const llvm::Argument& argument : function.args()) text += ", " + type_text(*argument.getType());
  fmt::print("settings\t{}\n", text);
}

void print_step(const llvm::Instruction& instruction) {
  if (instruction.isDebugOrPseudoInst() || instruction.isLifetimeStartOrEnd() ||
      llvm::isa<llvm::NoAliasScopeDeclInst>(instruction))
    return;
  const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  fmt::print(
      "step\t{}\t{}\t{} {} {}", name_of(instruction), role_of(instruction),
      intrinsic == nullptr ? instruction.getOpcodeName() : intrinsic->getCalledFunction()->getName().str(),
      type_text(*instruction.getType()), particulars_of(instruction));
  for (const llvm::Use& operand : intrinsic == nullptr ? instruction.operands() : intrinsic->args()) {
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction))
      fmt::print("\tblock {}", name_of(*phi->getIncomingBlock(operand)));
    if (!llvm::isa<llvm::BasicBlock>(*operand)) fmt::print("{}", operand_fields(*operand));
  }
  for (unsigned i = 0; instruction.isTerminator() && i < instruction.getNumSuccessors(); ++i)
    fmt::print("\tblock {}", name_of(*instruction.getSuccessor(i)));
  fmt::print("\n");
}

}  // namespace lastbit::llvm_tool
