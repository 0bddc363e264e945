#include "probes/contraction/contraction.h"

#include <fmt/core.h>

#include <algorithm>

#include "listings/amdgpu/reader.h"
#include "probes/contraction/evaluation.h"
#include "probes/engine/probe.h"
#include "probes/kernels/formula_checker.h"
#include "probes/spread/ledger.h"
#include "support/hash.h"
#include "support/parallel.h"

namespace lastbit {
namespace {

constexpr std::size_t formulas_a_binary = 24;
constexpr std::size_t most_variables = 6;
constexpr std::size_t most_outputs = 4;

class Confirmer {
 public:
  Confirmer(Target& target, const std::vector<Permit>& permits)
      : host_(target.device->info().is_model ? open_host(target.threads) : Target{}),
        checker_(host_.device ? host_ : target),
        device_(*checker_.device),
        either_zero_(std::ranges::find(permits, Situation::zero_sign, &Permit::situation) != permits.end()),
        total_(device_.info().is_host ? 1U << 20U : 1U << 30U),
        chunk_(device_.info().is_host ? 1U << 18U : 1U << 24U),
        module_(device_.load(checker_.compiler->compile(
            {"#define LASTBIT_WITH_KERNELS\n#include <probes/kernels/formula_checker.h>\n",
             {no_contraction_flag(checker_.compiler->family())},
             probe_include_folders()}))) {}

  // Adds the random rows to the result, or makes it inconclusive if they do not bear the evaluation out.
  void confirm(Result& result, const Formula& formula, const Subject& subject, const Identified& identified,
               std::uint64_t seed, Heartbeat& heartbeat) {
    std::vector<kernels::Program> programs;
    for (const std::optional<Evaluation>& evaluation : identified) {
      const auto program = evaluation ? program_of(evaluation->tree, formula.variables) : std::nullopt;
      if (!program) return;
      programs.push_back(*program);
    }
    const Buffer wrong = device_.upload(std::vector<kernels::U64>{0, ~0ULL});
    kernels::ConfirmParameters p{.format = precision_of(*formula.format),
                                 .program = programs[0],
                                 .seed = seed + 1,
                                 .count = chunk_,
                                 .either_zero = either_zero_,
                                 .inputs = static_cast<kernels::U64*>(inputs_.get()),
                                 .wrong = static_cast<kernels::U64*>(wrong.get())};
    heartbeat.start(total_);
    for (p.start = 0; p.start < total_; p.start += chunk_) {
      make_rows_.launch(grid_for_rows(chunk_), p);
      subject.launch(grid_for_rows(chunk_), {{inputs_.get()}, outputs_.get(), chunk_});
      for (std::size_t meaning = 0; meaning < programs.size(); ++meaning) {
        p.program = programs[meaning];
        p.results = static_cast<const kernels::U64*>(outputs_.get()) + (meaning * chunk_);
        confirm_rows_.launch(grid_for_rows(chunk_), p);
      }
      device_.wait();
      heartbeat.advance(chunk_);
    }
    const std::vector<kernels::U64> counts = device_.download<kernels::U64>(wrong.get(), 2);
    if (counts[0] == 0) {
      result.edit<ContractionDetails>().confirmed = total_;
      result.summary += fmt::format(" That held on {} random inputs.", count_text(total_));
      return;
    }
    std::vector<Value> row;
    row.reserve(formula.variables);
    for (unsigned k = 0; k < formula.variables; ++k)
      row.push_back({formula.format, kernels::ordinary_number(p.format, p.seed, counts[1], k)});
    result.verdict = std::max(result.verdict, Verdict::inconclusive);
    result.summary =
        fmt::format("It computes {} on the chosen inputs, but not on {} of {} random ones, such as {}.",
                    result.behaviour, with_commas(counts[0]), count_text(total_), inputs_text(row));
    result.behaviour.clear();
    result.digest =
        hash_of_all({result.digest, std::to_string(counts[0]), std::to_string(counts[1])}).substr(0, 16);
    for (Cause& cause : result.causes) {
      auto* const prediction = std::get_if<proof::Prediction>(&cause.proof);
      if (prediction == nullptr) continue;
      prediction->observed += total_;
      prediction->predicted += total_ - std::min<std::uint64_t>(counts[0], total_);
    }
  }

 private:
  Target host_;  // The host checks a model, whose memory it shares.
  Target& checker_;
  Device& device_;
  bool either_zero_;
  std::uint32_t total_;
  std::uint32_t chunk_;
  std::unique_ptr<Module> module_;
  Kernel make_rows_ = module_->kernel("make_rows");
  Kernel confirm_rows_ = module_->kernel("confirm_rows");
  Buffer inputs_ = device_.allocate(most_variables * chunk_ * sizeof(kernels::U64));
  Buffer outputs_ = device_.allocate(most_outputs * chunk_ * sizeof(kernels::U64));
};

// If the kernel lost the sign of a zero and has AMD's mixed-precision fma, says so in that cause.
void blame_mixed_fma(Result& result, const CompiledSubject& compiled) {
  const auto cause = std::ranges::find(result.causes, CauseKind::signed_zero, &Cause::kind);
  if (cause == result.causes.end()) return;
  const std::string mnemonic =
      amdgpu::first_mnemonic(compiled.binary->bytes, compiled.kernel(),
                             [](const Instruction& i) { return contains(i.mnemonic, "_mix"); });
  if (mnemonic.empty()) return;
  cause->detail +=
      fmt::format(": the compiler made the product and the conversion one {}, which adds +0", mnemonic);
  if (cause->allowed_by.empty())
    cause->remedy =
        R"(put asm("" : "+v"(product)) between the product and the conversion; -ffp-contract=off does not help)";
}

Result label_for(const std::string& id) {
  return {.id = id, .checked = 0, .exhaustive = false, .mismatches = 0};
}

std::vector<SweepJob> plan(const std::vector<Formula>& wanted, const SweepOptions& options, Target& target,
                           Heartbeat& heartbeat) {
  const Strings flags = flags_in_force(options, target.compiler->family());
  const std::vector<Formula> formulas = offered(wanted, target.compiler->features(flags));
  if (formulas.empty())
    throw Unavailable("this target's compiler lacks the type or the intrinsic; see 'lastbit list'");
  std::vector<std::vector<CompiledSubject>> binaries((formulas.size() + formulas_a_binary - 1) /
                                                     formulas_a_binary);
  heartbeat.start(binaries.size());
  parallel_for(binaries.size(), target.threads, [&](std::uint64_t item, unsigned) {
    const auto part = std::span(formulas).subspan(item * formulas_a_binary);
    const auto own = part.first(std::min(part.size(), formulas_a_binary));
    binaries[item] = compile_formulas(*target.compiler, {own.begin(), own.end()}, flags);
    heartbeat.advance(1);
  });

  const auto confirmer = std::make_shared<Confirmer>(target, permits_of(flags));
  std::vector<SweepJob> jobs;
  for (std::size_t i = 0; i < formulas.size(); ++i) {
    Result label = label_for(formulas[i].id);
    label.subject = formulas[i].subject;
    label.inputs = "random";
    mark_as_run(label, target, options);
    const CompiledSubject& compiled = binaries[i / formulas_a_binary][i % formulas_a_binary];
    jobs.push_back({label, compiled.binary, [=, &target, &options, &heartbeat, formula = formulas[i]] {
                      const TimeoutScope timed(heartbeat);
                      const std::unique_ptr<Subject> subject = load_subject(*target.device, compiled);
                      const Rows inputs = make_rows(formula, subject->signature().inputs, options.seed);
                      const Rows outputs = subject->run(inputs);
                      const Identified identified = identify(formula, inputs, outputs);
                      Result result = label;
                      judge_formula(result, formula, identified, inputs, outputs, target.compiler->family(),
                                    with_implied(*target.compiler, flags));
                      if (target.backend->instructions == InstructionSet::amdgcn)
                        blame_mixed_fma(result, compiled);
                      confirmer->confirm(result, formula, *subject, identified, options.seed, heartbeat);
                      return Report{.results = {result}};
                    }});
  }
  return jobs;
}

}  // namespace

void sweep_contractions(const TargetChoice& choice, const std::vector<Formula>& formulas,
                        const SweepOptions& options, Report& report) {
  if (formulas.empty() || (!options.inputs.empty() && !contains(options.inputs, "random"))) return;
  run_stage(choice, {{named<plan>, formulas, options}}, options, {label_for(formulas.front().id)}, report);
}

}  // namespace lastbit
