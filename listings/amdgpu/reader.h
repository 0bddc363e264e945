// Reduces the functions of an AMD code object to their floating-point instructions.
#pragma once

#include <functional>
#include <set>

#include "listings/amdgpu/definer.h"
#include "listings/listing.h"

namespace lastbit::amdgpu {

struct Place {
  unsigned section = 0;
  std::uint64_t address = 0;
};

class Reader {
 public:
  // Naming the values and the source line of each instruction is most of the time and memory. Without it,
  // equal instructions of a function are kept once, with their number.
  bool names_values = true;
  // Takes a function's readable name. Empty to read them all.
  std::function<bool(const std::string&)> wanted;
  // Gives the source lines of each place. Empty to do without them.
  std::function<std::vector<Strings>(std::string_view object, const std::vector<Place>&)> locate;

  // Leaves out the instructions of a function that an earlier object had too. Throws InputError if the object
  // is damaged, and Unavailable if it cannot be decoded here.
  Listing read(std::string_view bytes);

  // How many instructions LLVM did not know.
  std::uint64_t undecoded = 0;

 private:
  std::shared_ptr<Decoders> decoders_ = std::make_shared<Decoders>();
  std::set<std::string> seen_;
};

// The first such instruction in a subject's kernel, or in a function that it might call. Empty if there is
// none, or no LLVM.
std::string first_mnemonic(std::string_view binary, const std::string& kernel,
                           const std::function<bool(const Instruction&)>& wanted);

}  // namespace lastbit::amdgpu
