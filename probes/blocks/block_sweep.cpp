#include "probes/blocks/block_sweep.h"

#include "probes/comparisons/comparer.h"
#include "probes/engine/probe.h"
#include "probes/functions/measurement.h"
#include "support/parallel.h"

namespace lastbit {
namespace {

using kernels::BlockFault;
using kernels::BlockParameters;
using kernels::BlockTotals;
using kernels::CodeWay;
using kernels::ScaleWay;

constexpr std::uint64_t blocks_in_a_sample = std::uint64_t{1} << 17U;
constexpr std::uint32_t blocks_to_choose_by = 8192;
constexpr std::uint32_t blocks_a_task = 512;

kernels::CodeTable table_of(const Format& format) {
  kernels::CodeTable table{.top = static_cast<unsigned>(largest(format).bits),
                           .sign = static_cast<unsigned>(format.sign_bit()),
                           .fraction_bits = format.fraction_bits,
                           .emax = format.emax()};
  for (std::uint64_t code = 1; code <= table.top; ++code) {
    table.values[code] = number_of({&format, code});
    table.edges[code] = (table.values[code - 1] + table.values[code]) / 2;
  }
  table.edges[table.top + 1] = HUGE_VAL;
  return table;
}

void add_totals(BlockTotals& totals, const BlockTotals& more) {
  totals.wrong += more.wrong;
  totals.digest += more.digest;
  for (unsigned k = 0; k < kernels::block_fault_count; ++k) {
    totals.count[k] += more.count[k];
    totals.least_inverted[k] = std::max(totals.least_inverted[k], more.least_inverted[k]);
  }
}

void for_each_block(const BlockParameters& p, unsigned threads, const auto& body) {
  parallel_for((p.count + blocks_a_task - 1) / blocks_a_task, threads,
               [&](std::uint64_t task, unsigned thread) {
                 for (std::uint64_t i = task * blocks_a_task;
                      i < std::min<std::uint64_t>(p.count, (task + 1) * blocks_a_task); ++i)
                   body(i, thread);
               });
}

BlockTotals totals_on_host(const BlockParameters& p, unsigned threads) {
  struct alignas(128) Share {
    BlockTotals totals{};
  };
  std::vector<Share> shares(threads);
  for_each_block(p, threads,
                 [&](std::uint64_t i, unsigned thread) { count_block(p, i, shares[thread].totals); });
  BlockTotals totals{};
  for (const Share& share : shares) add_totals(totals, share.totals);
  return totals;
}

}  // namespace

BlockSweep::BlockSweep(Target& target, const RowRule& rule, BlockSubject& subject, const std::string& set,
                       std::uint64_t seed)
    : target_(target),
      device_(*target.device),
      rule_(rule),
      subject_(subject),
      chunk_((device_.info().is_host ? 1U << 20U : 1U << 26U) / rule.length),
      tables_{table_of(*rule.out), table_of(formats::e4m3fn)} {
  const ScaleWay asked = rule.block().is_mx() ? static_cast<ScaleWay>(rule.scale_rule) : ScaleWay::division;
  problem_ = {.in = difference_problem({rule.in, rule.in, 1}, {}).in,
              .length = rule.length,
              .scale_bytes = static_cast<unsigned>(rule.block().scale->bytes()),
              .is_packed = rule.is_packed ? 1U : 0U,
              .asked = asked,
              .scale_way = asked,
              .elements = tables_.data(),
              .scales = &tables_[1],
              .seed = seed,
              .is_every_f32 = set == "all" ? 1U : 0U};
  const std::uint64_t maxima = problem_.in.largest + 1;
  for (std::uint64_t most = 0; rule.in->bytes() == 2 && most < maxima; ++most) {
    firsts_.push_back(problem_.finite_blocks);
    problem_.finite_blocks +=
        std::max<std::uint64_t>(((2 * most) + rule.length) / (rule.length - 1), 2ULL * rule.length);
  }
  problem_.firsts = firsts_.empty() ? nullptr : firsts_.data();
  if (firsts_.empty()) problem_.finite_blocks = set == "all" ? maxima : 32 * ((maxima >> 16U) + 1);
  if (set == "random") step_ = (problem_.finite_blocks / blocks_in_a_sample) | 1U;
  buffers_.push_back(
      device_.allocate(std::size_t{std::max(chunk_, blocks_to_choose_by)} * rule.length * rule.in->bytes()));
  if (device_.info().is_host) return;
  module_ = device_.load(
      target.compiler->compile({"#include <probes/kernels/blocks.cu>\n", {}, probe_include_folders()}));
  buffers_.push_back(device_.upload(tables_));
  buffers_.push_back(device_.upload(firsts_));
}

BlockParameters BlockSweep::quantize(std::uint64_t start, std::uint64_t step, std::uint32_t count) {
  BlockParameters p{problem_, start, step, count, buffers_[0].get()};
  if (module_) {
    p.problem.elements = static_cast<const kernels::CodeTable*>(buffers_[1].get());
    p.problem.scales = p.problem.elements + 1;
    if (!firsts_.empty()) p.problem.firsts = static_cast<const kernels::U32*>(buffers_[2].get());
    module_->kernel("make_blocks").launch({device_.info().units * 8, 128}, p);
  } else {
    for_each_block(p, target_.threads, [&](std::uint64_t i, unsigned) {
      make_block(p.problem, start + (i * step), block_in(p, i));
    });
  }
  const BlockSubject::Quantized results = subject_.run(p.blocks, count);
  p.scales = results.scales;
  p.codes = static_cast<const kernels::U8*>(results.codes);
  return p;
}

BlockParameters BlockSweep::fetch(BlockParameters p, Fetched& fetched) const {
  const std::size_t elements = std::size_t{p.count} * rule_.length;
  fetched = {device_.download<char>(p.blocks, elements * rule_.in->bytes()),
             device_.download<char>(p.scales, std::size_t{p.count} * problem_.scale_bytes),
             device_.download<kernels::U8>(p.codes, elements / (problem_.is_packed + 1))};
  return {
      problem_, p.start, p.step, p.count, fetched.blocks.data(), fetched.scales.data(), fetched.codes.data()};
}

// A way counts as followed only if the sample has no result that it leaves unexplained.
void BlockSweep::choose_ways() {
  Fetched fetched;
  BlockParameters p = fetch(
      quantize(0, ((problem_.finite_blocks / blocks_to_choose_by) - 1) | 1U, blocks_to_choose_by), fetched);
  const auto choose = [&]<class Way>(Way& way, Way& chosen, const std::vector<Way>& ways, BlockFault other) {
    const auto leaves_none = [&] {
      // Otherwise a scale that is right by the rule asked for would count for any other rule too.
      p.problem.asked = p.problem.scale_way;
      return totals_on_host(p, target_.threads).count[static_cast<unsigned>(other)] == 0;
    };
    if (leaves_none()) return;
    for (const Way candidate : ways) {
      way = candidate;
      if (leaves_none()) return void(chosen = candidate);
    }
    way = chosen;
  };
  using enum ScaleWay;
  choose(p.problem.scale_way, problem_.scale_way,
         problem_.is_mx() ? std::vector{floor, ceil, rceil, even, without_emax}
                          : std::vector{reciprocal, power_of_two},
         BlockFault::scale_other);
  choose(p.problem.code_way, problem_.code_way,
         {CodeWay::ties_away, CodeWay::ties_inward, CodeWay::truncation, CodeWay::reciprocal,
          CodeWay::reciprocal_of_largest},
         BlockFault::code_other);
}

BlockTotals BlockSweep::run(Heartbeat& heartbeat) {
  const TimeoutScope timed(heartbeat);
  heartbeat.start(size());
  choose_ways();
  BlockTotals totals{};
  const Buffer on_device = device_.upload(std::vector{totals});
  const std::uint64_t finite = size() - problem_.special_blocks();
  for (std::uint64_t done = 0, count = 0; done < size(); done += count) {
    count = std::min<std::uint64_t>(chunk_, (done < finite ? finite : size()) - done);
    BlockParameters p = done < finite ? quantize(done * step_, step_, count)
                                      : quantize(problem_.finite_blocks + done - finite, 1, count);
    p.totals = static_cast<BlockTotals*>(on_device.get());
    if (module_) {
      module_->kernel("count_blocks").launch({device_.info().units * 8, 128}, p);
      device_.wait();
    } else {
      add_totals(totals, totals_on_host(p, target_.threads));
    }
    heartbeat.advance(count);
  }
  return module_ ? device_.download<BlockTotals>(on_device.get(), 1).front() : totals;
}

SeenBlock BlockSweep::block_at(std::uint64_t index) {
  Fetched fetched;
  const BlockParameters p = fetch(quantize(index, 1, 1), fetched);
  const kernels::BlockView view = view_of(p, 0);
  SeenBlock seen{.scale = {rule_.block().scale, view.scale}};
  for (unsigned i = 0; i < rule_.length; ++i) {
    seen.elements.push_back({rule_.in, kernels::load(view.elements, rule_.in->bytes(), i)});
    seen.codes.push_back({rule_.out, view.code(problem_, i)});
  }
  kernels::U64 digest = 0;
  seen.faults = faults_of_block(problem_, view, digest, seen.places.data());
  return seen;
}

}  // namespace lastbit
