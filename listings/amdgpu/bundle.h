// Finds the AMD code objects in whatever holds them.
#pragma once

#include <functional>
#include <string_view>

namespace lastbit::amdgpu {

// Whether this is a code object, one of Clang's offload bundles, or a host's object, library or archive with
// some.
bool holds_code_objects(std::string_view bytes);

// The view lasts for the call, since a bundle may be compressed. Throws InputError if a bundle is damaged,
// and Unavailable if its compression cannot be undone here.
void for_each_code_object(std::string_view bytes, const std::function<void(std::string_view)>& visit);

}  // namespace lastbit::amdgpu
