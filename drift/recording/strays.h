// Decides what a pointer to unrecorded memory can hide.
#pragma once

#include "drift/recording/blind_spots.h"
#include "drift/recording/recording.h"

namespace lastbit::drift {

enum class ParameterType : std::uint8_t {
  unknown,  // The name is not mangled.
  number,
  pointer,
  pointer_to_const,
  structure,
  generic,  // A lambda, a reference or a template's instance. Its unused bytes hold stale pointers.
};

// The type of each of the kernel's parameters, read from its mangled name.
std::vector<ParameterType> parameter_types(const RecordedKernel& kernel);

// Null if the kernel cannot use the pointer, or if it is no pointer after all.
const BlindSpot* blind_spot_behind(const wire::Stray& stray, const RecordedKernel& kernel,
                                   std::span<const ParameterType> types, std::string_view arguments);

}  // namespace lastbit::drift
