#include "probes/engine/counter.h"

#include <fmt/core.h>

#include <algorithm>

#include "probes/engine/amd_causes.h"
#include "probes/engine/problem.h"
#include "probes/functions/trials.h"

namespace lastbit {
namespace {

// A subject gave two different results for one input.
struct Unrepeatable {
  std::vector<Value> inputs;
};

std::vector<Permit> permits_for(const Probe& probe, const Compiler& compiler, const SweepOptions& options) {
  if (!probe.is_built_in()) return {};
  std::vector<Permit> permits = probe.permits;
  std::ranges::move(permits_of(with_implied(compiler, flags_in_force(options, compiler.family()))),
                    std::back_inserter(permits));
  if (compiler.family() == CompilerFamily::clang_cuda)
    permits.push_back({Situation::approximate_root, "Clang's sqrtf for CUDA is approximate by default"});
  return permits;
}

Subject timed_load(Instruments& with, const CompiledProbe& compiled) {
  const TimeoutScope timed(with.heartbeat);
  return load_subject(*with.target.device, compiled);
}

}  // namespace

Counter::Counter(Instruments& instruments, Probe probe, CompiledProbe compiled, const std::string& input_set)
    : with_(instruments),
      probe_(std::move(probe)),
      compiled_(std::move(compiled)),
      subject_(timed_load(with_, compiled_)) {
  const SweepOptions& options = with_.options;
  terms_.seed = options.seed;
  terms_.permits = permits_for(probe_, *with_.target.compiler, options);
  const auto* rule = std::get_if<FunctionRule>(&probe_.specification);
  if (rule == nullptr) {
    inputs_ = make_input_set(probe_.specification, input_set, options.seed);
    terms_.is_whole_set_exhaustive = inputs_.exhaustive;
    if (!with_.sweeper) with_.sweeper = make_sweeper(with_.target);
    return;
  }
  terms_.is_whole_set_exhaustive = function_inputs_.emplace(*rule, input_set, options.seed).is_exhaustive();
  if (options.max_ulp) terms_.permits.clear();
  const Promise promise =
      options.only_measures ? no_promise() : promise_of(probe_, with_.target.kind, options.max_ulp);
  bound_ = promise.bound;
  bound_.may_flush =
      std::ranges::find(terms_.permits, Situation::subnormal, &Permit::situation) != terms_.permits.end();
  terms_.bound = promise.text;
  terms_.unbounded = promise.open_text;
}

// An input keeps its place in a block, since the copies of an unrolled loop may be compiled differently.
std::uint64_t Counter::grain() const {
  if (!function_inputs_) return std::max(inputs_.tile, kernels::map_block);
  const bool is_filtered =
      function_inputs_->is_exhaustive() && has_filter(std::get<FunctionRule>(probe_.specification));
  return is_filtered ? kernels::filter_tile : kernels::map_block;
}

Tally Counter::count(IndexRange range) {
  const TimeoutScope timed(with_.heartbeat);
  Tally tally = terms_;
  for (subject_.lane = 0; subject_.lane < subject_.lane_count; ++subject_.lane) {
    if (const auto* rule = std::get_if<FunctionRule>(&probe_.specification)) {
      tally.errors.push_back(with_.functions.sweep(subject_, *rule, bound_, *function_inputs_, range));
      if (!has_counted_) tally.errors.back().edges = with_.functions.edges(subject_, *rule, bound_);
      if (!probe_.is_built_in() || with_.target.kind == TargetKind::cpu)
        try_mechanisms(tally.errors.back(), {with_.target, probe_, with_.options, subject_, with_.heartbeat});
      continue;
    }
    try {
      tally.cells.push_back(count_cells(range));
    } catch (const Unrepeatable& unrepeatable) {
      tally.cells.push_back(
          {.doubt = fmt::format(
               "It gave two different results for {}, so it keeps state or reads memory that nothing wrote.",
               inputs_text(unrepeatable.inputs))});
    }
  }
  has_counted_ = true;
  return tally;
}

CellTally Counter::count_cells(IndexRange range) {
  const Specification& specification = probe_.specification;
  const kernels::Problem problem = problem_of(specification);
  const Counted counted = with_.sweeper->sweep(subject_, problem, inputs_, range, with_.heartbeat);
  CellTally tally{.members = members_of(inputs_, counted.cells), .digest = counted.digest};
  const Samples samples = samples_of(specification, inputs_, tally.members);
  if (inputs_where(samples, [](const Sample&) { return true; }) != range.size())
    throw std::logic_error("the checker's counts do not add up to the number of inputs");

  std::vector<bool> is_wrong(kernels::cell_count);
  for (const Sample& sample : samples) is_wrong[sample.cell] = !sample.right;
  for (const StripCount& one : counted.strips) {
    if (is_wrong[one.cell]) tally.wrong[one.strip] += one.count;
  }
  if (counted.strips.empty()) {
    tally.wrong = locate_by_strip(range, strip_width(),
                                  inputs_where(samples, [](const Sample& sample) { return !sample.right; }),
                                  [&](IndexRange part) { return wrong_in(part, is_wrong); });
  }

  if (with_.target.is_amd())
    try_without_ieee_mode(tally, *with_.target.device, compiled_, subject_.lane, specification, samples);
  // One input set shows only part of a min or max. The edges show the rest.
  if (!has_counted_ && operand_count(specification) == 2 && probe_.only_inputs.empty()) {
    const InputSet edges = make_input_set(specification, "edges", 0);
    tally.edges = members_of(
        edges, with_.sweeper->sweep(subject_, problem, edges, {0, edges.size()}, with_.heartbeat).cells);
  }
  return tally;
}

// Runs the least member of each cell again, so that MPFR can judge it.
std::vector<Member> Counter::members_of(const InputSet& inputs, const std::vector<CellCount>& cells) {
  const kernels::Problem problem = problem_of(probe_.specification);
  const kernels::Inputs view = inputs.view();
  kernels::InputReader reader(view, problem.in);
  std::vector<kernels::Operands> operands;
  operands.reserve(cells.size());
  for (const CellCount& cell : cells) operands.push_back(reader(cell.least_index));
  std::vector<std::uint64_t> got = run_subject(*with_.target.device, subject_, problem, operands);

  std::vector<Member> members;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const auto in_cell = [&](std::uint64_t bits) {
      return cell_of(problem, operands[i], bits) == cells[i].cell;
    };
    if (!in_cell(got[i])) {
      // Try each place in a block.
      const auto again =
          run_subject(*with_.target.device, subject_, problem, {kernels::map_block, operands[i]});
      const auto found = std::ranges::find_if(again, in_cell);
      if (found == again.end()) throw Unrepeatable{values_of(probe_.specification, operands[i])};
      got[i] = *found;
    }
    members.push_back({cells[i].least_index, cells[i].count, got[i]});
  }
  return members;
}

// Sweeps again inputs that the heartbeat has counted already.
std::uint64_t Counter::wrong_in(IndexRange range, const std::vector<bool>& is_wrong) {
  const std::uint64_t done = with_.heartbeat.done;
  std::uint64_t wrong = 0;
  for (const CellCount& cell :
       with_.sweeper->sweep(subject_, problem_of(probe_.specification), inputs_, range, with_.heartbeat)
           .cells)
    wrong += is_wrong[cell.cell] ? cell.count : 0;
  with_.heartbeat.done = done;
  return wrong;
}

}  // namespace lastbit
