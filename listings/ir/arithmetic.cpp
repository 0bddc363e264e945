// Reads LLVM IR in the form that lastbit-llvm prints (see llvm/readers.h).
#include <map>
#include <utility>

#include "listings/dataflow.h"
#include "listings/ir/module.h"

namespace lastbit {
namespace {

// By a part of the opcode or of the callee's name; the first that fits counts.
const std::vector<std::pair<const char*, Arithmetic>> kinds{
    {"atomicrmw", Arithmetic::atomic}, {"fmuladd", Arithmetic::fma},   {".fma", Arithmetic::fma},
    {"fadd", Arithmetic::add},         {"fsub", Arithmetic::add},      {"fmul", Arithmetic::multiply},
    {"fdiv", Arithmetic::divide},      {".div", Arithmetic::divide},   {".rcp", Arithmetic::divide},
    {"sqrt", Arithmetic::sqrt},        {"min", Arithmetic::minmax},    {"max", Arithmetic::minmax},
    {"fptrunc", Arithmetic::convert},  {"fpext", Arithmetic::convert}, {"tofp", Arithmetic::convert},
    {".sin", Arithmetic::function},    {".cos", Arithmetic::function}, {".ex", Arithmetic::function},
    {".log", Arithmetic::function},    {".lg2", Arithmetic::function}, {".pow", Arithmetic::function},
};

}  // namespace

Listing read_ir(std::string_view text) {
  Listing listing;
  std::map<std::string, Origin> values;
  std::map<std::string, long> offsets;
  Strings locations;
  std::uint64_t position = 0;
  for (const std::string& line : lines_of(text)) {
    const Strings fields = split(line, '\t');
    if (fields[0] == "routine" && fields.size() > 1) {
      listing.push_back({readable_name(fields.at(1))});
      values.clear();
      offsets.clear();
      position = 0;
    }
    if (fields[0] == "at") locations.assign(fields.begin() + 1, fields.end());
    if (fields[0] == "value") ++position;
    if (fields[0] != "value" || fields.size() < 6 || listing.empty()) continue;
    const std::string& name = fields[1];
    const std::string& opcode = fields[2];
    const std::string& notes = fields[4];
    std::vector<Origin> operands;
    for (std::size_t i = 5; i < fields.size(); ++i)
      operands.push_back(fields[i].starts_with("arg") ? Origin{fields[i]} : values[fields[i]]);
    values[name] = merged(operands);
    offsets[name] = offsets[fields[5]] + (opcode == "getelementptr" ? leading_number(notes) : 0);
    if (opcode == "load") values[name] = loaded_from(operands[0], std::exchange(offsets[name], 0));
    if (opcode == "extractelement" || opcode == "extractvalue")
      values[name] = loaded_from(operands[0], leading_number(notes));
    for (const auto& [part, kind] : kinds) {
      if (fields[3].empty() || !contains(opcode, part)) continue;
      Instruction instruction{.kind = kind,
                              .format = kind == Arithmetic::convert ? "" : fields[3],
                              .mnemonic = opcode,
                              .flushes = contains(opcode, ".ftz"),
                              .approximate = contains(opcode, ".approx") ||
                                             (contains(notes, "afn") &&
                                              (kind == Arithmetic::divide || kind == Arithmetic::function)),
                              .may_fuse = contains(notes, "contract") && kind <= Arithmetic::multiply,
                              .locations = locations,
                              .position = position};
      if (kind >= Arithmetic::function) instruction.variant = opcode.substr(0, opcode.rfind('.'));
      record_operands(instruction, operands);
      listing.back().instructions.push_back(instruction);
      break;
    }
  }
  ir::define_routines(listing, text);
  return listing;
}

}  // namespace lastbit
