#include "probes/reproducer/reproducers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "probes/reproducer/finding.h"
#include "reports/json/json.h"
#include "support/parallel.h"
#include "targets/cuda/toolkit.h"

namespace lastbit {
namespace {

// Letters, digits and single dots or dashes only, so that no shell and no compiler reads anything into it.
std::string program_name(const Result& result, const std::string& subject, Strings& taken) {
  std::string name;
  for (const unsigned char c : join({result.id, subject.substr(0, 60), result.inputs, result.target,
                                     Path(result.compiler).filename(), result.flag_set.substr(0, 40)},
                                    "-")) {
    const bool is_plain = c < 0x80 && (std::isalnum(c) != 0 || c == '_' || c == '.');
    if (is_plain || !name.ends_with('-')) name += is_plain ? static_cast<char>(c) : '-';
  }
  if (name.ends_with('-')) name.pop_back();
  std::string free = name;
  for (int number = 2; contains(taken, free); ++number) free = fmt::format("{}-{}", name, number);
  return taken.emplace_back(free);
}

// Why it did not show the finding; empty if it did.
std::string try_it(const reproducer::SourceFile& source, const Path& compiler, bool is_lost) {
  const ScratchFolder scratch;
  write_file(scratch.path() / source.file, source.text);
  Strings words = source.build;
  words.front() = compiler;
  const Finished built =
      run({.words = words, .folder = scratch.path(), .environment = {"LC_ALL=C"}, .limit = Seconds(300)});
  if (!built.succeeded()) return "it does not compile: " + first_error(built.errors);
  const Finished ran = run({.words = {scratch.path() / words.back()}, .limit = Seconds(is_lost ? 5 : 60)});
  if (is_lost ? !ran.succeeded()
              : contains(ran.output, ": reproduced") && !contains(ran.output, "not reproduced"))
    return "";
  return "it printed: " + std::string(trim(ran.output + ran.errors)).substr(0, 300);
}

bool is_finding(const Result& result) {
  return !result.witnesses.empty() && !result.causes.empty() && result.inputs != "sample";
}

void add_adapter(reproducer::ShownResult& shown, Target& target) {
  const Probe& probe = *shown.probe;
  const UserFunction function{probe.file, probe.function};
  if (function.is_in_library()) throw InputError("{} has no source to copy", probe.subject);
  Strings flags = shown.flags();
  flags.erase(flags.begin(), flags.begin() + std::ssize(target.compiler->default_flags()));
  const CompiledSubject compiled =
      compile_together(*target.compiler, {{probe.subject, probe.specification, function}}, flags).front();
  const kernels::MapShape shape = load_subject(*target.device, compiled)->signature().shape;
  const Reading reading = compiled.binary->reading;
  if (reading.is_c || (shape.takes_arrays == 0 && shape.takes_class == 0 && !reading.is_type &&
                       !reading.is_cuda_on_host && function.parameter_type().empty()))
    return;
  shown.adapter = compiled.binary->text;
  shown.in_place = shape.in_place;
}

// Several rows of a catalogue may share a name. The sweep ran the first that the compiler has the features
// for.
std::optional<reproducer::SourceFile> source_for(const Result& result, Target& target,
                                                 const ProbeSet& subjects, Strings& taken) {
  const Features features = target.compiler->features(split_words(result.flags.value_or("")));
  const auto was_run = [&](const auto& row, const std::string& id) {
    return row.subject == result.subject && id == result.id && has_all(features, row.needs);
  };
  for (const Selection& selection : subjects.selections) {
    for (const Probe& probe : selection.probes) {
      if (!was_run(probe, id_of(probe.specification))) continue;
      const std::string name =
          program_name(result, probe.is_built_in() ? probe.subject : probe.function, taken);
      reproducer::ShownResult shown{result, target.record(), &probe, nullptr};
      if (!probe.is_built_in()) add_adapter(shown, target);
      return reproducer::source_of(shown, name);
    }
  }
  for (const Formula& formula : subjects.formulas) {
    if (was_run(formula, formula.id))
      return reproducer::source_of({result, target.record(), nullptr, &formula},
                                   program_name(result, formula.subject, taken));
  }
  return std::nullopt;
}

// The names in the folder, less their endings, of source files that are not reproducers.
Strings names_of_users_files(const Path& folder) {
  Strings names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const Path& file = entry.path();
    if (!entry.is_regular_file() || !contains(Strings{".cpp", ".cu", ".hip"}, file.extension().string()))
      continue;
    if (!contains(MappedFile(file).bytes(), reproducer::last_words_of_heading)) names.push_back(file.stem());
  }
  return names;
}

// Returns a report of only reproducers and warnings, as JSON.
std::string write_for(const TargetChoice& choice, const Path& folder, const ProbeSet& subjects,
                      const Report& report) {
  Target target = open_target(choice);
  Strings taken = names_of_users_files(folder);
  for (const Reproducer& earlier : report.reproducers) taken.push_back(Path(earlier.file).stem());
  Report written;
  std::vector<std::pair<const Result*, reproducer::SourceFile>> sources;
  for (const Result& result : report.results) {
    if (!is_finding(result) || result.target != target.name || result.compiler != target.chosen_compiler)
      continue;
    if (const std::optional<reproducer::SourceFile> source = source_for(result, target, subjects, taken)) {
      write_file(folder / source->file, source->text, Keeping::durable);
      written.reproducers.push_back({result.id, result.subject, folder / source->file, source->command});
      sources.emplace_back(&result, *source);
    }
  }
  written.warnings.resize(sources.size());
  parallel_for(sources.size(), target.threads, [&](std::uint64_t i, unsigned) {
    const auto& [result, source] = sources[i];
    const std::optional<Path> compiler = find_toolkit_program(source.build.front());
    if (!compiler || result->evidence != Evidence::measured) return;
    const std::string fault = try_it(source, *compiler, result->witnesses.front().got.empty());
    written.reproducers[i].shown = fault.empty();
    if (!fault.empty())
      written.warnings[i] =
          fmt::format("{} does not show its finding here; {}", written.reproducers[i].file, fault);
  });
  std::erase(written.warnings, "");
  return to_json(written);
}

}  // namespace

void prepare_reproducer_folder(const Path& folder) {
  if (folder.empty()) return;
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError("cannot make the folder '{}': {}", folder.string(), error.message());
  require_writable(folder / "reproducer.cpp");
}

void write_reproducers(const Path& folder, const std::vector<TargetChoice>& targets, const ProbeSet& subjects,
                       Report& report) {
  if (folder.empty() || std::ranges::none_of(report.results, is_finding)) return;
  for (const TargetChoice& choice : targets) {
    Report written;
    try {
      written = report_from_json(
          answer_of_worker({named<write_for>, choice, folder, subjects, report}, Seconds::max()),
          "the worker's message");
    } catch (const std::runtime_error& error) {
      // The sweep's results must not be lost over this.
      written.warnings = {fmt::format("Reproducers were not written: {}.", error.what())};
    }
    append(report.reproducers, std::move(written.reproducers));
    append(report.warnings, written.warnings);
  }
}

}  // namespace lastbit
