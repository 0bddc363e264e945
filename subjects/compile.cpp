#include "subjects/compile.h"

#include <map>

#include "subjects/adapter.h"
#include "support/cache.h"
#include "support/parallel.h"

namespace lastbit {

std::span<const EmbeddedFile> subject_sources_text();

namespace {

using Batch = std::vector<std::size_t>;
constexpr std::size_t largest_batch = 10;

const Adapter& adapter_for(const std::optional<Specification>& specification) {
  return specification ? elementwise_adapter : formula_adapter;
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

}  // namespace

std::string CompiledSubject::kernel() const {
  return std::string(adapter_for(specification).kernel_prefix) + std::to_string(index);
}

std::vector<Path> subject_include_folders() {
  static const Path root = unpack(subject_sources_text());
  return {root, root / "include"};
}

std::vector<CompiledSubject> compile_together(Compiler& compiler, const std::vector<SubjectSource>& sources,
                                              const Strings& flags) {
  if (sources.empty()) return {};
  const SubjectSource& first = sources.front();
  const Adapter& adapter = adapter_for(first.specification);
  const auto binary = std::make_shared<SharedBinary>();
  try {
    binary->bytes =
        compiler.compile({adapter.text(sources), flags, subject_include_folders(), first.user.has_value()});
  } catch (const CompileError& error) {
    if (!first.user) throw;
    const std::string problem = adapter.signature_problem(first, first_error(error.what()));
    if (problem.empty()) refuse_with_log(*first.user, first.name, error.what());
    throw InputError(first.name + " has the wrong signature" + problem);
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
  if (!binary.module) binary.module = device.load(binary.bytes);
  return adapter_for(compiled.specification).load(device, compiled);
}

}  // namespace lastbit
