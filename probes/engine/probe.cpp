#include "probes/engine/probe.h"

#include "support/cache.h"

namespace lastbit {

std::span<const EmbeddedFile> probe_sources_text();

std::vector<CompiledSubject> compile_probes(Compiler& compiler, const std::vector<Probe>& probes,
                                            const Strings& flags, unsigned threads, Heartbeat& heartbeat) {
  std::vector<SubjectSource> sources;
  for (const Probe& probe : probes) {
    sources.push_back({probe.subject, probe.specification, {}, probe.type, probe.expression, probe.headers});
    if (!probe.is_built_in()) sources.back().user = {probe.file, probe.function};
  }
  return compile_subjects(compiler, sources, flags, threads, heartbeat);
}

std::vector<Path> probe_include_folders() {
  static const Path root = unpack(probe_sources_text());
  std::vector<Path> folders = subject_include_folders();
  folders.insert(folders.begin(), root);
  return folders;
}

std::vector<kernels::U64> results_on(const Subject& subject, const std::vector<kernels::Operands>& inputs) {
  Rows rows{subject.signature().inputs, inputs.size()};
  rows.bits.reserve(rows.formats.size() * rows.count);
  for (std::size_t column = 0; column < rows.formats.size(); ++column) {
    for (const kernels::Operands& x : inputs) rows.bits.push_back(std::array{x.a, x.b, x.c}[column]);
  }
  return subject.run(rows).bits;
}

std::vector<Value> values_of(const Specification& specification, kernels::Operands operands) {
  std::vector<Value> values{{&input_format(specification), operands.a}};
  if (operand_count(specification) > 1) values.push_back({&input_format(specification), operands.b});
  if (operand_count(specification) > 2) values.push_back({&input_format(specification), operands.c});
  return values;
}

}  // namespace lastbit
