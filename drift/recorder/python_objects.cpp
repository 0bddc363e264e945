// Asks the interpreter about PyTorch's objects, through Python's stable C interface.

#include <memory>
#include <set>

#include "drift/recorder/python.h"

namespace lastbit::drift::recorder::python {
namespace {

struct Interface {
  int (*is_running)() = exported("Py_IsInitialized");
  const void* (*this_thread)() = exported("PyGILState_GetThisThreadState");
  int (*stop_collector)() = exported("PyGC_Disable");
  int (*start_collector)() = exported("PyGC_Enable");
  int (*take_gil)() = exported("PyGILState_Ensure");
  void (*release_gil)(int) = exported("PyGILState_Release");
  void (*fetch_error)(Object**, Object**, Object**) = exported("PyErr_Fetch");
  void (*restore_error)(Object*, Object*, Object*) = exported("PyErr_Restore");
  void (*clear_error)() = exported("PyErr_Clear");
  void (*release)(Object*) = exported("Py_DecRef");
  Object* (*imported)() = exported("PyImport_GetModuleDict");
  Object* (*item)(Object*, const char*) = exported("PyDict_GetItemString");
  int (*next_item)(Object*, std::ptrdiff_t*, Object**, Object**) = exported("PyDict_Next");
  Object* (*attributes)(Object*, void*) = exported("PyObject_GenericGetDict");
  Object* (*call)(Object*, const char*, const char*, ...) = exported("PyObject_CallMethod");
  Object* (*attribute)(Object*, const char*) = exported("PyObject_GetAttrString");
  const char* (*text)(Object*, std::ptrdiff_t*) = exported("PyUnicode_AsUTF8AndSize");
  void* (*address)(Object*) = exported("PyLong_AsVoidPtr");
  int (*is_true)(Object*) = exported("PyObject_IsTrue");
  int (*is_subtype)(Object*, Object*) = exported("PyType_IsSubtype");
  std::ptrdiff_t (*list_size)(Object*) = exported("PyList_Size");
  Object* (*list_item)(Object*, std::ptrdiff_t) = exported("PyList_GetItem");
  Object* (*weak_reference)(Object*, Object*) = exported("PyWeakref_NewRef");
};

// Holds the GIL, and leaves the program's pending exception as it was. No garbage is collected meanwhile, as
// the recorder would miss what a finalizer does.
class Visit {
 public:
  using Owned = std::unique_ptr<Object, void (*)(Object*)>;

  // A native thread may be working for one that holds the GIL and waits for it.
  static bool is_possible() {
    return is_loaded() && api().is_running() != 0 && api().stop_collector != nullptr &&
           api().this_thread() != nullptr;
  }

  Visit() : gil_(api().take_gil()), was_collecting_(api().stop_collector() != 0) {
    api().fetch_error(&error_, &value_, &traceback_);
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    api().restore_error(error_, value_, traceback_);
    if (was_collecting_) api().start_collector();
    api().release_gil(gil_);
  }

  static const Interface& api() {
    static const Interface found;
    return found;
  }

  static Owned own(Object* object) {
    api().clear_error();
    return {object, api().release};
  }
  static Object* module(const char* name) { return api().item(api().imported(), name); }
  static Object* type_of(Object* object) { return reinterpret_cast<Object**>(object)[1]; }
  static std::string_view type_name_of(Object* object) {
    return reinterpret_cast<const char**>(type_of(object))[3];
  }

  // Each entry that is not None, of a dictionary among the object's own attributes.
  static std::vector<std::pair<std::string, Object*>> entries(Object* object, const char* dictionary) {
    std::vector<std::pair<std::string, Object*>> all;
    const Owned attributes = own(api().attributes(object, nullptr));
    Object* found = attributes ? api().item(attributes.get(), dictionary) : nullptr;
    Object* key = nullptr;
    Object* value = nullptr;
    for (std::ptrdiff_t at = 0; found != nullptr && api().next_item(found, &at, &key, &value) != 0;) {
      const char* name = api().text(key, nullptr);
      if (name != nullptr && type_name_of(value) != "NoneType") all.emplace_back(name, value);
    }
    return all;
  }

  void add_modules(Object* module, const std::string& name) {
    if (!seen_.insert(module).second) return;
    NamedModule named{module, own(api().weak_reference(module, nullptr)).release(), name};
    for (const auto& [key, parameter] : entries(module, "_parameters")) {
      // A subclass may have no data, and warn of that.
      if (type_name_of(parameter) != "Parameter") continue;
      if (const Owned data = own(api().call(parameter, "data_ptr", nullptr)))
        named.parameters.push_back(reinterpret_cast<std::uint64_t>(api().address(data.get())));
    }
    if (named.weak_reference != nullptr) modules.push_back(std::move(named));
    for (const auto& [key, child] : entries(module, "_modules"))
      add_modules(child,
                  key == "_orig_mod" ? name : std::string(name).append(name.empty() ? "" : ".").append(key));
  }

  std::vector<NamedModule> modules;

 private:
  int gil_;
  bool was_collecting_;
  Object* error_ = nullptr;
  Object* value_ = nullptr;
  Object* traceback_ = nullptr;
  std::set<Object*> seen_;
};

}  // namespace

std::vector<NamedModule> modules_within(Object* outermost, const std::string& its_name) {
  if (!Visit::is_possible()) return {};
  Visit visit;
  visit.add_modules(outermost, its_name);
  return std::move(visit.modules);
}

std::vector<NamedModule> all_modules() {
  if (!Visit::is_possible()) return {};
  Visit visit;
  const Interface& api = Visit::api();
  Object* nn = Visit::module("torch.nn");
  Object* collector = Visit::module("gc");
  if (nn == nullptr || collector == nullptr) return {};
  const Visit::Owned base = Visit::own(api.attribute(nn, "Module"));
  const Visit::Owned objects = Visit::own(api.call(collector, "get_objects", nullptr));
  std::vector<Object*> found;
  std::set<Object*> inner;
  for (std::ptrdiff_t i = 0, count = base && objects ? api.list_size(objects.get()) : 0; i < count; ++i) {
    Object* object = api.list_item(objects.get(), i);
    // The compiler's own graphs hold the user's parameters under other names.
    if (api.is_subtype(Visit::type_of(object), base.get()) == 0 ||
        contains(Visit::type_name_of(object), "GraphModule") ||
        Visit::type_name_of(object) == "FakeRootModule")
      continue;
    found.push_back(object);
    for (const auto& [key, child] : Visit::entries(object, "_modules")) inner.insert(child);
  }
  for (Object* module : found) {
    if (!inner.contains(module)) visit.add_modules(module, "");
  }
  return std::move(visit.modules);
}

bool can_be_asked() { return Visit::is_possible(); }

bool is_pure(const char* operation, const char* overload) {
  // These update running statistics or noise, though their schemas do not say so.
  for (const char* exception : {"batch_norm", "instance_norm", "rrelu"}) {
    if (contains(operation, exception)) return false;
  }
  if (!Visit::is_possible()) return false;
  const Visit visit;
  const Interface& api = Visit::api();
  Object* torch = Visit::module("torch._C");
  const Visit::Owned schema =
      Visit::own(torch == nullptr ? nullptr : api.call(torch, "_get_schema", "ss", operation, overload));
  const Visit::Owned is_mutable = Visit::own(schema ? api.attribute(schema.get(), "is_mutable") : nullptr);
  return is_mutable && api.is_true(is_mutable.get()) == 0;
}

}  // namespace lastbit::drift::recorder::python
