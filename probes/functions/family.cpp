// The family of arithmetic and math functions.
#include "probes/engine/stored_counts.h"
#include "probes/functions/function_sweep.h"
#include "probes/functions/function_verdict.h"
#include "probes/functions/stored_errors.h"

namespace lastbit {
namespace {

class FunctionCounter final : public Counter {
 public:
  FunctionCounter(Instruments& instruments, const Probe& probe, const CompiledSubject& compiled,
                  const std::string& input_set)
      : Counter(instruments, probe, compiled),
        rule_(std::get<FunctionRule>(probe.specification)),
        inputs_(rule_, input_set, terms_.seed, probe.domain()),
        sweeper_(with_.tool<FunctionSweeper>(
            [&] { return std::make_unique<FunctionSweeper>(with_.target, with_.heartbeat); })) {
    const SweepOptions& options = with_.options;
    terms_.is_whole_set_exhaustive = inputs_.is_exhaustive();
    if (options.bounds.any()) terms_.permits.clear();
    const Promise promise =
        options.only_measures ? no_promise() : promise_of(probe_, *with_.target.backend, options.bounds);
    bound_ = promise.bound;
    bound_.may_flush = std::ranges::count(terms_.permits, Situation::subnormal, &Permit::situation) > 0;
    terms_.bound = promise.text;
    terms_.unbounded = promise.open_text;
  }

  [[nodiscard]] std::uint64_t size() const override { return inputs_.size(); }
  [[nodiscard]] kernels::Operands input(std::uint64_t index) const override { return inputs_[index]; }
  [[nodiscard]] std::uint64_t grain() const override {
    return is_filtered() && probe_.range.empty() ? kernels::filter_tile : kernels::map_block;
  }

 private:
  [[nodiscard]] bool is_filtered() const { return inputs_.is_exhaustive() && has_filter(rule_); }

  std::any count_lane(IndexRange range, bool with_edges) override {
    ErrorTally tally = sweeper_.sweep(*subject_, rule_, bound_, inputs_, range);
    if (with_edges) tally.edges = sweeper_.edges(*subject_, rule_, bound_, inputs_.domain());
    if (!probe_.is_python() && (!probe_.is_built_in() || with_.target.is_processor()))
      try_mechanisms(tally, with_, probe_, compiled_, subject_->lane);
    return tally;
  }

  std::optional<std::uint64_t> quick_digest(IndexRange range) override {
    if (!is_filtered()) return std::nullopt;
    return sweeper_.filter()
        .run(*subject_, filter_job(rule_, no_promise().bound, inputs_, range), with_.heartbeat)
        .digest;
  }

  [[nodiscard]] bool is_wrong(kernels::Operands x, kernels::U64 got, kernels::U64 /*usual*/) const override {
    return measure(rule_, bound_, x, got).miss >= Miss::beyond;
  }

  FunctionRule rule_;
  FunctionInputs inputs_;
  FunctionSweeper& sweeper_;
  kernels::Bound bound_;
};

class Functions final : public Family {
 public:
  [[nodiscard]] bool judges(const Specification& specification) const override {
    return std::holds_alternative<FunctionRule>(specification);
  }
  [[nodiscard]] std::vector<Probe> built_ins() const override { return function_probes(); }
  [[nodiscard]] Strings usual_input_sets(const Specification& specification,
                                         const Domain& domain) const override {
    return default_input_sets(std::get<FunctionRule>(specification), domain);
  }
  [[nodiscard]] Strings all_input_sets(const Specification& specification,
                                       const Domain& domain) const override {
    return lastbit::all_input_sets(std::get<FunctionRule>(specification), domain);
  }
  [[nodiscard]] std::string quick_input_set(const Specification& specification,
                                            const std::string& name) const override {
    return has_filter(std::get<FunctionRule>(specification)) ? "random" : name;
  }
  [[nodiscard]] bool measures_error() const override { return true; }
  [[nodiscard]] std::optional<Source> device_code(const Probe& probe,
                                                  const std::string& input_set) const override {
    const auto& rule = std::get<FunctionRule>(probe.specification);
    return input_set == "all" && has_filter(rule) ? std::optional(filter_source(rule, !probe.range.empty()))
                                                  : std::nullopt;
  }

  [[nodiscard]] std::unique_ptr<Counter> make_counter(Instruments& instruments, const Probe& probe,
                                                      const CompiledSubject& compiled,
                                                      const std::string& input_set) const override {
    return std::make_unique<FunctionCounter>(instruments, probe, compiled, input_set);
  }
  void add_later(std::any& counts, const std::any& later, const SweptInputs& inputs) const override {
    std::any_cast<ErrorTally&>(counts).add(input_format(inputs.specification),
                                           std::any_cast<const ErrorTally&>(later));
  }
  std::optional<std::uint64_t> judge(Result& result, const std::any& counts, const Tally& terms,
                                     const SweptInputs& inputs) const override {
    const auto& rule = std::get<FunctionRule>(inputs.specification);
    const auto& lane = std::any_cast<const ErrorTally&>(counts);
    lastbit::judge(result, rule, {{}, terms.bound, terms.unbounded}, lane.findings(rule), terms.permits);
    if (result.verdict == Verdict::fail && rule.function->arity == 1 && inputs.range.size() == inputs.size &&
        inputs.name != "edges")
      result.edit<FunctionDetails>().holds = lane.judged.wrong.gaps(*rule.format, inputs.domain);
    if (const std::string why = why_sampled(rule, inputs.domain); inputs.name == "random" && !why.empty())
      result.warnings.push_back(why);
    return lane.digest;
  }
  [[nodiscard]] Json stored(const std::any& counts) const override {
    return errors_json(std::any_cast<const ErrorTally&>(counts));
  }
  [[nodiscard]] std::any restored(const Json& json, const SweptInputs& inputs) const override {
    return read_errors(json, input_format(inputs.specification), inputs.range);
  }
};

}  // namespace

const Family& function_family() {
  static const Functions family;
  return family;
}

}  // namespace lastbit
