// The search on a model of a kernel, in which each fault responds to the experiments as it does on a GPU.
#include "causes/kernel_experiment.h"
#include "causes/search.h"
#include "support/errors.h"
#include "tests/harness.h"

namespace lastbit::test {
namespace {

using Role = Instructions::Role;

// Its instructions and its faults are words. An instruction's word is also its line.
class ModelKernel final : public KernelExperiment {
 public:
  ModelKernel(const std::string& code, const std::string& faults) : faults_(split(faults, ' ')) {
    static const std::map<std::string, Role> roles{
        {"sum", Role::sum},         {"count", Role::sum}, {"loop", Role::sum},
        {"ticket", Role::ticket},   {"poll", Role::poll}, {"clock", Role::clock},
        {"store", Role::store},     {"log", Role::store}, {"shared", Role::shared_load},
        {"local", Role::local_load}};
    for (const std::string& word : split(code, ' '))
      code_.push_back({roles.at(word), word, word, word != "loop"});
  }

  Observation observe(const Conditions& conditions, unsigned runs) override {
    const auto is_among = [&](const std::vector<std::size_t>& some, const char* word) {
      return std::ranges::any_of(some, [&](std::size_t i) { return code_[i].location == word; });
    };
    const auto is_off = [&](const char* word) { return is_among(conditions.switched_off, word); };
    if (is_off("ticket") && has("needs-ticket")) throw Undecided("it hangs");
    const bool has_blocks = conditions.blocks == Order::natural;
    const bool varies =
        (has("sum") && !is_among(conditions.exact_sums, "sum") && !is_off("sum")) ||
        (has("loop") && !is_off("loop")) || (has("clock") && !is_off("clock")) ||
        (has("queue") && !is_off("ticket")) || (has("scan") && has_blocks) ||
        (has("no-barrier") && !is_off("loop")) || (has("in-place") && has_blocks && !is_off("store")) ||
        (has("local") && !is_off("local")) || (has("halo") && has_blocks && !conditions.only_last_block);
    const bool reads_fill = !is_off("shared") && (has("unwritten") || has("no-barrier") ||
                                                  (has("halo") && conditions.only_last_block));
    return {runs, varies ? runs : 1, reads_fill && conditions.fresh != 0};
  }

  [[nodiscard]] Positions compare(const Observation& one, const Observation& /*other*/) const override {
    return Positions(one.varies() ? 1 : 0);
  }
  const std::vector<Instructions>& instructions() override { return code_; }
  bool uses_shared_memory() override {
    return std::ranges::count(code_, Role::shared_load, &Instructions::role) != 0;
  }
  [[nodiscard]] bool had_other_inputs() const override { return has("downstream"); }
  Sums sums() override { return has("sum") ? Sums::several_writers : Sums::exact; }
  std::optional<std::vector<Race>> races() override {
    if (has("no-racecheck")) return std::nullopt;
    return std::vector<Race>(has("no-barrier") ? 1 : 0, {"a write and a read", "shared"});
  }
  bool only_rounds(const Observation& /*seen*/, bool /*has_few_parts*/) override {
    return has("sum") || has("loop") || has("scan");
  }
  bool only_permutes(const Observation& /*seen*/) override { return has("queue"); }
  bool follows_fill(const Observation& /*zeroed*/, const Observation& filled) override {
    return filled.as<bool>();
  }
  bool still_writes(const Observation& /*varying*/, const Observation& /*changed*/) override { return true; }

 private:
  [[nodiscard]] bool has(std::string_view fault) const { return contains(faults_, fault); }

  Strings faults_;
  std::vector<Instructions> code_;
};

TEST(KernelSearch, EachFaultGetsItsKindAndLineWhateverHarmlessInstructionsStandBesideIt) {
  for (const auto& [code, faults, wanted] : std::vector<std::array<std::string, 3>>{
           {"count sum ticket store shared", "sum", "atomic-order@sum"},
           {"loop shared", "loop", "atomic-order@loop"},
           {"clock store", "clock", "changed-input@clock"},
           {"ticket store", "queue", "atomic-order@ticket"},
           {"ticket store", "queue downstream", ""},
           {"poll store shared", "scan", "block-order@poll"},
           {"count ticket poll shared", "no-barrier", "data-race@shared"},
           {"loop shared", "no-barrier", "data-race@shared"},
           {"shared store", "no-barrier no-racecheck", "data-race@"},
           {"count log store ticket", "in-place", "data-race@store"},
           {"store ticket", "in-place needs-ticket", "unknown@"},
           {"shared store", "unwritten", "uninitialised-memory@shared"},
           {"shared store", "halo", "uninitialised-memory@shared"},
           {"shared store", "halo no-racecheck", "unknown@"},
           {"sum shared store", "sum unwritten", "atomic-order@sum uninitialised-memory@shared"},
           {"local store", "local", "unknown@"},
           {"count ticket poll shared store", "none", ""}}) {
    ModelKernel kernel(code, faults);
    Strings found;
    for (const Finding& finding : find_causes(kernel, kernel.observe({}, 16)).findings)
      found.push_back(name_of(finding.cause.kind) + "@" + finding.cause.location);
    EXPECT_EQ(join(found, " "), wanted) << faults << " in " << code;
  }
}

}  // namespace
}  // namespace lastbit::test
