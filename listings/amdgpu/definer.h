// Defines the functions of one code object, each when it is first needed.
#pragma once

#include <map>
#include <memory>

#include "listings/amdgpu/code_object.h"
#include "listings/amdgpu/decoder.h"
#include "listings/elf_image.h"

namespace lastbit::amdgpu {

// By architecture and the lanes in a wave.
using Decoders = std::map<std::pair<const Architecture*, unsigned>, Decoder>;

// Make it with std::make_shared, since its program keeps it alive.
class Definer : public std::enable_shared_from_this<Definer> {
 public:
  Definer(std::string_view bytes, std::shared_ptr<Decoders> decoders);
  Definer(const Definer&) = delete;
  Definer& operator=(const Definer&) = delete;

  [[nodiscard]] const CodeObject& object() const { return object_; }
  [[nodiscard]] Mode mode_of(const Function& function) const;
  // The operations last until the next call.
  [[nodiscard]] std::vector<Line> decode(const Function& function) const;

  std::shared_ptr<flow::Program> make_program();
  flow::DefinitionId define(flow::Program& program, const Function& function);

  std::map<const Function*, std::map<std::uint64_t, Strings>> locations;  // By the offset of each line.

 private:
  [[nodiscard]] unsigned lanes_of(const Function& function) const;

  std::string bytes_;
  CodeObject object_;
  std::shared_ptr<Decoders> decoders_;
  std::optional<KernelDescriptor> first_descriptor_;
  std::shared_ptr<ElfImage> image_;
};

}  // namespace lastbit::amdgpu
