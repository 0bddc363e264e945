// The code of an x86-64 ELF file, from the file itself and what lastbit-llvm prints of it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "listings/elf_image.h"
#include "listings/listing.h"

namespace lastbit::x86 {

struct Statement {
  std::uint64_t address = 0;
  std::uint64_t end = 0;
  std::string prefixes;  // "lock", "rep"
  std::string mnemonic;
  std::string operands;
  std::shared_ptr<const Strings> locations;
};

// The bytes of registers that the System V ABI gives to a function's types. Each is absent if unknown.
struct Signature {
  std::optional<flow::Operands> results;
  std::optional<flow::Operands> arguments;
};

// Where a jump or a call leads.
struct Destination {
  std::optional<std::uint64_t> address;  // If it is in this file.
  std::string name;
};

class Module : public std::enable_shared_from_this<Module> {
 public:
  Module(std::string_view text, std::shared_ptr<ElfImage> file);

  // Null if no instruction starts there.
  [[nodiscard]] const Statement* at(std::uint64_t address) const;
  // Nothing if it is computed.
  [[nodiscard]] std::optional<Destination> destination_of(const Statement& statement) const;
  // The address in the operand [rip + offset], unless another file defines it.
  [[nodiscard]] std::optional<std::uint64_t> relative_address(const Statement& statement) const;
  [[nodiscard]] Signature signature_of(const Destination& function) const;
  // The ways out of a switch, if the data at this address is its table.
  [[nodiscard]] std::vector<std::uint64_t> jump_table_at(std::uint64_t address) const;
  // The end of the function, or the part of one, that an address lies in.
  [[nodiscard]] std::uint64_t end_of_part(std::uint64_t address) const;
  // Whether a function starts there that can be entered from elsewhere.
  [[nodiscard]] bool is_entry(std::uint64_t address) const { return entries_.contains(address); }

  // Such a function is known by its name, as it would be in a shared library.
  [[nodiscard]] bool is_cuda_runtime(std::uint64_t address) const { return runtime_.contains(address); }

  flow::DefinitionId function_at(flow::Program& program, std::uint64_t address);
  // What runs before main, or when a library is loaded.
  flow::DefinitionId start_up(flow::Program& program);

  std::shared_ptr<ElfImage> image;

 private:
  void read_text(std::string_view text);
  void find_functions();
  void find_cuda_runtime();
  void find_references();
  [[nodiscard]] Destination through(const Relocation& relocation, std::int64_t bias) const;
  [[nodiscard]] Destination named_destination(std::uint64_t address) const;
  [[nodiscard]] bool only_registers(std::uint64_t constructor) const;

  std::vector<Statement> statements_;
  std::map<std::string, Signature> signatures_;  // By symbol, or by address in decimal.
  std::set<std::uint64_t> parts_;
  std::set<std::uint64_t> ends_;  // Where a part starts or ends.
  std::set<std::uint64_t> entries_;
  std::set<std::uint64_t> runtime_;
};

// Gives the listing's routines their definitions, and adds those that it lacks.
void define_routines(Listing& listing, std::string_view text, std::string object);

// Lifts the function that starts at an address.
void lift_function(flow::Code& code, Module& module, std::uint64_t address);

}  // namespace lastbit::x86
