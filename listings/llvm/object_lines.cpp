#include <fmt/core.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ELFObjectFile.h>

#include <array>
#include <fstream>
#include <map>
#include <stdexcept>

#include "listings/llvm/readers.h"

namespace lastbit::llvm_tool {
namespace {

template <class T>
T checked(llvm::Expected<T> value) {
  if (!value) throw std::runtime_error(llvm::toString(value.takeError()));
  return std::move(*value);
}

std::string location_line(llvm::DWARFContext& lines, llvm::object::SectionedAddress address) {
  const llvm::DIInliningInfo frames = lines.getInliningInfoForAddress(
      address, {llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath});
  std::string line = "at";
  for (unsigned i = 0; i < frames.getNumberOfFrames(); ++i) {
    if (frames.getFrame(i).Line != 0)
      line += fmt::format("\t{}:{}", frames.getFrame(i).FileName, frames.getFrame(i).Line);
  }
  return line + "\n";
}

// LLVM prints prefixes and the mnemonic with tabs after them, and some encodings as "{vex}".
void print_code(llvm::StringRef text, std::uint64_t address, std::size_t length) {
  llvm::SmallVector<llvm::StringRef> words;
  text.split(words, '\t', -1, false);
  std::string prefixes;
  while (words.size() > 1 && (words[0].starts_with("rep") || words[0].starts_with("{") ||
                              llvm::is_contained({"lock", "notrack", "data16", "addr32"}, words[0].trim()))) {
    prefixes += words[0].trim();
    words.erase(words.begin());
  }
  fmt::print("code\t{}\t{}\t{}\t{}\t{}\n", words.empty() ? "undecodable" : words[0].trim().str(),
             words.size() > 1 ? words[1].trim().str() : "", address, length, prefixes);
}

class Printer {
 public:
  explicit Printer(const llvm::object::ObjectFile& object)
      : object_(object),
        lines_(llvm::DWARFContext::create(object)),
        disassembler_(LLVMCreateDisasm("x86_64-linux-gnu", nullptr, 0, nullptr, nullptr), LLVMDisasmDispose) {
    LLVMSetDisasmOptions(disassembler_.get(), LLVMDisassembler_Option_AsmPrinterVariant);
    for (const llvm::object::SectionRef& section : object.sections()) {
      for (const llvm::object::RelocationRef& relocation : section.relocations()) {
        if (relocation.getSymbol() == object.symbol_end()) continue;
        const std::uint64_t owner =
            object.isRelocatableObject() ? checked(section.getRelocatedSection())->getIndex() : 0;
        relocated_[{owner, relocation.getOffset()}] = checked(relocation.getSymbol()->getName());
      }
    }
  }

  void print(llvm::StringRef name, const llvm::object::SectionRef& section, std::uint64_t address,
             std::uint64_t size) {
    if (!done_.try_emplace({section.getIndex(), address}, address + size).second) return;
    fmt::print("routine\t{}\n", name.str());
    print_range(section, address, size);
  }

  // Stubs, padding, and functions with no size.
  void print_the_rest() {
    fmt::print("rest\n");
    for (const llvm::object::SectionRef& section : object_.sections()) {
      if (!section.isText()) continue;
      std::uint64_t address = section.getAddress();
      for (auto own = done_.lower_bound({section.getIndex(), 0});
           own != done_.end() && own->first.first == section.getIndex(); ++own) {
        if (address < own->first.second) print_range(section, address, own->first.second - address);
        address = std::max(address, own->second);
      }
      print_range(section, address, section.getSize());
    }
  }

  void print_signatures() { llvm_tool::print_signatures(*lines_, object_.isRelocatableObject()); }

 private:
  void print_range(const llvm::object::SectionRef& section, std::uint64_t address, std::uint64_t size) {
    const llvm::StringRef range = checked(section.getContents()).substr(address - section.getAddress(), size);
    std::vector<std::uint8_t> bytes(range.begin(), range.end());
    const std::uint64_t base = object_.isRelocatableObject() ? section.getIndex() << section_shift : 0;
    std::array<char, 256> text{};
    for (std::size_t at = 0; at < bytes.size();) {
      const std::size_t length = LLVMDisasmInstruction(disassembler_.get(), &bytes[at], bytes.size() - at,
                                                       address + at, text.data(), text.size());
      std::string location = location_line(*lines_, {address + at, section.getIndex()});
      if (location != location_) fmt::print("{}", location);
      location_ = std::move(location);
      const bool transfers = length == 5 && (bytes[at] == 0xe8 || bytes[at] == 0xe9);
      const std::string callee = transfers ? callee_at(section, address + at, &bytes[at]) : "";
      if (!callee.empty()) fmt::print("call\t{}\n", callee);
      print_code(length == 0 ? "" : text.data(), base + address + at, length);
      at += std::max<std::size_t>(length, 1);
    }
  }

  // An object names the callee in a relocation. A linked file goes through a stub that jumps by a relocated
  // slot.
  std::string callee_at(const llvm::object::SectionRef& section, std::uint64_t address,
                        const std::uint8_t* bytes) {
    const auto displacement = [](const void* at) {
      return static_cast<std::int32_t>(llvm::support::endian::read32le(at));
    };
    std::string name =
        object_.isRelocatableObject() ? relocated_[{section.getIndex(), address + 1}].str() : "";
    const std::uint64_t target = address + 5 + displacement(bytes + 1);
    for (const llvm::object::SectionRef& stubs : object_.sections()) {
      if (!checked(stubs.getName()).starts_with(".plt") || target - stubs.getAddress() >= stubs.getSize())
        continue;
      const llvm::StringRef stub = checked(stubs.getContents()).substr(target - stubs.getAddress(), 11);
      const std::size_t jump = stub.find("\xff\x25");
      if (jump != llvm::StringRef::npos && jump + 6 <= stub.size())
        name = relocated_[{0, target + jump + 6 + displacement(stub.data() + jump + 2)}].str();
    }
    return name.empty() && *bytes == 0xe8 ? "(local)" : name;
  }

  const llvm::object::ObjectFile& object_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, llvm::StringRef> relocated_;
  std::unique_ptr<llvm::DWARFContext> lines_;
  std::unique_ptr<void, void (*)(void*)> disassembler_;
  // The end of each function, by its section and its start.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> done_;
  std::string location_;
};

}  // namespace

void print_lines(const std::string& path, const std::string& places) {
  const auto binary = checked(llvm::object::ObjectFile::createObjectFile(path));
  const std::unique_ptr<llvm::DWARFContext> lines = llvm::DWARFContext::create(*binary.getBinary());
  std::ifstream questions(places);
  for (llvm::object::SectionedAddress at; questions >> at.SectionIndex >> at.Address;)
    fmt::print("{}", location_line(*lines, at));
}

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
  printer.print_the_rest();
  printer.print_signatures();
}

}  // namespace lastbit::llvm_tool
