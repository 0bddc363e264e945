#include "listings/elf_image.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "listings/listing.h"

namespace lastbit {
namespace {

constexpr std::uint32_t packed_relocations = 19;  // SHT_RELR
constexpr unsigned cuda_object = 13;              // STT_CUDA_OBJECT

// Sections that are written only while a program is loaded.
bool is_fixed_once_loaded(std::string_view name) {
  return name.starts_with(".data.rel.ro") || name.starts_with(".got") || name.ends_with("_array");
}

// Kernels are compared as kernels, and not as the host's data.
bool holds_kernels(std::string_view name) {
  return contains(name, "fatbin") || contains(name, "FatBin") || name == "__nv_module_id";
}

bool is_text(std::string_view bytes) {
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  const auto prints = [](unsigned char c) { return c >= ' ' || std::isspace(c) != 0; };
  return text.size() < bytes.size() && std::ranges::all_of(text, prints) &&
         bytes.find_first_not_of('\0', text.size()) == std::string_view::npos;
}

}  // namespace

ElfImage::ElfImage(std::string bytes, flow::Program& program)
    : bytes_(std::move(bytes)),
      elf_(bytes_),
      is_linked_(elf_.header().e_type != ET_REL && elf_.header().e_machine != EM_CUDA),
      is_stripped_(section_named(".symtab") == nullptr) {
  for (const Elf64_Shdr& section : elf_.sections()) {
    // Zeroed thread-local data shares its addresses with the next section.
    const bool has_no_room = is_linked_ && section.sh_type == SHT_NOBITS && (section.sh_flags & SHF_TLS) != 0;
    if ((section.sh_flags & SHF_ALLOC) != 0 && section.sh_size != 0 && !has_no_room)
      sections_[start_of(section)] = &section;
  }
  for (const Elf64_Shdr& section : elf_.sections()) {
    if (section.sh_type == SHT_RELA || section.sh_type == SHT_REL) read_relocations(section);
    if (section.sh_type == packed_relocations) read_packed_relocations(section);
  }
  if (is_linked_ && elf_.header().e_type == ET_EXEC) {
    for (const auto& [start, section] : sections_) guess_pointers(*section);
  }
  read_symbols(program);
}

std::uint64_t ElfImage::start_of(const Elf64_Shdr& section) const {
  return is_linked_ ? section.sh_addr
                    : static_cast<std::uint64_t>(&section - elf_.sections().data()) << section_shift;
}

std::optional<std::uint64_t> ElfImage::address_of(const Elf64_Sym& symbol) const {
  if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= elf_.sections().size()) return std::nullopt;
  if (!is_linked_) return start_of(elf_.section(symbol.st_shndx)) + symbol.st_value;
  return ELF64_ST_TYPE(symbol.st_info) == STT_TLS ? std::nullopt : std::optional(symbol.st_value);
}

std::optional<std::uint64_t> ElfImage::address_of(std::string_view symbol) const {
  const auto found = addresses_.find(symbol);
  return found == addresses_.end() ? std::nullopt : std::optional(found->second);
}

// A kernel's __constant__ variables are read-only to the kernel alone.
bool ElfImage::may_be_filled_by_host(std::uint64_t address, const Extent& object) const {
  if (section_name_at(address) == ".nv.constant3") return true;
  return elf_.header().e_machine == EM_AMDGPU && !object.name.ends_with(".kd") &&
         (!object.is_local || plain_bytes(address, object.size).empty());
}

void ElfImage::read_symbols(flow::Program& program) {
  for (const ElfFile::Symbol& symbol : elf_.symbols()) {
    const std::optional<std::uint64_t> address = address_of(symbol);
    if (!address) continue;
    addresses_.emplace(symbol.name, *address);
    const unsigned type = ELF64_ST_TYPE(symbol.st_info);
    const Extent extent{symbol.name, symbol.st_size, -1, ELF64_ST_BIND(symbol.st_info) == STB_LOCAL};
    if (type == STT_FUNC || type == STT_GNU_IFUNC) functions.emplace(*address, extent);
    if ((type == STT_OBJECT || type == STT_TLS || type == cuda_object) && symbol.st_size != 0 &&
        objects_[*address].size < extent.size)
      objects_[*address] = extent;
  }
  for (auto& [address, object] : objects_) {
    if (is_read_only(address) && !may_be_filled_by_host(address, object)) continue;
    object.variable = static_cast<int>(program.variables.size());
    program.variables.push_back({readable_name(std::string(object.name)),
                                 flow::mix(flow::hash_text(plain_bytes(address, object.size)), object.size)});
  }
}

void ElfImage::read_relocations(const Elf64_Shdr& section) {
  if (!is_linked_ && (elf_.section(section.sh_info).sh_flags & SHF_ALLOC) == 0) return;
  if (is_linked_ && (section.sh_flags & SHF_ALLOC) == 0) return;
  const std::vector<ElfFile::Symbol> symbols = elf_.symbols(elf_.section(section.sh_link));
  const std::string_view entries = elf_.contents(section);
  const std::size_t size = section.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  for (std::size_t at = 0; at + size <= entries.size(); at += size) {
    const auto entry = record_at<Elf64_Rel>(entries, at);
    Relocation relocation{.type = static_cast<std::uint32_t>(ELF64_R_TYPE(entry.r_info))};
    if (section.sh_type == SHT_RELA) relocation.addend = record_at<Elf64_Rela>(entries, at).r_addend;
    if (const std::size_t index = ELF64_R_SYM(entry.r_info); index == 0) {
      relocation.address = 0;
    } else if (index < symbols.size()) {
      relocation.symbol = symbols[index].name;
      relocation.address = address_of(symbols[index]);
    }
    if (elf_.header().e_machine == EM_X86_64 && relocation.type == R_X86_64_COPY) relocation.address.reset();
    relocations[entry.r_offset + (is_linked_ ? 0 : start_of(elf_.section(section.sh_info)))] = relocation;
  }
}

// An even word is an address to relocate, and an odd one a bitmap of the 63 words that follow.
void ElfImage::read_packed_relocations(const Elf64_Shdr& section) {
  const std::string_view words = elf_.contents(section);
  const auto add = [&](std::uint64_t address) {
    relocations[address] = {.address = 0, .addend = record_at<std::int64_t>(bytes_at(address, 8), 0)};
  };
  std::uint64_t last = 0;
  for (std::size_t at = 0; at + 8 <= words.size(); at += 8) {
    const auto word = record_at<std::uint64_t>(words, at);
    if (word % 2 == 0) {
      last = word;
      add(last);
      continue;
    }
    for (unsigned bit = 1; bit < 64; ++bit) {
      last += 8;
      if ((word >> bit & 1U) != 0) add(last);
    }
  }
}

// A program that is linked for one address keeps no record of its pointers.
void ElfImage::guess_pointers(const Elf64_Shdr& section) {
  if ((section.sh_flags & SHF_EXECINSTR) != 0 || holds_kernels(elf_.name_of(section))) return;
  const std::string_view bytes = elf_.contents(section);
  for (std::size_t at = -section.sh_addr % 8; at + 8 <= bytes.size(); at += 8) {
    const auto word = record_at<std::int64_t>(bytes, at);
    if (section_at(word) != nullptr) relocations.emplace(section.sh_addr + at, Relocation{0, "", 0, word});
  }
}

const Elf64_Shdr* ElfImage::section_at(std::uint64_t address) const {
  const auto after = sections_.upper_bound(address);
  if (after == sections_.begin()) return nullptr;
  const auto& [start, section] = *std::prev(after);
  return address - start <= section->sh_size ? section : nullptr;
}

const Elf64_Shdr* ElfImage::section_named(std::string_view name) const {
  for (const Elf64_Shdr& section : elf_.sections()) {
    if (elf_.name_of(section) == name) return &section;
  }
  return nullptr;
}

std::string_view ElfImage::section_name_at(std::uint64_t address) const {
  const Elf64_Shdr* section = section_at(address);
  return section == nullptr ? "" : elf_.name_of(*section);
}

std::string_view ElfImage::bytes_at(std::uint64_t address, std::uint64_t size) const {
  const Elf64_Shdr* section = section_at(address);
  if (section == nullptr || section->sh_type == SHT_NOBITS) return "";
  return elf_.contents(*section).substr(address - start_of(*section), size);
}

bool ElfImage::is_read_only(std::uint64_t address) const {
  const Elf64_Shdr* section = section_at(address);
  return section != nullptr &&
         ((section->sh_flags & SHF_WRITE) == 0 || is_fixed_once_loaded(elf_.name_of(*section)));
}

// The bytes with their addresses taken out, and without trailing zeros.
std::string ElfImage::plain_bytes(std::uint64_t address, std::uint64_t size) const {
  std::string bytes(bytes_at(address, size));
  for (auto own = relocations.lower_bound(address);
       is_linked_ && own != relocations.end() && own->first - address + 8 <= bytes.size(); ++own)
    bytes.replace(own->first - address, 8, 8, '\0');
  bytes.erase(bytes.find_last_not_of('\0') + 1);
  return bytes;
}

// Clang turns a table of pointers into 32-bit offsets from the table's start, which need no relocations.
// Empty unless every word of this one leads so to other data.
std::vector<std::uint64_t> ElfImage::offset_table_at(std::uint64_t address, std::uint64_t size) const {
  const std::string_view words = bytes_at(address, size);
  if (elf_.header().e_machine != EM_X86_64 || !is_read_only(address) || words.size() % 4 != 0) return {};
  std::vector<std::uint64_t> targets;
  for (std::size_t at = 0; at < words.size(); at += 4) {
    std::uint64_t target = address + record_at<std::int32_t>(words, at);
    if (const auto own = relocations.find(address + at); own != relocations.end()) {
      if (own->second.type != R_X86_64_PC32 || !own->second.address) return {};
      target = *own->second.address + own->second.addend - at;
    }
    const Elf64_Shdr* section = section_at(target);
    if (section == nullptr || (section->sh_flags & SHF_EXECINSTR) != 0 || target - address < size) return {};
    targets.push_back(target);
  }
  return targets;
}

flow::Operand ElfImage::data(flow::Program& program, std::uint64_t address, const Extent& extent) {
  const auto lift = [image = shared_from_this(), address, size = extent.size,
                     name = extent.name](flow::Code& code) {
    // Integers may look like such offsets, so what they lead to is in doubt unless Clang has named the table.
    const std::vector<std::uint64_t> entries = image->offset_table_at(address, size);
    const bool is_certain = !entries.empty() && (name.ends_with(".rel") || name.starts_with("reltable."));
    const bool is_likely =
        std::ranges::all_of(entries, [&](std::uint64_t entry) { return image->objects_.contains(entry); });
    flow::Operands pointees;
    for (const std::uint64_t entry : is_certain || is_likely ? entries : std::vector<std::uint64_t>()) {
      const auto [pointee, offset] = image->target(code.program(), entry);
      if (is_certain) pointees.push_back(flow::number(offset, 8));
      pointees.push_back(is_certain ? pointee : pointee.used(flow::Operand::Use::doubtful));
    }
    if (is_certain) return code.end("data", pointees);
    flow::Operands contents{flow::named(image->plain_bytes(address, size))};
    for (auto own = image->relocations.lower_bound(address);
         own != image->relocations.end() && own->first - address < size; ++own) {
      const auto [pointee, offset] = image->target(code.program(), own->second);
      contents.insert(contents.end(),
                      {flow::number(own->first - address, 8), pointee, flow::number(offset, 8)});
    }
    contents.insert(contents.end(), pointees.begin(), pointees.end());
    code.end("data", contents);
  };
  const flow::Definition definition{flow::Definition::Kind::data, readable_name(std::string(extent.name)),
                                    extent.variable};
  return flow::symbol(program.declare(fmt::format("data {} {}", address, extent.size), definition, lift));
}

flow::Operand ElfImage::whole_section(flow::Program& program, const Elf64_Shdr& section) {
  return data(program, start_of(section), {.size = section.sh_size});
}

std::optional<flow::Operand> ElfImage::object_after(flow::Program& program, std::uint64_t address) {
  constexpr std::uint64_t most_bias = 1024;
  const auto next = objects_.upper_bound(address);
  if (next == objects_.end() || next->first - address > most_bias ||
      section_at(next->first) != section_at(address))
    return std::nullopt;
  return data(program, next->first, next->second);
}

// Nothing says how far it reaches, so its neighbours count as doubtful.
flow::Operand ElfImage::unnamed_data(flow::Program& program, std::uint64_t address,
                                     const Elf64_Shdr& section) {
  const std::uint64_t start = start_of(section);
  const auto next = objects_.upper_bound(address);
  const bool has_next = next != objects_.end() && next->first < start + section.sh_size;
  const std::uint64_t limit = has_next ? next->first : start + section.sh_size;
  const auto referred = references.upper_bound(address);
  const std::uint64_t end = referred == references.end() ? limit : std::min(limit, *referred);
  if (is_read_only(address)) {
    // A linker lets one string be the end of another.
    const std::string_view rest = bytes_at(address, limit - address);
    const std::uint64_t length = std::min(rest.find('\0'), rest.size() - 1) + 1;
    const bool is_string = (section.sh_flags & SHF_STRINGS) != 0 && section.sh_entsize == 1
                               ? true
                               : length > 1 && is_text(rest.substr(0, std::max(length, end - address)));
    if (is_string) return data(program, address, {.size = length});
  }
  flow::Operands contents{data(program, address, {.size = end - address})};
  const bool is_pooled = (section.sh_flags & SHF_MERGE) != 0 && !is_linked_;
  const std::uint64_t reach = has_next ? next->first + next->second.size : limit;
  if (is_stripped_) {
    contents.push_back(flow::named(plain_bytes(start, section.sh_size)).used(flow::Operand::Use::doubtful));
  } else if (!is_pooled) {
    contents.push_back(flow::named(plain_bytes(address, reach - address)).used(flow::Operand::Use::doubtful));
  }
  if (!is_read_only(address))
    contents.push_back(flow::number(address - start, 8).used(flow::Operand::Use::doubtful));
  return flow::symbol(program.declare(fmt::format("unnamed {}", address), {flow::Definition::Kind::data},
                                      [contents](flow::Code& code) { code.end("data", contents); }));
}

ElfImage::Target ElfImage::target(flow::Program& program, std::uint64_t address) {
  if (const auto known = targets_.find(address); known != targets_.end()) return known->second;
  return targets_[address] = find_target(program, address);
}

ElfImage::Target ElfImage::find_target(flow::Program& program, std::uint64_t address) {
  const Elf64_Shdr* section = section_at(address);
  // An index that starts from one can put an address just before its section.
  if (constexpr std::int64_t most_bias = 1 << 16; section == nullptr) {
    const auto next = sections_.upper_bound(address);
    if (is_linked_ || next == sections_.end() || next->first - address > most_bias)
      return {flow::number(address, 8), 0};
    return {target(program, next->first).first, address - next->first};
  }
  if (holds_kernels(elf_.name_of(*section))) return {flow::named("kernels", 8), 0};
  if ((section->sh_flags & SHF_EXECINSTR) != 0 && code_at && !objects_.contains(address))
    return {flow::symbol(code_at(program, address)), 0};
  const auto after = objects_.upper_bound(address);
  if (after != objects_.begin()) {
    const auto& [start, object] = *std::prev(after);
    const auto copied = relocations.find(start);
    const bool is_past_the_end =
        address - start == object.size && address == start_of(*section) + section->sh_size;
    if (address - start < object.size || is_past_the_end) {
      if (section->sh_type == SHT_NOBITS && copied != relocations.end())
        return {flow::symbol(program.external(std::string(copied->second.symbol))), address - start};
      return {data(program, start, object), address - start};
    }
  }
  return {unnamed_data(program, address, *section), 0};
}

ElfImage::Target ElfImage::target(flow::Program& program, const Relocation& relocation) {
  if (!relocation.address)
    return {flow::symbol(program.external(std::string(relocation.symbol))), relocation.addend};
  if (!objects_.contains(*relocation.address) || objects_[*relocation.address].name != relocation.symbol)
    return target(program, *relocation.address + relocation.addend);
  return {target(program, *relocation.address).first, relocation.addend};
}

flow::Operands ElfImage::constant(flow::Program& program, std::uint64_t address, std::uint32_t size) {
  const std::string_view bytes = bytes_at(address, size);
  if (!is_read_only(address) || bytes.size() != size) return {};
  if (const auto after = objects_.upper_bound(address); after != objects_.begin()) {
    const auto& [start, object] = *std::prev(after);
    if (object.variable >= 0 && address - start < object.size) return {};
  }
  const auto pointer = relocations.lower_bound(address);
  if (pointer != relocations.end() && pointer->first < address + size) {
    if (pointer->first != address || size != 8) return {};
    const auto [pointee, offset] = target(program, pointer->second);
    return offset == 0 ? flow::Operands{pointee} : flow::Operands{};
  }
  flow::Operands words;
  for (std::uint32_t at = 0; at < size; at += flow::cell_bytes) {
    std::uint32_t word = 0;
    words.push_back(flow::number(0, bytes.copy(reinterpret_cast<char*>(&word), sizeof word, at)));
    words.back().value = word;
  }
  return words;
}

}  // namespace lastbit
