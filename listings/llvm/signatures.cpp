// Which registers hold a function's results and arguments, by its types in DWARF and section 3.2.3 of the
// System V ABI. Whatever is not plain is left unknown.
#include <fmt/core.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>

#include <array>
#include <optional>

#include "listings/llvm/readers.h"

namespace lastbit::llvm_tool {
namespace {

using namespace llvm::dwarf;

struct Scalar {
  std::uint64_t offset;
  std::uint64_t size;
  bool is_float;
};

llvm::DWARFDie type_of(const llvm::DWARFDie& owner) {
  const std::optional<llvm::DWARFFormValue> reference = owner.findRecursively({DW_AT_type});
  if (!reference) return {};
  // The reference belongs to the unit of the entry that it was found in.
  const llvm::DWARFDie type = owner.getAttributeValueAsReferencedDie(*reference);
  const bool is_alias = type && llvm::is_contained({DW_TAG_typedef, DW_TAG_const_type, DW_TAG_volatile_type,
                                                    DW_TAG_restrict_type},
                                                   type.getTag());
  return is_alias ? type_of(type) : type;
}

std::uint64_t size_of(llvm::DWARFDie type) { return type ? type.getTypeSize(8).value_or(0) : 0; }

bool is_scalar(const llvm::DWARFDie& type) {
  return type && size_of(type) != 0 && size_of(type) <= 8 &&
         llvm::is_contained({DW_TAG_base_type, DW_TAG_pointer_type, DW_TAG_reference_type,
                             DW_TAG_rvalue_reference_type, DW_TAG_enumeration_type},
                            type.getTag());
}

bool is_float(const llvm::DWARFDie& type) {
  return llvm::is_contained({DW_ATE_float, DW_ATE_complex_float, DW_ATE_decimal_float},
                            toUnsigned(type.find(DW_AT_encoding), 0));
}

bool add_scalars(const llvm::DWARFDie& type, std::uint64_t offset, std::vector<Scalar>& scalars) {
  if (is_scalar(type)) {
    scalars.push_back({offset, size_of(type), is_float(type)});
    return offset % 8 + size_of(type) <= 8;
  }
  if (!type || size_of(type) == 0 || type.find(DW_AT_GNU_vector)) return false;
  if (type.getTag() == DW_TAG_array_type) {
    const llvm::DWARFDie element = type_of(type);
    for (std::uint64_t at = 0; at < size_of(type); at += size_of(element)) {
      if (!add_scalars(element, offset + at, scalars)) return false;
    }
    return true;
  }
  if (type.getTag() != DW_TAG_structure_type && type.getTag() != DW_TAG_class_type) return false;
  for (const llvm::DWARFDie& member : type.children()) {
    if (member.getTag() != DW_TAG_member && member.getTag() != DW_TAG_inheritance) continue;
    const std::optional<std::uint64_t> at = toUnsigned(member.find(DW_AT_data_member_location));
    if (member.find(DW_AT_declaration)) continue;
    if (!at || member.find(DW_AT_bit_size) || !add_scalars(type_of(member), offset + *at, scalars))
      return false;
  }
  return !scalars.empty();
}

std::string results_of(const llvm::DWARFDie& function) {
  if (!function.findRecursively({DW_AT_type})) return "";
  const llvm::DWARFDie type = type_of(function);
  if (type && type.find(DW_AT_GNU_vector) && size_of(type) == 16) return "xmm0:0:16";
  if (type && llvm::StringRef(type.getShortName()) == "long double" && size_of(type) == 16) return "st:0:10";
  std::vector<Scalar> scalars;
  if (size_of(type) > 16 || !add_scalars(type, 0, scalars)) return "?";
  std::array<bool, 2> in_vector{true, true};
  for (const Scalar& scalar : scalars) in_vector.at(scalar.offset / 8 % 2) &= scalar.is_float;
  std::string places;
  for (const Scalar& scalar : scalars) {
    const bool is_second = scalar.offset >= 8 && in_vector[0] == in_vector[1];
    const std::array names =
        in_vector.at(scalar.offset / 8 % 2) ? std::array{"xmm0", "xmm1"} : std::array{"rax", "rdx"};
    places += fmt::format("{}:{}:{} ", names.at(is_second ? 1 : 0), scalar.offset % 8, scalar.size);
  }
  return places;
}

std::string arguments_of(llvm::DWARFDie function) {
  if (function.findRecursively({DW_AT_type}) && !is_scalar(type_of(function))) return "?";
  if (const llvm::DWARFDie origin = function.getAttributeValueAsReferencedDie(DW_AT_abstract_origin))
    function = origin;
  static constexpr std::array general{"rdi", "rsi", "rdx", "rcx", "r8", "r9"};
  std::array<unsigned, 2> used{};
  std::string places;
  for (const llvm::DWARFDie& child : function.children()) {
    if (child.getTag() == DW_TAG_unspecified_parameters || child.getTag() == DW_TAG_GNU_formal_parameter_pack)
      return "?";
    if (child.getTag() != DW_TAG_formal_parameter) continue;
    const llvm::DWARFDie type = type_of(child);
    if (!is_scalar(type) || used[0] == general.size() || used[1] == 8) return "?";
    const std::string name = is_float(type) ? fmt::format("xmm{}", used[1]++) : general.at(used[0]++);
    places += fmt::format("{}:0:{} ", name, size_of(type));
  }
  // Compilers declare their built-in functions with no parameters.
  return places.empty() ? "?" : places;
}

void print_signature(const llvm::DWARFDie& function, bool is_from_gcc, bool is_relocatable) {
  if (function.findRecursively({DW_AT_calling_convention})) return;
  // Clang changes the arguments of a function that is private to its file, and keeps its name.
  const bool is_external = function.findRecursively({DW_AT_external}).has_value();
  const std::string arguments = is_from_gcc || is_external ? arguments_of(function) : "?";
  const std::string results = results_of(function);
  const char* symbol = function.getName(llvm::DINameKind::LinkageName);
  if (function.find(DW_AT_declaration) && is_external && symbol != nullptr && arguments != "?")
    fmt::print("signature\t{}\t{}\t{}\n", symbol, results, arguments);
  llvm::Expected<llvm::DWARFAddressRangesVector> ranges = function.getAddressRanges();
  if (!ranges) return llvm::consumeError(ranges.takeError());
  for (const llvm::DWARFAddressRange& range : *ranges) {
    fmt::print("signature\t{}\t{}\t{}\n",
               range.LowPC + (is_relocatable ? range.SectionIndex << section_shift : 0), results, arguments);
  }
}

}  // namespace

void print_signatures(llvm::DWARFContext& debug, bool is_relocatable) {
  for (const std::unique_ptr<llvm::DWARFUnit>& unit : debug.compile_units()) {
    // With line tables only, every function would seem to return nothing.
    const auto is_type = [](const llvm::DWARFDebugInfoEntry& entry) {
      return entry.getTag() == DW_TAG_base_type;
    };
    if (llvm::none_of(unit->dies(), is_type)) continue;
    const llvm::StringRef producer = toStringRef(unit->getUnitDIE().find(DW_AT_producer));
    if (producer.starts_with("GNU AS") || producer.contains(" -g1")) continue;
    for (const llvm::DWARFDebugInfoEntry& entry : unit->dies()) {
      if (entry.getTag() == DW_TAG_subprogram)
        print_signature({unit.get(), &entry}, producer.starts_with("GNU"), is_relocatable);
    }
  }
}

}  // namespace lastbit::llvm_tool
