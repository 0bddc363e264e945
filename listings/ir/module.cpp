// Lifts LLVM IR, in the form that lastbit-llvm prints. LLVM itself says what each instruction may read and
// write.
#include "listings/ir/module.h"

#include <map>
#include <span>

#include "listings/flow/program.h"
#include "listings/opcode_table.h"

namespace lastbit::ir {
namespace {

using flow::Meaning;
using flow::Operand;
using flow::Operands;

struct IrMeaning {
  const char* names;
  Meaning meaning;
  std::uint8_t negated = 0;
};

const OpcodeTable<IrMeaning> ir_meanings{
    {"fadd", Meaning::add},    {"fsub", Meaning::add, 0b10}, {"fmul", Meaning::multiply},
    {"fdiv", Meaning::divide}, {"fneg", Meaning::negate},    {"llvm.fma llvm.fmuladd", Meaning::fma},
};

// "fadd float contract of float"
flow::Operator ir_operator(const std::string& name) {
  const std::string opcode = name.substr(0, name.find(' '));
  const IrMeaning* row = ir_meanings.find(opcode.substr(0, opcode.rfind('.')));
  if (row == nullptr)
    return {name, contains(name, "float") || contains(name, "double") || contains(name, "half")};
  return {name, true, row->meaning, 0, row->negated, name.substr(name.rfind(" of ") + 1)};
}

using Rows = std::vector<Strings>;
using Symbols = std::map<std::string, flow::DefinitionId>;

class IrLifter {
 public:
  IrLifter(flow::Code& code, const Symbols& symbols) : code_(code), symbols_(symbols) {}

  void lift_global(const Strings& fields) { code_.end("data", operands(std::span(fields).subspan(3))); }

  void lift_function(const Rows& rows) {
    code_.registers_start_undefined = true;
    for (const Strings& fields : rows) {
      if (fields[0] == "step" && fields.size() > 4 && fields[2] == "phi") note_phi(fields);
    }
    std::shared_ptr<const Strings> locations;
    std::string block;
    std::uint64_t position = 0;
    for (const Strings& fields : rows) {
      if (fields[0] == "at") locations = std::make_shared<Strings>(fields.begin() + 1, fields.end());
      if (fields[0] == "value") ++position;
      if (fields[0] == "settings") code_.copy({flow::named(fields.back())}, {flow::float_modes});
      if (fields[0] == "block") block = "block " + fields.back();
      if (fields[0] == "block") code_.label(place(block).value);
      if (fields[0] != "step" || fields.size() < 4) continue;
      code_.begin_line({position, fields[3], locations});
      lift_step(fields, block);
    }
  }

 private:
  Operand place(const std::string& name) {
    const auto [known, is_new] = places_.try_emplace(name, places_.size());
    return flow::bytes_at(flow::first_register + (flow::cell_bytes * known->second), flow::cell_bytes);
  }

  Operands operands(std::span<const std::string> fields) {
    Operands all;
    for (const std::string& field : fields) {
      if (field.starts_with('@')) {
        const auto known = symbols_.find(field.substr(1));
        all.push_back(
            flow::symbol(known == symbols_.end() ? code_.program().external(field.substr(1)) : known->second,
                         flow::cell_bytes));
      } else if (!field.starts_with("block ")) {
        all.push_back(field.starts_with('=') || field.starts_with("arg") ? flow::named(field) : place(field));
      }
    }
    return all;
  }

  // Each block that leads to a phi leaves its value in a register for that phi alone.
  void note_phi(const Strings& fields) {
    Operands* value = nullptr;
    for (const std::string& field : std::span(fields).subspan(4)) {
      if (field.starts_with("block ")) {
        value = &incoming_[field][place("for " + fields[1]).value];
        value->clear();
      } else if (value != nullptr) {
        value->push_back(operands({&field, 1}).front());
      }
    }
  }

  void leave(const Strings& fields, const std::string& block, const Operands& condition) {
    for (const auto& [target, value] : incoming_[block])
      code_.copy(value, {flow::bytes_at(target, flow::cell_bytes)});
    std::vector<flow::Label> targets;
    for (const std::string& field : fields) {
      if (field.starts_with("block ")) targets.push_back(place(field).value);
    }
    code_.branch(condition, targets);
  }

  void lift_step(const Strings& fields, const std::string& block) {
    const std::string& role = fields[2];
    const Operand result = place(fields[1]);
    const flow::Operator op = ir_operator(fields[3]);
    Operands inputs = operands(std::span(fields).subspan(4));
    if (role == "phi") {
      code_.copy({place("for " + fields[1])}, {result});
    } else if (role == "compute" || role == "read") {
      if (role == "read") inputs.push_back(flow::global_memory);
      if (op.is_float) inputs.push_back(flow::float_modes);
      code_.compute(op, inputs, {result});
    } else if (role == "effect") {
      code_.effect(op, inputs, {result});
    } else if (role == "call" || role == "invoke") {
      inputs.push_back(flow::named(op.name));
      code_.call(inputs, {result});
      if (role == "invoke") leave(fields, block, {result});
    } else if (role == "branch") {
      leave(fields, block, inputs);
    } else if (role == "exit") {
      code_.end(op.name, inputs);
    } else {
      code_.unrecognised(op.name.substr(0, op.name.find(' ')));
    }
  }

  flow::Code& code_;
  const Symbols& symbols_;
  std::map<std::string, std::size_t> places_;
  std::map<std::string, std::map<std::uint64_t, Operands>> incoming_;
};

}  // namespace

void define_routines(Listing& listing, std::string_view text) {
  const auto program = std::make_shared<flow::Program>("LLVM IR");
  const auto symbols = std::make_shared<Symbols>();
  std::shared_ptr<Rows> rows = std::make_shared<Rows>();
  flow::Operands constructors;
  for (const std::string& line : lines_of(text)) {
    const Strings fields = split(line, '\t');
    if (fields[0] == "routine" && fields.size() > 1) {
      rows = std::make_shared<Rows>();
      const std::string name = readable_name(fields[1]);
      (*symbols)[fields[1]] = program->declare(fields[1], {.name = name}, [rows, symbols](flow::Code& code) {
        IrLifter(code, *symbols).lift_function(*rows);
      });
      listing.push_back({.name = name, .program = program, .definition = (*symbols)[fields[1]]});
    } else if (fields[0] == "global" && fields.size() > 3) {
      flow::Definition data{flow::Definition::Kind::data, readable_name(fields[1])};
      if (fields[2] == "variable" && !fields[1].starts_with("llvm.")) {
        data.variable = static_cast<int>(program->variables.size());
        program->variables.push_back({data.name, flow::hash_text(fields[3])});
      }
      (*symbols)[fields[1]] = program->declare(fields[1], data, [fields, symbols](flow::Code& code) {
        IrLifter(code, *symbols).lift_global(fields);
      });
      if (fields[1] == "llvm.global_ctors") constructors = {flow::symbol((*symbols)[fields[1]])};
    } else {
      rows->push_back(fields);
    }
  }
  const flow::DefinitionId start_up = program->declare(
      "start-up code", {}, [constructors](flow::Code& code) { code.end("start-up", constructors); });
  listing.push_back(
      {.name = "start-up code", .role = Routine::Role::start_up, .program = program, .definition = start_up});
}

}  // namespace lastbit::ir
