#include "listings/amdgpu/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "listings/amdgpu/definer.h"
#include "listings/amdgpu/idioms.h"
#include "listings/dataflow.h"
#include "support/hash.h"

namespace lastbit::amdgpu {
namespace {

std::optional<Arithmetic> kind_of(const Operation& operation) {
  using enum Arithmetic;
  static const std::map<std::string, Arithmetic, std::less<>> kinds{
      {"add", add},       {"sub", add},        {"subrev", add},     {"mul", multiply},  {"mad", multiply},
      {"mac", multiply},  {"madak", multiply}, {"madmk", multiply}, {"fma", fma},       {"fmac", fma},
      {"fmaak", fma},     {"fmamk", fma},      {"rcp", divide},     {"div", divide},    {"sqrt", sqrt},
      {"rsq", sqrt},      {"exp", function},   {"log", function},   {"sin", function},  {"cos", function},
      {"cvt", convert},   {"trunc", convert},  {"ceil", convert},   {"floor", convert}, {"rndne", convert},
      {"fract", convert}, {"ldexp", convert},  {"mfma", matrix},    {"smfmac", matrix}, {"wmma", matrix},
      {"swmmac", matrix}, {"dot2", matrix},    {"dot2c", matrix},   {"dot2acc", matrix}};
  if (operation.format.empty()) return std::nullopt;
  // Of the atomics, only sums depend on their order.
  if (operation.name[1] != '_') return contains(operation.name, "add") ? std::optional(atomic) : std::nullopt;
  if (operation.canonicalises()) return convert;
  if (operation.is_minmax()) return minmax;
  const auto found = kinds.find(operation.stem);
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

bool is_unfused_pair(const Operation& operation) {
  return operation.stem.starts_with("ma") && !operation.is_minmax();
}

std::optional<Instruction> classify(const Operation& operation, const Idiom& idiom, Mode mode) {
  if (idiom.role == Role::atomic) {
    return Instruction{.kind = Arithmetic::atomic,
                       .format = idiom.arithmetic->format,
                       .mnemonic = operation.name,
                       .variant = "compare-and-swap loop"};
  }
  const std::optional<Arithmetic> kind =
      idiom.role == Role::hidden || idiom.role == Role::exact_quotient ? std::nullopt : kind_of(operation);
  if (!kind) return std::nullopt;
  Instruction instruction{.kind = *kind, .format = operation.format, .mnemonic = operation.name};
  // The mixed forms compute in f32, whatever they read and write.
  if (contains(operation.name, "_mix")) instruction.format = "f32";
  const bool is_f32 = instruction.format == "f32";
  instruction.approximate = *kind >= Arithmetic::divide && *kind <= Arithmetic::function &&
                            operation.stem != "div" && idiom.role != Role::exact_sqrt;
  instruction.flushes =
      *kind < Arithmetic::minmax &&
      (mode.flushes_inputs(is_f32) || mode.flushes_results(is_f32) || (is_unfused_pair(operation) && is_f32));
  if (contains(operation.name, "rtz")) instruction.rounding = "rz";
  if (*kind == Arithmetic::function || *kind == Arithmetic::minmax || operation.stem == "rsq")
    instruction.variant = operation.stem;
  if (idiom.role == Role::exact_sqrt) instruction.variant.clear();
  if (*kind == Arithmetic::convert)
    instruction.variant = operation.canonicalises() ? "canonicalise" : operation.name.substr(2);
  return instruction;
}

// Names each register by the arguments and loads that it comes from.
class Origins {
 public:
  explicit Origins(const Function& function) : origins_(slot_count) {
    if (function.descriptor) {
      const std::uint32_t bytes = function.descriptor->argument_bytes;
      origins_[function.descriptor->argument_register()] = arguments_;
      // The launch's own sizes take the last 256 bytes, where a kernel uses any.
      own_bytes_ = bytes >= 256 ? bytes - 256 : bytes;
    } else {
      for (unsigned i = 0; i < 32; ++i) origins_[scalar_count + i] = {fmt::format("v{}", i)};
    }
  }

  // For one half of a packed operation, and with an fma's addend last.
  [[nodiscard]] std::vector<Origin> operands(const Operation& operation, unsigned half) const {
    std::vector<Origin> all;
    for (const Operand& source : operation.sources()) {
      const bool high =
          operation.is_packed && operation.flag(half == 0 ? "op_sel" : "op_sel_hi", all.size(), half == 1);
      all.push_back(of(source, high && source.count > 1 ? 1 : 0));
    }
    if (operation.accumulates) all.push_back(of(operation.operands[0]));
    if (operation.stem == "div" && all.size() == 3) all = {all[2], all[1]};
    return all;
  }

  void step(const Operation& operation) {
    if (!operation.writes_first) return;
    const Operand& to = operation.operands[0];
    std::vector<Origin> results;
    for (unsigned i = 0; i < to.count; ++i) {
      if (contains(operation.name, "load") || operation.stem.starts_with("read2") ||
          operation.stem == "read") {
        results.push_back(loaded(operation, i));
      } else if (operation.is_move() && !operation.is_packed) {
        results.push_back(of(operation.operands.back(), i));
      } else {
        std::vector<Origin> inputs = operands(operation, operation.is_packed ? i : 0);
        if (operation.stem == "cndmask" && inputs.size() == 3) inputs.pop_back();
        results.push_back(operation.is_move() && i < inputs.size() ? inputs[i] : merged(inputs));
      }
    }
    std::ranges::move(results, origins_.begin() + to.slot());
  }

 private:
  [[nodiscard]] Origin of(const Operand& operand, unsigned part = 0) const {
    return operand.is_register() && part < operand.count ? origins_[operand.slot() + part] : Origin{};
  }

  [[nodiscard]] Origin loaded(const Operation& operation, unsigned word) const {
    const Origin address = merged(operands(operation, 0));
    const std::int64_t offset = operation.number("offset") + operation.operands.back().integer + (4L * word);
    if (address != arguments_) return loaded_from(address, offset);
    return offset < own_bytes_ ? Origin{fmt::format("arg{}", offset)} : Origin{};
  }

  const Origin arguments_{"arguments"};
  std::vector<Origin> origins_;
  std::int64_t own_bytes_ = 0;
};

std::string modes_text(const KernelDescriptor& descriptor, const Architecture& architecture) {
  const Mode mode(descriptor, architecture);
  const auto subnormals = [&](bool is_f32) {
    if (mode.flushes_inputs(is_f32) == mode.flushes_results(is_f32))
      return mode.flushes_inputs(is_f32) ? "flushed" : "kept";
    return mode.flushes_inputs(is_f32) ? "flushed in operands" : "flushed in results";
  };
  return fmt::format("{}; f32 subnormals {}; f16 and f64 subnormals {}; {}{} lanes",
                     architecture.has_ieee_bit() ? fmt::format("IEEE={:d}", mode.ieee()) : "no IEEE bit",
                     subnormals(true), subnormals(false),
                     mode.rounding(true) + mode.rounding(false) == 0 ? "" : "directed rounding; ",
                     descriptor.lanes());
}

Routine read_function(const Function& function, const std::vector<Line>& lines, Mode mode, bool has_ieee_bit,
                      bool names_values) {
  Routine routine;
  const std::vector<Idiom> idioms = find_idioms(lines);
  const std::vector<bool> meets = meets_signalling(lines);
  std::optional<Origins> origins;
  if (names_values) origins.emplace(function);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const Operation& operation = *lines[i].operation;
    if (std::optional<Instruction> instruction = classify(operation, idioms[i], mode)) {
      instruction->returns_signalling = meets[i] && has_ieee_bit && mode.ieee();
      instruction->position = lines[i].offset;
      // v_mad and v_mac round their product, and so are a multiply and an add.
      Instruction sum = *instruction;
      sum.kind = Arithmetic::add;
      sum.repeats = 0;
      for (unsigned half = 0; origins && half < (operation.is_packed ? 2U : 1U); ++half)
        record_operands(*instruction, origins->operands(operation, half));
      routine.instructions.push_back(*instruction);
      if (is_unfused_pair(operation)) routine.instructions.push_back(sum);
    }
    if (origins) origins->step(operation);
  }
  return routine;
}

void merge_repeats(Routine& routine) {
  std::vector<Instruction> kept;
  for (const Instruction& instruction : routine.instructions) {
    const auto same = std::ranges::find_if(kept, [&](const Instruction& other) {
      return other.mnemonic == instruction.mnemonic && other.kind == instruction.kind &&
             other.format == instruction.format && other.approximate == instruction.approximate &&
             other.returns_signalling == instruction.returns_signalling;
    });
    if (same == kept.end()) {
      kept.push_back(instruction);
    } else {
      same->repeats += instruction.repeats;
    }
  }
  routine.instructions = std::move(kept);
}

// Of all that a kernel might read, but for the descriptors, which hold addresses.
std::string hash_of_data(const CodeObject& object) {
  Strings parts;
  for (const ElfFile::Symbol& symbol : object.elf.symbols()) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.name.ends_with(".kd") ||
        symbol.st_shndx >= object.elf.sections().size())
      continue;
    const Elf64_Shdr& section = object.elf.section(symbol.st_shndx);
    const std::string_view all = object.elf.contents(section);
    parts.push_back(hash_of(
        all.substr(std::min<std::uint64_t>(symbol.st_value - section.sh_addr, all.size()), symbol.st_size)));
  }
  for (const Function& function : object.functions) {
    if (!function.descriptor) parts.push_back(hash_of(function.code));
  }
  return hash_of_all(parts);
}

}  // namespace

Listing Reader::read(std::string_view bytes) {
  const auto definer = std::make_shared<Definer>(bytes, decoders_);
  const CodeObject& object = definer->object();
  const Architecture& architecture = object.architecture;
  const std::shared_ptr<flow::Program> program = names_values ? definer->make_program() : nullptr;
  const bool has_lines = names_values && locate && !object.elf.contents(".debug_line").empty();
  const std::string data = hash_of_data(object);
  Listing listing;
  std::vector<const Function*> listed;
  std::vector<Place> places;
  std::vector<Strings*> answers;
  for (const Function& function : object.functions) {
    const std::string name = readable_name(std::string(function.symbol));
    if (wanted && !wanted(name)) continue;
    const std::string modes = function.descriptor ? modes_text(*function.descriptor, architecture) : "";
    const std::string code_hash = hash_of(function.code);
    Routine routine;
    // Equal code in another object may still read other data.
    if (seen_.insert(fmt::format("{} {} {}", architecture.name, name, code_hash)).second) {
      const std::vector<Line> lines = definer->decode(function);
      undecoded += std::ranges::count_if(
          lines, [](const Line& line) { return line.operation->name == "undecodable"; });
      routine = read_function(function, lines, definer->mode_of(function), architecture.has_ieee_bit(),
                              names_values);
      for (const Line& line : has_lines ? lines : std::vector<Line>{}) {
        places.push_back({function.section, function.address + line.offset});
        answers.push_back(&definer->locations[&function][line.offset]);
      }
    }
    routine.name = name;
    routine.modes = modes;
    routine.program = program;
    if (names_values) {
      routine.definition = definer->define(*program, function);
    } else {
      merge_repeats(routine);
      routine.code_hash = hash_of_all({code_hash, modes, data});
    }
    listing.push_back(std::move(routine));
    listed.push_back(&function);
  }
  if (!has_lines) return listing;
  std::vector<Strings> locations = locate(bytes, places);
  for (std::size_t i = 0; i < answers.size(); ++i) *answers[i] = std::move(locations.at(i));
  for (std::size_t i = 0; i < listing.size(); ++i) {
    for (Instruction& instruction : listing[i].instructions)
      instruction.locations = definer->locations[listed[i]][instruction.position];
  }
  return listing;
}

std::string first_mnemonic(std::string_view binary, const std::string& kernel,
                           const std::function<bool(const Instruction&)>& wanted) {
  Reader reader;
  reader.names_values = false;
  reader.wanted = [&](const std::string& name) { return name == kernel || !name.starts_with("lastbit_"); };
  try {
    for (const Routine& routine : reader.read(binary)) {
      const auto found = std::ranges::find_if(routine.instructions, wanted);
      if (found != routine.instructions.end()) return found->mnemonic;
    }
  } catch (const Unavailable&) {
    return "";
  }
  return "";
}

}  // namespace lastbit::amdgpu
