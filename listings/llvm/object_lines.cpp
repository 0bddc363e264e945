#include <fmt/core.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ELFObjectFile.h>

#include <array>
#include <set>
#include <stdexcept>

#include "listings/llvm/readers.h"

namespace lastbit::llvm_tool {
namespace {

template <class T>
T checked(llvm::Expected<T> value) {
  if (!value) throw std::runtime_error(llvm::toString(value.takeError()));
  return std::move(*value);
}

class Printer {
 public:
  explicit Printer(const llvm::object::ObjectFile& object)
      : lines_(llvm::DWARFContext::create(object)),
        disassembler_(LLVMCreateDisasm("x86_64-linux-gnu", nullptr, 0, nullptr, nullptr), LLVMDisasmDispose) {
    LLVMSetDisasmOptions(disassembler_.get(), LLVMDisassembler_Option_AsmPrinterVariant);
  }

  void print(llvm::StringRef name, const llvm::object::SectionRef& section, std::uint64_t address,
             std::uint64_t size) {
    if (!done_.emplace(section.getIndex(), address).second) return;
    const llvm::StringRef all = checked(section.getContents());
    std::vector<std::uint8_t> bytes;
    for (const char byte : all.substr(address - section.getAddress(), size))
      bytes.push_back(static_cast<std::uint8_t>(byte));
    fmt::print("routine\t{}\nat\n", name.str());
    std::array<char, 256> text{};
    for (std::size_t at = 0; at < bytes.size();) {
      const std::size_t length = LLVMDisasmInstruction(disassembler_.get(), &bytes[at], bytes.size() - at,
                                                       address + at, text.data(), text.size());
      const llvm::StringRef line(text.data());
      if (length != 0 && (line.contains("mm") || line.starts_with("\tf")))
        print_location({address + at, section.getIndex()});
      if (length != 0) fmt::print("code{}\n", text.data());
      at += std::max<std::size_t>(length, 1);
    }
  }

 private:
  void print_location(llvm::object::SectionedAddress address) {
    const llvm::DIInliningInfo frames = lines_->getInliningInfoForAddress(
        address, {llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath});
    fmt::print("at");
    for (unsigned i = 0; i < frames.getNumberOfFrames(); ++i) {
      if (frames.getFrame(i).Line != 0)
        fmt::print("\t{}:{}", frames.getFrame(i).FileName, frames.getFrame(i).Line);
    }
    fmt::print("\n");
  }

  std::unique_ptr<llvm::DWARFContext> lines_;
  std::unique_ptr<void, void (*)(void*)> disassembler_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> done_;
};

}  // namespace

void print_object(const std::string& path) {
  const auto binary = checked(llvm::object::ObjectFile::createObjectFile(path));
  const auto* object = llvm::dyn_cast<llvm::object::ELFObjectFileBase>(binary.getBinary());
  if (object == nullptr || object->getArch() != llvm::Triple::x86_64)
    throw std::runtime_error("it is not x86-64 ELF");
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86Disassembler();
  Printer printer(*object);
  // A stripped file names few of its functions, so each of its code sections is one routine.
  if (object->symbols().empty()) {
    for (const llvm::object::SectionRef& section : object->sections()) {
      if (section.isText())
        printer.print(checked(section.getName()), section, section.getAddress(), section.getSize());
    }
  }
  for (const llvm::object::ELFSymbolRef& symbol : object->symbols()) {
    if (symbol.getELFType() != llvm::ELF::STT_FUNC || symbol.getSize() == 0) continue;
    const auto section = checked(symbol.getSection());
    if (section != object->section_end())
      printer.print(checked(symbol.getName()), *section, checked(symbol.getAddress()), symbol.getSize());
  }
}

}  // namespace lastbit::llvm_tool
