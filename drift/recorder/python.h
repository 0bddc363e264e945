// Reads the Python interpreter that the program may have. Nothing here runs Python code, which torch.compile
// would trace.
#pragma once

#include <dlfcn.h>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>
#include "support/shared_library.h"

namespace lastbit::drift::recorder::python {

struct Object;

// Null if the program has no such symbol.
inline SharedLibrary::Symbol exported(const char* name) { return {dlsym(RTLD_DEFAULT, name)}; }

struct Frame {
  const Object* code;
  std::int64_t offset;  // Of its current instruction.
  Object* module;       // If it is the call of a torch.nn.Module.
};

// These need no GIL, as a thread's own frames cannot change while it is here. They do nothing for a Python
// whose layout is not known.

bool is_loaded();
// Tells this thread's innermost frame from others. Null if it has none.
const void* top_frame();
// Innermost first.
void read_stack(std::vector<Frame>& frames);
// Tells code from other code that had its address before.
std::uint64_t identity_of(const Frame& frame);
std::string file_of(const Frame& frame);
std::string function_of(const Frame& frame);
int line_of(const Frame& frame);
bool still_refers_to(const Object* weak_reference, const Object* object);

// These take the GIL, so the thread must hold no lock that another could wait for with the GIL.

// They give nothing on a thread for which this is false.
bool can_be_asked();

struct NamedModule {
  Object* module;
  const Object* weak_reference;  // Never released.
  std::string name;
  std::vector<std::uint64_t> parameters;  // The addresses of their data.
};
// As named_modules() gives them, less the levels that torch.compile adds.
std::vector<NamedModule> modules_within(Object* outermost, const std::string& its_name);
// The same for every module in the process that is not inside another.
std::vector<NamedModule> all_modules();
// Whether PyTorch declares that the operation writes none of its arguments.
bool is_pure(const char* operation, const char* overload);

}  // namespace lastbit::drift::recorder::python
