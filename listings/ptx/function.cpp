// What each PTX instruction reads and writes, after NVIDIA's PTX ISA.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "listings/dataflow.h"
#include "listings/opcode_table.h"
#include "listings/ptx/names.h"

namespace lastbit::ptx {
namespace {

using flow::Meaning;
using flow::Operand;
using flow::Operands;

// Unless it says otherwise, an instruction writes its first operand, if that is no address.
enum class Role : std::uint8_t {
  ignored,
  move,
  compute,
  collective,
  load,
  store,
  ordered,
  ordered_without_result,
  ordered_keeping,  // It may read its first operand as well as write it.
  branch,
  call,
  exit,
};

struct PtxRow {
  const char* names;
  Role role;
  Meaning meaning = Meaning::other;
  std::uint8_t negated = 0;
};

const OpcodeTable<PtxRow> ptx_rows{
    {".pragma prefetch prefetchu", Role::ignored},
    {"mov", Role::move},
    {"add", Role::compute, Meaning::add},
    {"sub", Role::compute, Meaning::add, 0b10},
    {"mul", Role::compute, Meaning::multiply},
    {"fma mad", Role::compute, Meaning::fma},
    {"div", Role::compute, Meaning::divide},
    {"neg", Role::compute, Meaning::negate},
    {"addc subc madc mul24 mad24 sad rem abs min max popc clz bfind fns brev bfe bfi szext bmsk dp4a dp2a "
     "testp "
     "copysign rcp sqrt rsqrt sin cos lg2 ex2 tanh set setp selp slct and or xor not cnot lop3 shf shl shr "
     "prmt "
     "cvt cvta isspacep createpolicy mapa getctarank vadd vsub vabsdiff vmin vmax vshl vshr vmad vset vadd2 "
     "vsub2 "
     "vavrg2 vabsdiff2 vmin2 vmax2 vset2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4",
     Role::compute},
    {"shfl vote match activemask redux elect mma movmatrix", Role::collective},
    {"ld ldu", Role::load},
    {"st", Role::store},
    {"atom red ldmatrix stmatrix wmma cp tex tld4 txq suld sust sured suq multimem alloca stacksave discard "
     "applypriority tensormap clusterlaunchcontrol",
     Role::ordered},
    {"membar fence nanosleep trap brkpt pmevent setmaxnreg griddepcontrol stackrestore bar barrier",
     Role::ordered_without_result},
    {"wgmma mbarrier tcgen05", Role::ordered_keeping},
    {"bra brx", Role::branch},
    {"call", Role::call},
    {"ret exit", Role::exit},
};

struct Parsed {
  std::string mnemonic;
  Strings parts;
  Strings operands;
  std::uint32_t size = 0;  // Of its last type.
  bool is_float = false;

  explicit Parsed(std::string_view text) : mnemonic(text.substr(0, text.find_first_of(" {[(%"))) {
    parts = mnemonic.starts_with('.') ? Strings{mnemonic} : split(mnemonic, '.');
    operands = split_operands(text.substr(mnemonic.size()));
    for (const std::string& part : parts) {
      if (size_of_type(part) == 0) continue;
      size = size_of_type(part);
      is_float = is_float || contains(part, "f");
    }
  }
  [[nodiscard]] bool has(std::string_view part) const { return contains(parts, part); }
};

// The elements of "{a, b}", "(a, b)", "[a, {b, c}]" or "a|b".
Strings elements_of(std::string text) {
  std::erase_if(text, [](char c) { return contains("{}()[] ", {&c, 1}); });
  Strings all = split(replaced(text, "|", ","), ',');
  std::erase(all, "");
  return all;
}

class PtxLifter {
 public:
  PtxLifter(flow::Code& code, const Module& module, const Function& function)
      : code_(code), module_(module), function_(function) {}

  void lift() {
    code_.registers_start_undefined = true;
    for (const Declaration& result : function_.results) names_.declare(result);
    for (const Declaration& parameter : function_.parameters) {
      const std::string name = fmt::format("parameter {}", &parameter - function_.parameters.data());
      names_.bind(parameter.name, flow::named(name, parameter.space == ".reg" ? parameter.size : 8));
    }
    for (next_ = 0; next_ < function_.body.size();) {
      const Statement& statement = function_.body[next_++];
      code_.begin_line(
          {statement.line, statement.text,
           statement.line < module_.locations.size() ? module_.locations[statement.line] : nullptr});
      try {
        lift_statement(statement.text);
      } catch (const std::out_of_range&) {
        code_.unrecognised(statement.text);
      }
    }
    leave("ret");
  }

 private:
  Operand value_of(const std::string& text, std::uint32_t size) {
    if (const std::optional<Operand> known = names_.find(text)) return *known;
    if (text.starts_with('!'))
      return code_.computed({"not.pred"}, {value_of(text.substr(text.find_first_not_of('!')), 4)}, 4);
    if (text.starts_with("0f") || text.starts_with("0d") || text.starts_with("0F") || text.starts_with("0D"))
      return flow::number(std::strtoull(text.c_str() + 2, nullptr, 16), std::tolower(text[1]) == 'f' ? 4 : 8);
    const bool is_number =
        std::isdigit(static_cast<unsigned char>(text.at(text.starts_with('-') ? 1 : 0))) != 0;
    if (is_number && text.find_first_not_of("-0123456789xXabcdefABCDEFU") == std::string::npos &&
        (contains(text, "x") || text.find_first_of("eEbB") == std::string::npos))
      return flow::number(std::strtoull(text.c_str(), nullptr, 0), 8);
    // "%r1+8", or "%r1.b0" in a video instruction.
    if (const std::size_t sign = text.find('+'); sign != std::string::npos && !is_number) {
      const Operand base = value_of(text.substr(0, sign), size);
      return code_.sum({{base}, {flow::number(leading_number(text.substr(sign + 1), 0), base.size)}},
                       base.size);
    }
    if (const std::size_t dot = text.find('.'); dot != std::string::npos && names_.find(text.substr(0, dot)))
      return code_.computed({text.substr(dot)}, {*names_.find(text.substr(0, dot))}, size);
    if (const auto known = module_.symbols.find(text); known != module_.symbols.end())
      return flow::symbol(known->second);
    if (!is_number && !text.starts_with('%')) return flow::symbol(code_.program().external(text));
    if (!contains(text, "clock") && !contains(text, "timer")) return flow::named(text, size);
    const Operand time = code_.temporary(size);
    code_.effect({text}, {}, {time});
    return time;
  }

  Operands read(const Parsed& x, std::size_t first) {
    Operands all;
    for (std::size_t i = first; i < x.operands.size(); ++i) {
      for (const std::string& element : elements_of(x.operands[i]))
        all.push_back(value_of(element, std::max(x.size, 1U)));
    }
    return all;
  }

  Operands outputs_of(const Parsed& x) {
    Operands all;
    if (x.operands.empty() || x.operands[0].starts_with('[')) return all;
    for (const std::string& element : elements_of(x.operands[0])) {
      const std::optional<Operand> known = names_.find(element);
      if (!known && element != "_" && std::isdigit(static_cast<unsigned char>(element[0])) == 0)
        throw std::out_of_range(element);
      all.push_back(known.value_or(flow::undefined(std::max(x.size, 1U))));
    }
    return all;
  }

  static Operand sized(Operand value, std::uint32_t size) {
    return value.kind == Operand::Kind::number || (value.kind == Operand::Kind::bytes && value.size > size)
               ? value.part(0, size)
               : value;
  }

  void compute(const Parsed& x, const PtxRow& row) {
    Operands inputs = read(x, 1);
    Operands outputs = outputs_of(x);
    if (!x.is_float && x.parts.size() == 2 && row.meaning == Meaning::add && !x.parts[1].ends_with("x2")) {
      const Operand sum = code_.sum(
          {{sized(inputs.at(0), x.size)}, {sized(inputs.at(1), x.size), row.negated == 0 ? 1 : -1}}, x.size);
      return code_.copy({sum}, outputs);
    }
    if (x.parts[0].ends_with('c') && x.parts[0] != "popc") inputs.push_back(carry);
    if (x.has("cc")) outputs.push_back(carry);
    if (row.role == Role::collective) inputs.push_back(flow::here);
    flow::Operator op{x.mnemonic, x.is_float, x.is_float ? row.meaning : Meaning::other, 0, row.negated};
    for (const std::string& part : std::span(x.parts).subspan(1)) op.variant += part == "rn" ? "" : part;
    // Only a NaN of f64 keeps a payload.
    const bool is_symmetric = row.meaning == Meaning::multiply || row.meaning == Meaning::fma ||
                              (row.meaning == Meaning::add && row.negated == 0);
    if (is_symmetric && !x.has("f64") && !x.has("cc")) op.commuting = 2;
    if (!outputs.empty()) code_.compute(op, inputs, outputs);
  }

  // Nothing for a generic address, or for an access that other threads may watch.
  static std::optional<Operand> memory_of(const Parsed& x) {
    for (const char* ordering : {"volatile", "relaxed", "acquire", "release", "mmio", "async", "bulk"}) {
      if (x.has(ordering)) return std::nullopt;
    }
    if (x.has("param") || x.has("const")) return flow::constant_memory;
    if (x.has("global") || x.has("local")) return x.has("global") ? flow::global_memory : flow::local_memory;
    return x.has("shared") || x.has("shared::cta") ? std::optional(flow::shared_memory) : std::nullopt;
  }

  // The arguments and results of a call are as good as registers.
  std::optional<Operand> parameter_at(const Parsed& x, const std::string& address, std::uint32_t offset) {
    const Strings terms = split(elements_of(address).at(0), '+');
    const std::optional<Operand> whole =
        x.has("param") && !terms[0].starts_with('%') ? names_.find(terms[0]) : std::nullopt;
    if (!whole || whole->kind != Operand::Kind::bytes) return std::nullopt;
    const long start = offset + (terms.size() == 2 ? leading_number(terms[1], 0) : 0);
    if (start < 0 || start + x.size > whole->size) throw std::out_of_range(address);
    return whole->part(start, x.size);
  }

  void access(const Parsed& x, bool stores) {
    const std::optional<Operand> memory = memory_of(x);
    if (!memory || x.size == 0) return code_.effect({x.mnemonic}, read(x, stores ? 0 : 1), outputs_of(x));
    const std::string& place = x.operands.at(stores ? 0 : 1);
    const Operand base = code_.joined({value_of(elements_of(place).at(0), 8)});
    std::uint32_t offset = 0;
    for (const std::string& element : elements_of(x.operands.at(stores ? 1 : 0))) {
      const std::optional<Operand> parameter = parameter_at(x, place, offset);
      const Operand address = code_.sum({{base}, {flow::number(offset, base.size)}}, base.size);
      offset += x.size;
      if (element == "_") continue;
      const Operand own = value_of(element, x.size);
      if (!stores) {
        const bool is_signed = x.parts.back().starts_with('s');
        code_.compute_or_copy({is_signed ? "extend the sign" : "extend"},
                              parameter ? *parameter : code_.load(*memory, address, x.size), own);
      } else if (parameter) {
        code_.copy({sized(own, x.size)}, {*parameter});
      } else {
        if (x.has("param")) throw std::out_of_range(place);
        code_.store(*memory, address, sized(own, x.size));
      }
    }
  }

  void branch(const Parsed& x) {
    if (x.parts[0] == "bra") return code_.jump(names_.label_named(x.operands.at(0)));
    // "table: .branchtargets a, b;"
    std::vector<flow::Label> targets;
    const Parsed table(function_.body.at(names_.label_named(x.operands.at(1))).text);
    for (const std::string& name : table.operands) targets.push_back(names_.label_named(name));
    code_.branch({value_of(x.operands[0], 4)}, targets);
  }

  // "call (results), function, (arguments), prototype"
  void call(Parsed x) {
    // Its arguments are the text and the line of the assertion.
    if (x.operands.at(0) == "__assertfail") return code_.effect({x.operands[0]}, {});
    const bool has_results = x.operands.at(0).starts_with('(');
    const Operands results = has_results ? outputs_of(x) : Operands{};
    if (x.operands.size() > (has_results ? 2U : 1U) && !x.operands.back().starts_with('('))
      x.operands.pop_back();
    code_.call(read(x, has_results ? 1 : 0), results);
  }

  void leave(const std::string& how) {
    Operands results;
    for (const Declaration& result : function_.results)
      results.push_back(names_.find(result.name).value_or(Operand{}));
    code_.end(function_.results.empty() ? "ret" : how, results);
  }

  void lift_instruction(const Parsed& x, const PtxRow& row) {
    switch (row.role) {
      case Role::ignored: break;
      case Role::move: {
        Operands inputs = read(x, 1);
        for (Operand& input : inputs)
          input = sized(input, std::max<std::uint32_t>(x.size / inputs.size(), 1));
        code_.copy(inputs, outputs_of(x));
        break;
      }
      case Role::compute:
      case Role::collective: compute(x, row); break;
      case Role::load:
      case Role::store: access(x, row.role == Role::store); break;
      case Role::branch: branch(x); break;
      case Role::call: call(x); break;
      case Role::exit: leave(x.parts[0]); break;
      default: {
        const Operands outputs =
            row.role != Role::ordered_without_result || x.has("red") ? outputs_of(x) : Operands{};
        const bool reads_first = outputs.empty() || row.role == Role::ordered_keeping || x.parts[0] == "cp";
        code_.effect({x.mnemonic, x.is_float}, read(x, reads_first ? 0 : 1), outputs);
      }
    }
  }

  void lift_statement(std::string_view text) {
    if (text == "{") return names_.open_scope(function_.body, next_);
    if (text == "}") return names_.close_scope();
    if (text.ends_with(':')) return code_.label(next_);
    if (text.starts_with(".branchtargets") || text.starts_with(".call")) return;
    const std::vector<Declaration> declared =
        text.starts_with('.') ? declarations_in(std::string(text)) : std::vector<Declaration>{};
    for (const Declaration& own : declared) names_.declare(own);
    if (!declared.empty()) return;
    const std::string guard(text.starts_with('@') ? text.substr(0, text.find(' ')) : "");
    const Parsed x(trim(text.substr(guard.size())));
    const PtxRow* row = ptx_rows.find(x.parts[0]);
    if (row == nullptr) return code_.unrecognised(x.mnemonic);
    const bool is_negated = guard.starts_with("@!");
    const Operand condition = guard.empty() ? Operand{} : value_of(guard.substr(is_negated ? 2 : 1), 4);
    const flow::Label not_taken = code_.fresh_label();
    const bool transfers = row->role >= Role::branch && !guard.empty();
    if (transfers) code_.branch_if(condition, !is_negated, not_taken);
    if (!transfers) code_.guard(condition, is_negated);
    lift_instruction(x, *row);
    if (transfers) code_.label(not_taken);
  }

  flow::Code& code_;
  const Module& module_;
  const Function& function_;
  Names names_;
  std::size_t next_ = 0;
};

}  // namespace

void lift_function(flow::Code& code, const Module& module, const Function& function) {
  PtxLifter(code, module, function).lift();
}

}  // namespace lastbit::ptx
