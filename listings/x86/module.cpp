#include "listings/x86/module.h"

#include <fmt/core.h>

#include <algorithm>

#include "listings/dataflow.h"
#include "listings/x86/operands.h"

namespace lastbit::x86 {
namespace {

std::uint64_t address_in(const std::string& text) { return std::strtoull(text.c_str(), nullptr, 10); }

// "xmm0:4:4 rax:0:8" is four bytes from byte 4 of xmm0, and all of rax.
std::optional<flow::Operands> places_in(const std::string& text) {
  flow::Operands places;
  for (const std::string& word : split_words(text)) {
    const Strings fields = split(word, ':');
    const std::optional<flow::Operand> whole = register_named(fields[0]);
    if (!whole || fields.size() != 3) return std::nullopt;
    places.push_back(
        whole->part(address_in(fields[1]) % 64, std::clamp<long>(leading_number(fields[2]), 1, 64)));
  }
  return places;
}

bool transfers(const Statement& statement) {
  return statement.mnemonic == "call" || statement.mnemonic.starts_with('j');
}

}  // namespace

Module::Module(std::string_view text, std::shared_ptr<ElfImage> file) : image(std::move(file)) {
  read_text(text);
  find_functions();
  find_cuda_runtime();
  find_references();
}

void Module::read_text(std::string_view text) {
  std::shared_ptr<const Strings> locations;
  for (const std::string& line : lines_of(text)) {
    const Strings fields = split(line, '\t');
    if (fields[0] == "at") locations = std::make_shared<Strings>(fields.begin() + 1, fields.end());
    if (fields[0] == "signature" && fields.size() == 4)
      signatures_.emplace(fields[1], Signature{places_in(fields[2]), places_in(fields[3])});
    if (fields[0] != "code" || fields.size() != 6) continue;
    const std::uint64_t address = address_in(fields[3]);
    statements_.push_back({address, address + std::max<std::uint64_t>(address_in(fields[4]), 1), fields[5],
                           fields[1], fields[2], locations});
  }
  std::ranges::stable_sort(statements_, {}, &Statement::address);
}

void Module::find_functions() {
  for (const auto& [address, function] : image->functions) {
    parts_.insert(address);
    ends_.insert({address, address + function.size});
    if (!contains(function.name, ".cold")) entries_.insert(address);
  }
  for (const Elf64_Shdr& section : image->elf().sections()) {
    if ((section.sh_flags & SHF_EXECINSTR) != 0) ends_.insert(image->start_of(section) + section.sh_size);
  }
  // The table for unwinding gives the start of each function and of each cold part, and an entry with its
  // size.
  const Elf64_Shdr* table = image->section_named(".eh_frame_hdr");
  if (table == nullptr || !image->elf().contents(*table).starts_with("\x01\x1b\x03\x3b")) return;
  const std::string_view rows = image->elf().contents(*table);
  for (std::size_t at = 12; at + 8 <= rows.size(); at += 8) {
    const std::uint64_t start = table->sh_addr + record_at<std::int32_t>(rows, at);
    const std::string_view entry =
        image->bytes_at(table->sh_addr + record_at<std::int32_t>(rows, at + 4), 16);
    parts_.insert(start);
    ends_.insert({start, start + record_at<std::uint32_t>(entry, 12)});
  }
}

// nvcc links its runtime statically, with the inner functions so named. Only its own functions can call
// those.
void Module::find_cuda_runtime() {
  for (const auto& [address, function] : image->functions) {
    if (function.name.starts_with("libcudart_static_")) runtime_.insert(address);
  }
  if (runtime_.empty()) return;
  std::set<std::uint64_t> callers;
  for (const Statement& statement : statements_) {
    if (!transfers(statement) || !runtime_.contains(statement.end + leading_number(statement.operands)))
      continue;
    const auto after = image->functions.upper_bound(statement.address);
    if (after != image->functions.begin()) callers.insert(std::prev(after)->first);
  }
  runtime_.merge(callers);
}

void Module::find_references() {
  for (const Statement& statement : statements_) {
    const std::optional<std::uint64_t> address = relative_address(statement);
    if (address) image->references.insert(*address);
    if (address && parts_.contains(*address) && at(*address) != nullptr) entries_.insert(*address);
    if (statement.mnemonic == "call") {
      const std::optional<Destination> callee = destination_of(statement);
      if (callee && callee->address) entries_.insert(*callee->address);
    }
    if (image->elf().header().e_type != ET_EXEC ||
        (transfers(statement) && !contains(statement.operands, "[")))
      continue;
    for (const std::string& operand : split_operands(statement.operands)) {
      const std::uint64_t fixed = contains(operand, "[") ? offset_in(operand) : leading_number(operand);
      if (image->section_at(fixed) != nullptr) image->references.insert(fixed);
    }
  }
  for (const auto& [place, relocation] : image->relocations) {
    if (relocation.address && !is_relative(relocation))
      image->references.insert(*relocation.address + relocation.addend);
  }
}

const Statement* Module::at(std::uint64_t address) const {
  const auto found = std::ranges::lower_bound(statements_, address, {}, &Statement::address);
  return found == statements_.end() || found->address != address ? nullptr : &*found;
}

std::uint64_t Module::end_of_part(std::uint64_t address) const {
  const auto next = ends_.upper_bound(address);
  return next == ends_.end() ? address : *next;
}

std::optional<std::uint64_t> Module::relative_address(const Statement& statement) const {
  const std::size_t start = statement.operands.find("[rip");
  if (start == std::string::npos) return std::nullopt;
  const auto relocated = image->relocations.lower_bound(statement.address);
  if (relocated == image->relocations.end() || relocated->first >= statement.end)
    return statement.end + offset_in(split(statement.operands.substr(start), ']').front());
  const Relocation& relocation = relocated->second;
  if (!relocation.address) return std::nullopt;
  return *relocation.address + relocation.addend + (statement.end - relocated->first);
}

Destination Module::named_destination(std::uint64_t address) const {
  const auto function = image->functions.find(address);
  if (runtime_.contains(address)) return {std::nullopt, std::string(function->second.name)};
  return {address, function == image->functions.end() ? "" : std::string(function->second.name)};
}

Destination Module::through(const Relocation& relocation, std::int64_t bias) const {
  if (!relocation.address) return {std::nullopt, std::string(relocation.symbol)};
  return named_destination(*relocation.address + relocation.addend + bias);
}

std::optional<Destination> Module::destination_of(const Statement& statement) const {
  const bool is_direct = statement.operands.find_first_not_of("-0123456789") == std::string::npos;
  const auto relocated = image->relocations.lower_bound(statement.address);
  if (relocated != image->relocations.end() && relocated->first < statement.end) {
    if (!is_direct && !goes_through_got(relocated->second)) return std::nullopt;
    return through(relocated->second, static_cast<std::int64_t>(statement.end - relocated->first));
  }
  if (!is_direct) {
    const std::optional<std::uint64_t> slot = relative_address(statement);
    if (!slot || !image->is_read_only(*slot) || !image->relocations.contains(*slot)) return std::nullopt;
    return through(image->relocations.at(*slot), 0);
  }
  const std::uint64_t address = statement.end + leading_number(statement.operands);
  // A stub jumps through a slot that the loader fills.
  const Statement* stub = image->section_name_at(address).starts_with(".plt") ? at(address) : nullptr;
  if (stub != nullptr && stub->mnemonic == "endbr64") stub = at(stub->end);
  if (stub != nullptr && stub->mnemonic == "jmp" && contains(stub->operands, "[rip"))
    return destination_of(*stub);
  return named_destination(address);
}

Signature Module::signature_of(const Destination& function) const {
  const auto found = signatures_.find(function.address ? std::to_string(*function.address) : function.name);
  if (found == signatures_.end()) return {};
  // A clone may take other arguments than its source.
  return contains(function.name, ".") ? Signature{found->second.results} : found->second;
}

std::vector<std::uint64_t> Module::jump_table_at(std::uint64_t address) const {
  std::vector<std::uint64_t> targets;
  if (!image->is_read_only(address) || at(address) != nullptr) return targets;
  const auto next = image->references.upper_bound(address);
  for (std::uint64_t place = address; next == image->references.end() || place < *next;) {
    std::uint64_t target = 0;
    std::uint64_t size = 4;
    if (const auto relocated = image->relocations.find(place); relocated != image->relocations.end()) {
      target = relocated->second.address.value_or(0) + relocated->second.addend;
      size = is_relative(relocated->second) ? 4 : 8;
      if (size == 4) target -= place - address;
    } else if (image->is_linked() && image->bytes_at(place, 4).size() == 4) {
      target = address + record_at<std::int32_t>(image->bytes_at(place, 4), 0);
    }
    if (at(target) == nullptr || is_entry(target)) break;
    targets.push_back(target);
    place += size;
  }
  return targets;
}

flow::DefinitionId Module::function_at(flow::Program& program, std::uint64_t address) {
  if (runtime_.contains(address)) return program.external(named_destination(address).name);
  const std::string name = readable_name(named_destination(address).name);
  return program.declare(
      fmt::format("code {}", address), {.name = name},
      [module = shared_from_this(), address](flow::Code& code) { lift_function(code, *module, address); });
}

// The C runtime's own constructor has no size and only jumps on. Others hand the kernels to a GPU's runtime,
// or start <iostream>.
bool Module::only_registers(std::uint64_t constructor) const {
  const Statement* statement = at(constructor);
  if (statement != nullptr && statement->mnemonic == "endbr64") statement = at(statement->end);
  const auto symbol = image->functions.find(constructor);
  const bool has_size =
      symbol == image->functions.end() ? parts_.contains(constructor) : symbol->second.size != 0;
  if (!has_size && statement != nullptr && statement->mnemonic == "jmp") return true;
  bool is_idle = true;
  for (; statement != nullptr && statement->address < end_of_part(constructor);
       statement = at(statement->end)) {
    const std::optional<Destination> callee =
        transfers(*statement) ? destination_of(*statement) : std::nullopt;
    if (callee && callee->name.ends_with("RegisterFatBinary")) return true;
    static const Strings plumbing = split_words("push pop mov lea add sub nop endbr64 ret");
    const bool starts_streams =
        callee && (callee->name.starts_with("_ZNSt8ios_base4InitC") || callee->name == "__cxa_atexit");
    const bool stores = contains(statement->operands, "],");
    is_idle = is_idle && (starts_streams || (contains(plumbing, statement->mnemonic) && !stores));
  }
  return is_idle && has_size;
}

flow::DefinitionId Module::start_up(flow::Program& program) {
  return program.declare("start-up", {}, [module = shared_from_this()](flow::Code& code) {
    ElfImage& file = *module->image;
    flow::Operands parts;
    for (const Elf64_Shdr& section : file.elf().sections()) {
      const std::string_view name = file.elf().name_of(section);
      // In a linked file, code finds thread-local variables by bare offsets, so who reads which is not known.
      if (name == ".tdata" && file.is_linked())
        parts.push_back(file.whole_section(code.program(), section).used(flow::Operand::Use::doubtful));
      if (!contains(name, "init_array") && !name.starts_with(".ctors")) continue;
      const std::uint64_t start = file.start_of(section);
      for (auto slot = file.relocations.lower_bound(start);
           slot != file.relocations.end() && slot->first - start < section.sh_size; ++slot) {
        const std::optional<std::uint64_t> constructor = module->through(slot->second, 0).address;
        if (!constructor || !module->only_registers(*constructor))
          parts.push_back(file.target(code.program(), slot->second).first);
      }
    }
    code.end("start-up", parts);
  });
}

void define_routines(Listing& listing, std::string_view text, std::string object) {
  const auto program = std::make_shared<flow::Program>("x86-64");
  const auto image = std::make_shared<ElfImage>(std::move(object), *program);
  const auto module = std::make_shared<Module>(text, image);
  program->source = module;
  image->code_at = [own = module.get()](flow::Program& in, std::uint64_t address) {
    return own->function_at(in, address);
  };
  const auto add = [&](const std::string& name, flow::DefinitionId id, Routine::Role role) {
    listing.push_back({.name = name, .role = role, .program = program, .definition = id});
  };
  const std::uint64_t entry = image->elf().header().e_entry;
  for (const auto& [address, function] : image->functions) {
    if (function.size == 0 || (image->is_linked() && address == entry)) continue;
    // A cold part is read with the function that jumps to it.
    if (module->is_cuda_runtime(address) || contains(function.name, ".cold")) continue;
    add(readable_name(std::string(function.name)), module->function_at(*program, address),
        contains(function.name, ".") ? Routine::Role::clone : Routine::Role::function);
    listing.back().is_private = function.is_local;
  }
  // All that is known of a stripped program's main is that its entry point leads there.
  if (image->is_stripped() && image->section_named(".interp") != nullptr)
    add(".text", module->function_at(*program, entry), Routine::Role::function);
  add("start-up code", module->start_up(*program), Routine::Role::start_up);
}

}  // namespace lastbit::x86
