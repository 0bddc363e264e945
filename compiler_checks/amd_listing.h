// The listing of whatever holds AMD's code objects.
#pragma once

#include <string_view>

#include "compiler_checks/listing_source.h"

namespace lastbit {

// Throws as load_listing does.
LoadedListing load_amd_listing(std::string_view bytes, const Inspected& inspected);

}  // namespace lastbit
