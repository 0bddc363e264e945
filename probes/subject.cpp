#include "probes/subject.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "probes/kernels/parameters.h"
#include "probes/user_function.h"
#include "support/embedded.h"
#include "support/parallel.h"

namespace lastbit {

std::span<const EmbeddedFile> probe_sources_text();

namespace {

using Batch = std::vector<std::size_t>;
constexpr std::size_t largest_batch = 10;

// The types that an overloaded function or a template is tried with, in order.
std::string usual_types(const Format& format) {
  static const std::map<std::string_view, const char*> types{
      {"f64", "double"},
      {"f32", "float"},
      {"tf32", "float"},
      {"f16", "lastbit::kernels::VendorHalf, lastbit::kernels::CompilerHalf"},
      {"bf16", "lastbit::kernels::VendorBfloat"},
      {"i32", "int"},
      {"u32", "unsigned"},
      {"i64", "long long, long"},
      {"u64", "unsigned long long, unsigned long"}};
  const auto found = types.find(format.name);
  return found == types.end() ? "unsigned char" : found->second;
}

std::string subject_line(const Probe& probe, std::size_t index) {
  const Format& in = input_format(probe.specification);
  const Format& out = output_format(probe.specification);
  return fmt::format("LASTBIT_SUBJECT({}, {}, {}, \"{}\", {}, \"{}\", {}, {})\n#undef LASTBIT_FUNCTION\n",
                     index, !std::holds_alternative<FunctionRule>(probe.specification),
                     operand_count(probe.specification), in.name, in.width(), out.name, out.width(),
                     usual_types(in));
}

// A built-in probe becomes a function, and from there takes the same path as the user's.
std::string batch_text(const std::vector<Probe>& probes, const Batch& batch) {
  const Probe& first = probes[batch.front()];
  std::string text = "#include <probes/kernels/adapter.h>\n";
  if (first.is_built_in()) {
    for (const std::string& header : first.headers) text += fmt::format("#include <{}>\n", header);
    text +=
        "#include <targets/shims/host_intrinsics.h>\n"
        "#include <probes/subjects/common.h>\n"
        "using namespace lastbit::subjects;\n";
  } else {
    text += user_function_text({first.file, first.function});
  }
  text += "#include <probes/kernels/vendor_types.h>\n";
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const Probe& probe = probes[batch[index]];
    if (probe.is_built_in()) {
      const int arguments =
          std::max(operand_count(probe.specification), contains(probe.expression, "(a, b") ? 2 : 1);
      text += fmt::format(
          "LASTBIT_INLINE auto built_in_{0}({1} {2}) {{ return {3}; }}\n"
          "#define LASTBIT_FUNCTION built_in_{0}\n",
          index, probe.type, replaced(operands_text(arguments), " ", " " + probe.type + " "),
          probe.expression);
    }
    text += subject_line(probe, index);
  }
  return text;
}

std::vector<Batch> make_batches(const std::vector<Probe>& probes) {
  std::vector<Batch> batches;
  std::map<Strings, std::size_t> open;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const auto found = open.find(probes[i].headers);
    if (!probes[i].is_built_in() || found == open.end() || batches[found->second].size() == largest_batch) {
      if (probes[i].is_built_in()) open[probes[i].headers] = batches.size();
      batches.push_back({i});
    } else {
      batches[found->second].push_back(i);
    }
  }
  return batches;
}

std::string ways_to_hold(const Format& format) {
  static const std::map<std::string_view, const char*> types{{"f64", "double, or "},
                                                             {"f32", "float, or "},
                                                             {"tf32", "float, or "},
                                                             {"f16", "__half, _Float16, or "},
                                                             {"bf16", "__nv_bfloat16, __bf16, or "}};
  const auto found = types.find(format.name);
  return fmt::format("{} ({}its bits in an integer or a struct of integers, of {})", format.name,
                     found == types.end() ? "" : found->second,
                     plural(static_cast<unsigned>(format.bytes()), "byte"));
}

[[noreturn]] void refuse_user_function(const Probe& probe, const std::string& log) {
  const Specification& specification = probe.specification;
  const std::string lead =
      fmt::format("{} has the wrong signature for {}: it must", probe.subject, id_of(specification));
  const std::string error = first_error(log);
  const char* arguments =
      std::array{"one argument", "two arguments", "three arguments"}.at(operand_count(specification) - 1);
  if (contains(error, "lastbit-signature: count")) {
    throw InputError(fmt::format("{} take {}", lead, arguments));
  }
  if (contains(error, "lastbit-signature: parameter")) {
    throw InputError(fmt::format("{} take {}", lead, ways_to_hold(input_format(specification))));
  }
  if (contains(error, "lastbit-signature: result")) {
    throw InputError(
        fmt::format("{} take {} and return {}", lead, arguments, ways_to_hold(output_format(specification))));
  }
  refuse_with_log({probe.file, probe.function}, probe.subject, log);
}

}  // namespace

const Path& probe_sources_root() {
  static const Path root = unpack(probe_sources_text());
  return root;
}

std::vector<Path> probe_include_folders() { return {probe_sources_root(), probe_sources_root() / "include"}; }

std::vector<CompiledProbe> compile_probes(Compiler& compiler, const std::vector<Probe>& probes,
                                          const Strings& flags, unsigned threads, Heartbeat& heartbeat) {
  std::vector<CompiledProbe> compiled(probes.size());
  const auto attempt = [&](const Batch& batch) {
    try {
      auto binary = std::make_shared<SharedBinary>();
      binary->bytes = compiler.compile(
          {batch_text(probes, batch), flags, probe_include_folders(), !probes[batch.front()].is_built_in()});
      for (std::size_t index = 0; index < batch.size(); ++index) compiled[batch[index]] = {binary, index};
      return true;
    } catch (const CompileError& error) {
      if (!probes[batch.front()].is_built_in()) refuse_user_function(probes[batch.front()], error.what());
      compiled[batch.front()].failure = first_error(error.what());
      return false;
    }
  };
  const std::vector<Batch> batches = make_batches(probes);
  heartbeat.start(probes.size());
  parallel_for(batches.size(), threads, [&](std::uint64_t item, unsigned) {
    const Batch& batch = batches[item];
    // One subject that this compiler lacks must not take the others with it.
    if (!attempt(batch) && batch.size() > 1) {
      for (const std::size_t alone : batch) attempt({alone});
    }
    heartbeat.advance(batch.size());
  });
  return compiled;
}

Subject load_subject(Device& device, const CompiledProbe& compiled) {
  SharedBinary& binary = *compiled.binary;
  if (!binary.module) binary.module = device.load(binary.bytes);
  Subject subject{binary.module->kernel(fmt::format("lastbit_map_{}", compiled.index))};
  if (!device.info().is_host || device.info().is_model) {
    subject.summarise = binary.module->kernel(fmt::format("lastbit_summarise_{}", compiled.index));
  }
  const Buffer lane_count = device.allocate(sizeof(unsigned));
  subject.map.launch({}, kernels::MapParameters{.lane_count = static_cast<unsigned*>(lane_count.get())});
  subject.lane_count = device.download<unsigned>(lane_count.get(), 1).front();
  return subject;
}

std::vector<std::uint64_t> run_subject(Device& device, const Subject& subject,
                                       const kernels::Problem& problem,
                                       const std::vector<kernels::Operands>& inputs) {
  if (inputs.empty()) return {};
  const std::size_t padded =
      (inputs.size() + kernels::map_block - 1) / kernels::map_block * kernels::map_block;
  // Four arrays in one buffer, each with room for 64-bit elements.
  std::vector<kernels::U64> arrays(4 * padded);
  for (std::size_t i = 0; i < padded; ++i) {
    const kernels::Operands& x = inputs[std::min(i, inputs.size() - 1)];
    kernels::store(arrays.data(), problem.in.bytes, i, x.a);
    kernels::store(&arrays[padded], problem.in.bytes, i, x.b);
    kernels::store(&arrays[3 * padded], problem.in.bytes, i, x.c);
  }
  const Buffer buffer = device.upload(arrays);
  auto* const base = static_cast<kernels::U64*>(buffer.get());
  const auto blocks = static_cast<unsigned>(device.info().is_host ? 1 : (padded + 1023) / 1024);
  subject.map.launch(
      {blocks, kernels::threads_per_block},
      kernels::MapParameters{base, base + padded, base + (2 * padded), static_cast<unsigned>(padded),
                             subject.lane, nullptr, base + (3 * padded)});
  arrays = device.download<kernels::U64>(base + (2 * padded), padded);
  std::vector<std::uint64_t> results(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i)
    results[i] = kernels::load(arrays.data(), problem.out.bytes, i);
  return results;
}

}  // namespace lastbit
