#include "subjects/compile.h"

#include <map>
#include <mutex>

#include "subjects/adapter.h"
#include "subjects/python/python_subject.h"
#include "support/cache.h"
#include "support/parallel.h"
#include "targets/build_identity.h"

namespace lastbit {

std::span<const EmbeddedFile> subject_sources_text();

namespace {

using Batch = std::vector<std::size_t>;
constexpr std::size_t largest_batch = 10;

const Adapter& adapter_for(const std::optional<Specification>& specification) {
  return specification ? elementwise_adapter : formula_adapter;
}

const Adapter& adapter_for(const SubjectSource& source) {
  return source.rows ? row_adapter : adapter_for(source.specification);
}

std::vector<Batch> make_batches(const std::vector<SubjectSource>& sources) {
  std::vector<Batch> batches;
  std::map<Strings, std::size_t> open;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const auto found = open.find(sources[i].headers);
    if (sources[i].user || found == open.end() || batches[found->second].size() == largest_batch) {
      if (!sources[i].user) open[sources[i].headers] = batches.size();
      batches.push_back({i});
    } else {
      batches[found->second].push_back(i);
    }
  }
  return batches;
}

// The next way to try after this error, if it suggests one.
std::optional<Reading> next_reading(Reading reading, const SubjectSource& source, bool is_on_host,
                                    const std::string& log) {
  const std::string error = first_error(log);
  const auto turn_on = [&](bool Reading::* way) {
    return std::exchange(reading.*way, true) ? std::nullopt : std::optional(reading);
  };
  if (is_on_host && !reading.is_c && !is_in_adapter(error) && source.user->is_device_code())
    return turn_on(&Reading::is_cuda_on_host);
  if (!source.specification || reading.is_c) return std::nullopt;
  // Clang only says that it found nothing to call.
  const bool finds_no_call = contains(error, "array_adapter.h") && contains(error, "no matching function");
  if (!is_on_host &&
      (contains(log, "__global__ function") || contains(log, "global function") || finds_no_call))
    return turn_on(&Reading::is_kernel);
  return is_in_adapter(error) && !is_about_undeclared_name(error) ? turn_on(&Reading::is_type) : std::nullopt;
}

void compile_users(SharedBinary& binary, Compiler& compiler, const SubjectSource& source, Strings flags) {
  const UserFunction& function = *source.user;
  const Adapter& adapter = adapter_for(source);
  const bool is_on_host =
      compiler.family() == CompilerFamily::gcc || compiler.family() == CompilerFamily::clang;
  if (function.is_in_library()) {
    if (!is_on_host || !source.specification)
      throw InputError("{} is in a compiled library, which only 'check' takes, and only with --target cpu",
                       source.name);
    append(flags, {function.file, "-L" + function.file.parent_path().string()});
  }
  if (function.is_opencl() &&
      (compiler.family() != CompilerFamily::clang_hip || compiler.name().starts_with("hipRTC"))) {
    throw InputError(
        "{} is in OpenCL C, which Clang compiles for AMD's GPUs; add a target such as --target amdgpu:gfx90a",
        source.name);
  }
  // A shared library is loaded from where the linker found it.
  for (std::size_t i = 0, given = is_on_host ? flags.size() : 0; i < given; ++i) {
    const std::string folder = flags[i] == "-L" && i + 1 < given
                                   ? flags[i + 1]
                                   : (flags[i].starts_with("-L") ? flags[i].substr(2) : "");
    if (!folder.empty()) append(flags, {"-Xlinker", "-rpath", "-Xlinker", std::filesystem::absolute(folder)});
  }
  std::string log;
  for (std::optional<Reading> reading = Reading{.is_c = is_on_host && function.is_in_c()}; reading;) {
    try {
      binary.text = adapter.text({source}, *reading);
      binary.reading = *reading;
      binary.bytes =
          compiler.compile({binary.text, flags, subject_include_folders(), true,
                            reading->is_cuda_on_host || reading->is_c, reading->is_c ? c_text(function) : "",
                            function.is_opencl() ? function.file : Path(), function.name});
      return;
    } catch (const CompileError& error) {
      std::string problem = adapter.signature_problem(source, first_error(error.what()));
      if (!problem.empty() && reading->is_type)
        throw InputError(
            "{} is a type, and has no constructor, conversion, operator or call operator for {}; name a "
            "function",
            source.name, id_of(source.specification.value()));
      const std::optional<Reading> next = next_reading(*reading, source, is_on_host, error.what());
      if (!problem.empty() && (!next || next->is_kernel == reading->is_kernel))
        throw InputError(source.name + " has the wrong signature" + problem);
      if (!reading->is_type || !is_in_adapter(first_error(error.what()))) log = error.what();
      reading = next;
    }
  }
  const bool is_elsewhere = !contains(first_error(log), function.file.filename().string());
  if (compiler.name().starts_with("NVRTC") && is_elsewhere && !is_in_adapter(first_error(log)))
    log = "NVRTC has only part of the standard library; try --compiler nvcc.\n" + log;
  refuse_with_log(function, source.name, log);
}

}  // namespace

std::string CompiledSubject::kernel() const {
  return std::string(adapter_for(specification).kernel_prefix) + std::to_string(index);
}

Strings CompiledSubject::emulated() const {
  constexpr std::string_view mark = "lastbit emulates ";  // See targets/shims/cuda_on_host.h.
  Strings names;
  const std::string& bytes = binary->bytes;
  for (std::size_t at = bytes.find(mark); at != std::string::npos; at = bytes.find(mark, at + 1))
    append_once(names, &bytes[at + mark.size()]);
  std::ranges::sort(names);
  return names;
}

kernels::SignatureShape signature_of(Target& target, const SubjectSource& source, const Format& in,
                                     const Strings& flags) {
  if (source.user && source.user->is_python()) return python_signature(target, source, in);
  SubjectSource asked = source;
  asked.specification = ComparisonRule{&in, &in, 0};
  const CompiledSubject compiled = compile_together(*target.compiler, {asked}, flags).front();
  const Buffer shape = target.device->upload(std::vector<kernels::SignatureShape>(1));
  const std::unique_ptr<Module> module = target.device->load(compiled.binary->bytes);
  module->kernel(compiled.kernel())
      .launch({}, kernels::SignatureParameters{static_cast<kernels::SignatureShape*>(shape.get())});
  return target.device->download<kernels::SignatureShape>(shape.get(), 1).front();
}

std::vector<Path> subject_include_folders() {
  static const Path root = unpack(subject_sources_text());
  return {root, root / "include"};
}

std::vector<CompiledSubject> compile_together(Compiler& compiler, const std::vector<SubjectSource>& sources,
                                              const Strings& flags) {
  if (sources.empty()) return {};
  const SubjectSource& first = sources.front();
  const auto binary = std::make_shared<SharedBinary>();
  const Adapter& adapter = adapter_for(first);
  if (first.user && first.user->is_python()) {
    binary->bytes = describe_python(first, compiler, flags);
  } else if (first.user) {
    compile_users(*binary, compiler, first, flags);
  } else {
    binary->bytes = compiler.compile({adapter.text(sources, {}), flags, subject_include_folders()});
  }
  std::vector<CompiledSubject> compiled;
  compiled.reserve(sources.size());
  for (const SubjectSource& source : sources)
    compiled.push_back({binary, compiled.size(), source.specification});
  return compiled;
}

std::vector<CompiledSubject> compile_subjects(Compiler& compiler, const std::vector<SubjectSource>& sources,
                                              const Strings& flags, unsigned threads, Heartbeat& heartbeat) {
  std::vector<CompiledSubject> compiled(sources.size());
  const auto attempt = [&](const Batch& batch) {
    std::vector<SubjectSource> own;
    for (const std::size_t i : batch) own.push_back(sources[i]);
    try {
      for (const CompiledSubject& one : compile_together(compiler, own, flags))
        compiled[batch[one.index]] = one;
      return true;
    } catch (const CompileError& error) {
      compiled[batch.front()].failure = first_error(error.what());
      return false;
    }
  };
  const std::vector<Batch> batches = make_batches(sources);
  heartbeat.start(sources.size());
  parallel_for(batches.size(), threads, [&](std::uint64_t item, unsigned) {
    const Batch& batch = batches[item];
    if (!attempt(batch) && batch.size() > 1) {
      for (const std::size_t alone : batch) attempt({alone});
    }
    heartbeat.advance(batch.size());
  });
  return compiled;
}

std::unique_ptr<Subject> load_subject(Device& device, const CompiledSubject& compiled) {
  SharedBinary& binary = *compiled.binary;
  if (binary.bytes.starts_with(python_mark)) return load_python(device, compiled);
  static std::mutex loading;
  if (const std::scoped_lock lock(loading); !binary.module) binary.module = device.load(binary.bytes);
  return adapter_for(compiled.specification).load(device, compiled);
}

}  // namespace lastbit
