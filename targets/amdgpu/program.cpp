#include "targets/amdgpu/program.h"

#include <fmt/core.h>

#include <algorithm>

#include "listings/amdgpu/decoder.h"
#include "listings/amdgpu/idioms.h"
#include "listings/listing.h"
#include "support/errors.h"
#include "targets/amdgpu/lowering.h"
#include "targets/amdgpu/opcodes.h"

namespace lastbit::amdgpu {
namespace {

// A step that gives up if it is reached. With `needs_lanes`, only if a lane is active, since a vector
// instruction otherwise changes nothing.
Step undecided(std::string reason, bool needs_lanes) {
  return {.run =
              [](Wave& wave, const Step& step) {
                if (step.immediate == 0 || wave.mask(exec) != 0) throw Undecided(step.note);
              },
          .immediate = needs_lanes ? 1 : 0,
          .note = std::move(reason)};
}

Steps lower(const Operation& operation, const Operation* partner, const Site& site) {
  const std::string& name = operation.name;
  if (name == "undecodable")
    return {undecided("it has an instruction that the installed LLVM cannot decode", false)};
  if (operation.stem == "sin" || operation.stem == "cos")
    return {undecided(
        fmt::format("it uses the approximate instruction {}, whose bits AMD does not document", name), true)};
  try {
    if (partner != nullptr) return lower_pair(operation, *partner, site);
    if (is_control(operation)) return lower_control(operation, site);
    if (is_memory(operation)) return lower_memory(operation);
    if ((name.starts_with("s_") && !operation.format.empty()) || name.starts_with("v_s_"))
      return lower_scalar_float(operation, site);
    return name.starts_with("s_") ? lower_scalar(operation) : lower_vector(operation, site);
  } catch (const Unknown& unknown) {
    const std::string detail = unknown.what();
    return {undecided(fmt::format("the evaluator does not know the instruction {}{}{}", name,
                                  partner == nullptr ? "" : " paired with " + partner->name,
                                  detail.empty() ? "" : " with " + detail),
                      false)};
  }
}

}  // namespace

Program::Program(std::string binary) : binary_(std::move(binary)), first_steps_(image_.size() / 4, no_step) {
  const auto kernel =
      std::ranges::find_if(object_.functions, [](const Function& f) { return f.descriptor.has_value(); });
  if (kernel == object_.functions.end()) return;
  Decoder decoder(object_.architecture, kernel->descriptor->lanes());
  for (const Function& function : object_.functions) {
    const U64 address = image_.address_of(function);
    const std::vector<Line> lines = decoder.decode(image_.code_of(function));
    const std::vector<Idiom> idioms = find_idioms(lines);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const Line& line = lines[i];
      const Site site{object_.architecture, address + line.end, idioms[i].role == Role::exact_quotient};
      const bool is_paired = i + 1 < lines.size() && lines[i + 1].offset == line.offset;
      first_steps_[(address + line.offset - image_.start()) / 4] = static_cast<U32>(steps_.size());
      for (Step& step : lower(*line.operation, is_paired ? lines[++i].operation : nullptr, site))
        steps_.push_back(std::move(step));
      const Opcode* opcode = opcodes().find(replaced(line.operation->name, "v_s_", "v_"));
      has_estimates = has_estimates || (opcode != nullptr && opcode->is_estimate);
      has_atomics = has_atomics || line.operation->stem == "atomic";
    }
    steps_.push_back({.run = [](Wave&, const Step&) {
      throw DeviceFault("ran off the end of a function, as undefined behaviour can");
    }});
  }
}

void Program::refuse_jump(U64 address) const {
  const auto missing = image_.missing.find(address);
  if (missing == image_.missing.end()) throw DeviceFault("jumped to an address that holds no instruction");
  const bool is_rocms = missing->second.starts_with("__oc");
  throw Undecided("it calls {}, which {}", readable_name(missing->second),
                  is_rocms ? fmt::format("needs ROCm's device libraries for {}", object_.architecture.name)
                           : "has no definition for the GPU");
}

}  // namespace lastbit::amdgpu
