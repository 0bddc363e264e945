#include "listings/amdgpu/definer.h"

#include "listings/amdgpu/lifter.h"
#include "listings/listing.h"

namespace lastbit::amdgpu {

Definer::Definer(std::string_view bytes, std::shared_ptr<Decoders> decoders)
    : bytes_(bytes), object_(bytes_), decoders_(std::move(decoders)) {
  // A function runs in the modes of its callers, and one compilation gives all its kernels the same.
  for (const Function& function : object_.functions) {
    if (!first_descriptor_) first_descriptor_ = function.descriptor;
  }
}

Mode Definer::mode_of(const Function& function) const {
  const auto& descriptor = function.descriptor ? function.descriptor : first_descriptor_;
  return descriptor ? Mode(*descriptor, object_.architecture) : Mode();
}

unsigned Definer::lanes_of(const Function& function) const {
  const auto& descriptor = function.descriptor ? function.descriptor : first_descriptor_;
  return descriptor ? descriptor->lanes() : (object_.architecture.generation < 10 ? 64 : 32);
}

std::vector<Line> Definer::decode(const Function& function) const {
  const unsigned lanes = lanes_of(function);
  return decoders_->try_emplace({&object_.architecture, lanes}, object_.architecture, lanes)
      .first->second.decode(function.code);
}

std::shared_ptr<flow::Program> Definer::make_program() {
  auto program = std::make_shared<flow::Program>(std::string(object_.architecture.name), shared_from_this());
  image_ = std::make_shared<ElfImage>(bytes_, *program);
  image_->code_at = [this](flow::Program& own, std::uint64_t address) {
    for (const Function& function : object_.functions) {
      if (image_->address_of(function.symbol) == address) return define(own, function);
    }
    return own.declare("no function", {},
                       [](flow::Code& code) { code.gap("a call that lastbit cannot follow"); });
  };
  return program;
}

flow::DefinitionId Definer::define(flow::Program& program, const Function& function) {
  const std::string symbol(function.symbol);
  return program.declare(symbol, {.name = readable_name(symbol)}, [this, &function](flow::Code& code) {
    lift_function(code, *image_,
                  {function, decode(function), locations[&function], mode_of(function), lanes_of(function),
                   object_.architecture.generation});
  });
}

}  // namespace lastbit::amdgpu
