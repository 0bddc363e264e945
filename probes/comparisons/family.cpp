#include <fmt/core.h>

#include <set>

#include "probes/comparisons/comparison.h"
#include "probes/functions/stored_errors.h"
#include "targets/build_identity.h"

namespace lastbit {
namespace {

class ComparisonCounter final : public Counter {
 public:
  ComparisonCounter(Instruments& instruments, const Probe& probe, const CompiledSubject& compiled,
                    const std::string& input_set)
      : Counter(instruments, probe, compiled),
        inputs_(probe.specification, input_set, terms_.seed, probe.domain()),
        problem_(
            difference_problem(std::get<ComparisonRule>(probe.specification), with_.options.bounds.limit())) {
    terms_.is_whole_set_exhaustive = inputs_.is_exhaustive();
    terms_.bound = with_.options.bounds.text();
    if (with_.options.only_measures) terms_.unbounded = "another build need not give the same bits";
    const Rival& rival = probe.rival.value();
    Target& target =
        rival.target
            ? with_.tool<Target>([&] { return std::make_unique<Target>(open_target(*rival.target)); })
            : with_.target;
    const SubjectSource source{rival.subject, probe.specification, rival.function};
    other_compiled_ = compile_together(*target.compiler, {source}, rival.flags).front();
    const TimeoutScope timed(with_.heartbeat);
    other_subject_ = load_subject(*target.device, other_compiled_);
    const Strings flags = flags_in_force(with_.options, with_.target.compiler->family());
    sides_.push_back({with_.target,
                      {probe.subject, probe.specification, UserFunction{probe.file, probe.function}},
                      flags,
                      *subject_});
    sides_.push_back({target, source, rival.flags, *other_subject_});
    comparer_ = std::make_unique<Comparer>(sides_[0], sides_[1], problem_, with_.heartbeat);
    blank_.other_code = split(identity_of_build(*target.device, other_compiled_.binary->bytes), '+').front();
    const Strings emulated = other_compiled_.emulated();
    blank_.is_other_modelled = !emulated.empty() || target.evidence() == Evidence::modelled;
    Strings parts;
    if (rival.target) parts.push_back(fmt::format("on {} ({})", target.name, machine_text(target.record())));
    if (const std::string text = flags_text(*target.compiler, rival.flags);
        rival.target || rival.flags != flags)
      parts.push_back(text.empty() ? "built with no flags" : "built with " + text);
    if (!emulated.empty()) parts.push_back("with " + join(emulated, ", ") + " emulated");
    blank_.other_build = join(parts, ", ");
  }

  [[nodiscard]] std::uint64_t size() const override { return inputs_.size(); }
  [[nodiscard]] kernels::Operands input(std::uint64_t index) const override { return inputs_[index]; }
  [[nodiscard]] std::uint64_t grain() const override {
    return subject_->can_enumerate() && inputs_.is_exhaustive() ? kernels::enumerated_tile
                                                                : kernels::map_block;
  }

 private:
  std::any count_lane(IndexRange range, bool /*with_edges*/) override {
    ComparisonTally tally = blank_;
    tally.checked = range.size();
    tally.totals = compared(range);
    // Each keeps its place in a block, since the copies of an unrolled loop may be compiled differently.
    const std::vector<std::uint32_t> named = named_by(tally.totals);
    std::vector<kernels::Operands> blocks;
    for (const std::uint32_t index : named) blocks.insert(blocks.end(), kernels::map_block, inputs_[index]);
    const std::array got{results_on(*subject_, blocks), results_on(*other_subject_, blocks)};
    std::vector<Disparity*> differing;
    for (std::size_t i = 0; i < named.size(); ++i) {
      const std::size_t place = (i * kernels::map_block) + (named[i] % kernels::map_block);
      Disparity& one = tally.kept[named[i]] = {blocks[place], got[0][place], got[1][place]};
      if (one.got == one.other) continue;
      one.difference = difference_of(problem_, one.operands, one.got, one.other);
      differing.push_back(&one);
    }
    // The host classifies each witness again, so a fault in the device's counting cannot pass for a result.
    for (std::size_t miss = 1; miss < kernels::miss_count; ++miss) {
      if (tally.totals.count[miss] == 0) continue;
      const Disparity& first = tally.kept.at(~tally.totals.least_inverted[miss]);
      if (first.got != first.other && first.difference.miss != static_cast<Miss>(miss))
        throw Unavailable("the device and the host sort a difference differently, so its counts are void");
    }
    const TimeoutScope compiling(with_.heartbeat, false);
    find_causes_of(differing, {&sides_.front(), &sides_.back()}, inputs_, with_.heartbeat);
    return tally;
  }

  std::optional<std::uint64_t> quick_digest(IndexRange range) override { return compared(range).digest; }
  [[nodiscard]] std::uint64_t longest_listed() const override { return 0; }

  [[nodiscard]] bool is_wrong(kernels::Operands x, kernels::U64 got, kernels::U64 /*usual*/) const override {
    const kernels::U64 other = results_on(*other_subject_, {x}).front();
    return got != other && difference_of(problem_, x, got, other).miss >= Miss::beyond;
  }

  kernels::FilterTotals compared(IndexRange range) {
    other_subject_->lane = subject_->lane % other_subject_->signature().lanes;
    return comparer_->compare(inputs_, range);
  }

  FunctionInputs inputs_;
  kernels::DifferenceProblem problem_;
  CompiledSubject other_compiled_;
  std::unique_ptr<Subject> other_subject_;
  std::vector<Contender> sides_;
  std::unique_ptr<Comparer> comparer_;
  ComparisonTally blank_;
};

class Comparisons final : public Family {
 public:
  [[nodiscard]] bool judges(const Specification& specification) const override {
    return std::holds_alternative<ComparisonRule>(specification);
  }
  [[nodiscard]] std::vector<Probe> built_ins() const override { return {}; }
  [[nodiscard]] Strings usual_input_sets(const Specification& specification,
                                         const Domain& domain) const override {
    return size_of(domain, specification) <= std::uint64_t{1} << 32U ? Strings{"all"}
                                                                     : Strings{"edges", "random"};
  }
  [[nodiscard]] Strings all_input_sets(const Specification& specification,
                                       const Domain& domain) const override {
    Strings names = usual_input_sets(specification, domain);
    append_each_once(names, {"edges", "random"});
    return names;
  }
  [[nodiscard]] std::string quick_input_set(const Specification& /*specification*/,
                                            const std::string& name) const override {
    return name;
  }
  [[nodiscard]] bool measures_error() const override { return true; }
  [[nodiscard]] std::optional<Source> device_code(const Probe& /*probe*/,
                                                  const std::string& input_set) const override {
    return input_set == "all" ? std::optional(differences_source()) : std::nullopt;
  }

  [[nodiscard]] std::unique_ptr<Counter> make_counter(Instruments& instruments, const Probe& probe,
                                                      const CompiledSubject& compiled,
                                                      const std::string& input_set) const override {
    return std::make_unique<ComparisonCounter>(instruments, probe, compiled, input_set);
  }

  void add_later(std::any& counts, const std::any& later, const SweptInputs& /*inputs*/) const override {
    auto& lane = std::any_cast<ComparisonTally&>(counts);
    const auto& more = std::any_cast<const ComparisonTally&>(later);
    if (lane.other_code != more.other_code)
      throw InputError(
          "the function of --against has changed since some of the saved counts were made; delete them, and "
          "start afresh");
    lane.checked += more.checked;
    add_totals(lane.totals, more.totals);
    std::map<std::uint32_t, Disparity> known = std::exchange(lane.kept, {});
    known.insert(more.kept.begin(), more.kept.end());
    for (const std::uint32_t index : named_by(lane.totals)) lane.kept[index] = known[index];
  }

  std::optional<std::uint64_t> judge(Result& result, const std::any& counts, const Tally& terms,
                                     const SweptInputs& inputs) const override {
    const auto& rule = std::get<ComparisonRule>(inputs.specification);
    const auto& lane = std::any_cast<const ComparisonTally&>(counts);
    result.edit<ComparisonDetails>().bound = terms.bound;
    judge_comparison(result, rule, lane, terms.unbounded);
    if (result.verdict == Verdict::fail && rule.operands == 1 && result.exhaustive.value_or(false)) {
      WrongPlaces places;
      for (const auto& [index, one] : lane.kept) {
        if (one.difference.miss >= Miss::beyond) places.add(*rule.in, {one.operands.a, one.operands.a});
      }
      result.edit<ComparisonDetails>().holds = places.gaps(*rule.in, inputs.domain);
    }
    return lane.totals.digest;
  }

  [[nodiscard]] Json stored(const std::any& counts) const override {
    const auto& lane = std::any_cast<const ComparisonTally&>(counts);
    Json kept = Json::array();
    for (const auto& [index, one] : lane.kept)
      kept.push_back({index, one.operands.a, one.operands.b, one.operands.c, one.got, one.other,
                      one.difference.miss, one.difference.steps, name_of(one.kind), one.change, one.detail,
                      one.remedy, one.flags});
    const kernels::FilterTotals& totals = lane.totals;
    return {{"checked", lane.checked},           {"counts", totals.count},
            {"least", totals.least_inverted},    {"worst", totals.worst},
            {"first", totals.first_wrong},       {"last", totals.last_wrong},
            {"digest", totals.digest},           {"kept", kept},
            {"code", lane.other_code},           {"build", lane.other_build},
            {"modelled", lane.is_other_modelled}};
  }

  [[nodiscard]] std::any restored(const Json& json, const SweptInputs& inputs) const override {
    const auto& rule = std::get<ComparisonRule>(inputs.specification);
    ComparisonTally lane{.checked = whole(json.at("checked")),
                         .other_code = json.at("code").get<std::string>(),
                         .other_build = json.at("build").get<std::string>(),
                         .is_other_modelled = json.at("modelled").get<bool>()};
    require_sound(lane.checked == inputs.range.size());
    read_wholes(json.at("counts"), lane.totals.count);
    read_wholes(json.at("least"), lane.totals.least_inverted);
    read_wholes(json.at("worst"), lane.totals.worst);
    read_wholes(json.at("first"), lane.totals.first_wrong);
    read_wholes(json.at("last"), lane.totals.last_wrong);
    lane.totals.digest = whole(json.at("digest"));
    for (const Json& one : json.at("kept")) {
      const auto operand = [&](std::size_t i) { return whole(one.at(i), rule.in->mask()); };
      const auto text = [&](std::size_t i) { return one.at(i).get<std::string>(); };
      const auto* const kind = std::ranges::find(cause_names, text(8));
      require_sound(kind != cause_names.end());
      lane.kept[whole(one.at(0), UINT32_MAX)] = {
          {operand(1), operand(2), operand(3)},
          whole(one.at(4), largest_result(*rule.out)),
          whole(one.at(5), largest_result(*rule.out)),
          {static_cast<Miss>(whole(one.at(6), kernels::miss_count - 1)), whole(one.at(7))},
          static_cast<CauseKind>(kind - cause_names.begin()),
          text(9),
          text(10),
          text(11),
          text(12)};
    }
    for (const std::uint32_t index : named_by(lane.totals)) require_sound(lane.kept.contains(index));
    return lane;
  }
};

}  // namespace

std::vector<std::uint32_t> named_by(const kernels::FilterTotals& totals) {
  std::set<std::uint32_t> indices;
  for (std::size_t miss = 1; miss < kernels::miss_count; ++miss) {
    if (totals.count[miss] != 0) indices.insert(~totals.least_inverted[miss]);
  }
  for (std::size_t group = 0; group < kernels::binade_count; ++group) {
    if (totals.worst[group] != 0) indices.insert(totals.worst[group]);
    if (totals.last_wrong[group] == 0) continue;
    indices.insert(~totals.first_wrong[group]);
    indices.insert(totals.last_wrong[group] - 1);
  }
  return {indices.begin(), indices.end()};
}

const Family& comparison_family() {
  static const Comparisons family;
  return family;
}

}  // namespace lastbit
