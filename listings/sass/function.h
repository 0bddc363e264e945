// Gives the kernels and functions of one cubin their computations.
#pragma once

#include <memory>

#include "listings/listing.h"
#include "listings/sass_text.h"

namespace lastbit::sass {

struct Cubin;

class Definer {
 public:
  // Without the cubin's bytes, what its constant banks hold is a gap.
  Definer(std::string_view text, std::string bytes);

  void define(Routine& routine, const Section& section);

 private:
  std::shared_ptr<flow::Program> program_;
  std::shared_ptr<Cubin> cubin_;
};

}  // namespace lastbit::sass
