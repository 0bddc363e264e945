// Why one launch varies on equal inputs, from experiments on its machine code.
#include <fmt/core.h>

#include <algorithm>

#include "causes/kernel_experiment.h"
#include "causes/steps.h"

namespace lastbit {
namespace {

using Role = Instructions::Role;
using Chosen = std::vector<std::size_t>;

constexpr std::size_t most_lines_tried = 12;
constexpr std::string_view lacks_racecheck =
    "without NVIDIA's compute-sanitizer, a missing barrier cannot be told from shared memory that is never "
    "written";

Chosen all_but(Chosen all, const Chosen& some) {
  std::erase_if(all, [&](std::size_t i) { return std::ranges::count(some, i) != 0; });
  return all;
}

class KernelSearch {
 public:
  KernelSearch(Search& search, KernelExperiment& kernel)
      : search_(search), kernel_(kernel), code_(kernel.instructions()) {}

  void run() {
    if (left().varies()) take_out_sums();
    const std::size_t found = search_.trace.findings.size();
    if (left().varies() && (blame_clock() || blame_permutation() || blame_block_order())) return;
    if (!blame_shared_memory() && left().varies()) blame_what_is_left();
    if (search_.trace.findings.size() > found) add_sums_that_carry_it();
  }

 private:
  [[nodiscard]] const Observation& left() const { return search_.left; }
  [[nodiscard]] Positions varying(const Observation& seen) const { return kernel_.compare(seen, seen); }

  [[nodiscard]] Chosen with_role(Role role) const {
    Chosen chosen;
    for (std::size_t i = 0; i < code_.size(); ++i) {
      if (code_[i].role == role) chosen.push_back(i);
    }
    return chosen;
  }

  [[nodiscard]] Strings lines_of(const Chosen& chosen) const {
    Strings lines;
    for (const std::size_t i : chosen) append_once(lines, code_[i].location);
    std::erase(lines, "");
    return lines;
  }

  [[nodiscard]] Conditions without(const Chosen& chosen) const {
    return search_.steady_but([&](Conditions& c) { append(c.switched_off, chosen); });
  }

  // Nothing if the kernel crashed or hung, or if its runs agree but are too few to have shown the variation.
  std::optional<Observation> look(const Conditions& conditions) {
    const unsigned runs_per_change = left().runs / std::max(left().distinct - 1, 1U);
    const std::optional<Observation> seen = search_.attempt(conditions, 8 * runs_per_change);
    return seen && (seen->varies() || seen->runs >= 4 * runs_per_change) ? seen : std::nullopt;
  }

  bool is_steady_under(const Conditions& conditions) {
    const std::optional<Observation> seen = look(conditions);
    return seen && !seen->varies();
  }

  const std::optional<Observation>& one_block_at_a_time() {
    if (!std::exchange(has_tried_serial_, true))
      serial_ = look(search_.steady_but([](Conditions& c) { c.blocks = Order::fixed; }));
    return serial_;
  }

  [[nodiscard]] Proof removed_by(std::string change) const {
    return proof::Intervention{std::move(change), left().distinct - 1, 0};
  }
  [[nodiscard]] Proof replayed() const { return proof::Replays{left().runs, left().distinct}; }

  Cause& add(CauseKind kind, Proof proof, const std::string& detail, const Strings& lines = {}) {
    Cause& cause = search_.add({{.kind = kind}}, std::move(proof), detail, lines).cause;
    cause.count.reset();
    cause.remedy.clear();
    return cause;
  }

  void add_sums(const Chosen& sums, Proof proof) {
    Strings lines = lines_of(sums);
    Cause& cause =
        add(CauseKind::atomic_order, std::move(proof), float_atomic_text(code_[sums.front()].mnemonic));
    if (!lines.empty()) cause.location = lines.front();
    if (lines.size() > 1)
      cause.detail += ". So do the atomics at " + join({lines.begin() + 1, lines.end()}, ", ");
  }

  // Those that bring the variation back when they alone are restored.
  Chosen guilty_among(const Chosen& sums, const Conditions& steady) {
    if (sums.size() == 1 || sums.size() > most_lines_tried || lines_of(sums).empty()) return sums;
    Chosen guilty;
    for (const std::size_t sum : sums) {
      Conditions restored = steady;
      restored.exact_sums = all_but(steady.exact_sums, {sum});
      restored.switched_off = all_but(steady.switched_off, {sum});
      if (const std::optional<Observation> seen = look(restored); seen && seen->varies())
        guilty.push_back(sum);
    }
    return guilty.empty() ? sums : guilty;
  }

  // An integer sum still depends on every term, so a race upstream would show through it. A sum that is
  // switched off hides such a race, and counts only if the runs differed by mere rounding.
  void take_out_sums() {
    const Chosen sums = with_role(Role::sum);
    if (sums.empty()) return;
    Conditions changed = search_.steady;
    std::ranges::copy_if(sums, std::back_inserter(changed.exact_sums),
                         [&](std::size_t i) { return code_[i].has_exact_form; });
    std::optional<Observation> seen = changed.exact_sums.empty() ? left() : look(changed);
    std::string change = "the same atomics adding integers, where order cannot matter";
    if (const Chosen rest = all_but(sums, changed.exact_sums); seen && seen->varies() && !rest.empty()) {
      changed.switched_off = rest;
      change = "those atomics switched off";
      seen = look(changed);
      if (seen && !seen->varies() && !kernel_.only_rounds(left(), false)) seen.reset();
    }
    has_open_sums_ = !seen;
    if (!seen) return;
    if (!all_but(varying(left()), varying(*seen)).empty()) {
      has_blamed_sums_ = true;
      const Chosen changed_sums = changed.switched_off.empty() ? changed.exact_sums : sums;
      add_sums(seen->varies() ? changed_sums : guilty_among(changed_sums, changed), removed_by(change));
    }
    search_.steady = changed;
    search_.left = *seen;
  }

  // Variation from another cause passes through the sums. They will vary when that cause is gone, too.
  void add_sums_that_carry_it() {
    const Chosen sums = search_.steady.exact_sums;
    if (has_blamed_sums_ || sums.empty()) return;
    const std::optional<Observation> seen = look(without(sums));
    if (seen && !all_but(varying(left()), varying(*seen)).empty() && kernel_.sums() == Sums::several_writers)
      add_sums(sums, proof::Reading{code_[sums.front()].mnemonic});
  }

  bool blame_clock() {
    const Chosen clocks = with_role(Role::clock);
    if (clocks.empty() || !is_steady_under(without(clocks))) return false;
    add(CauseKind::changed_input, removed_by("a clock that always reads zero"),
        "the kernel reads the GPU's clock, and its results depend on it", lines_of(clocks))
        .remedy = "pass a fixed seed to the kernel instead";
    return true;
  }

  void add_tickets(Proof proof, std::string_view effect) {
    if (kernel_.had_other_inputs()) return;
    const Chosen tickets = with_role(Role::ticket);
    add(CauseKind::atomic_order, std::move(proof),
        fmt::format("an atomic ({}) hands out numbers to threads in the order in which they arrive, {}",
                    code_[tickets.front()].mnemonic, effect),
        lines_of(tickets))
        .remedy = "compute each element's place with a prefix sum, or sort the elements before they are used";
  }

  bool blame_permutation() {
    if (with_role(Role::ticket).empty() || !kernel_.only_permutes(left())) return false;
    add_tickets(proof::Prediction{1, 1, 0}, "and each run writes the same values in another order");
    return true;
  }

  bool blame_block_order() {
    Chosen waits = with_role(Role::ticket);
    append(waits, with_role(Role::poll));
    if (waits.empty() || has_open_sums_ || !kernel_.only_rounds(left(), true) || !one_block_at_a_time() ||
        serial_->varies())
      return false;
    Strings lines = lines_of(waits);
    lines.resize(std::min<std::size_t>(lines.size(), 1));
    add(CauseKind::block_order, removed_by("the blocks run one at a time"),
        "blocks use one another's partial results in the order in which they become ready, and each order "
        "rounds differently",
        lines);
    return true;
  }

  bool follows_fill(Conditions conditions, const Observation& zeroed) {
    return std::ranges::any_of(std::array{nan_fill, finite_fill}, [&](std::uint8_t fill) {
      conditions.fresh = fill;
      const std::optional<Observation> filled = search_.attempt(conditions, 4);
      return filled && kernel_.follows_fill(zeroed, *filled);
    });
  }

  // The first line for which `ends_it` holds once that line is switched off.
  template <class Test>
  Strings line_that_matters(Role role, Test ends_it) {
    Chosen chosen = with_role(role);
    if (lines_of(chosen).size() <= 1) return lines_of(chosen);
    chosen.resize(std::min(chosen.size(), most_lines_tried));
    const auto found = std::ranges::find_if(chosen, [&](std::size_t i) { return ends_it(without({i})); });
    return found == chosen.end() ? Strings{} : lines_of({*found});
  }

  void add_unwritten_memory(const Conditions& shown_by) {
    const Strings lines = line_that_matters(Role::shared_load, [&](Conditions conditions) {
      conditions.only_last_block = shown_by.only_last_block;
      conditions.blocks = shown_by.blocks;
      const std::optional<Observation> zeroed = search_.attempt(conditions, 4);
      return zeroed && !follows_fill(conditions, *zeroed);
    });
    add(CauseKind::uninitialised_memory, proof::Intervention{"shared memory zeroed first", 1, 0},
        fmt::format("{} reads shared memory that none of its threads has written, and the result follows "
                    "what lastbit leaves there",
                    shown_by.only_last_block ? "the last block" : "a block"),
        lines)
        .remedy =
        std::string(
            "write every element of the shared array before it is read, also in threads that have no input") +
        (has_checked_races_ ? "" : ", and put a barrier between the two");
  }

  // A missing barrier can also let a thread read memory that is not yet written, so racecheck comes first.
  bool blame_shared_memory() {
    if (!kernel_.uses_shared_memory()) return false;
    const bool follows = follows_fill(search_.steady, left());
    if (!follows && !left().varies()) return false;
    const std::optional<std::vector<Race>> races = kernel_.races();
    has_checked_races_ = races.has_value();
    if (races && !races->empty()) {
      add(CauseKind::data_race, left().varies() ? replayed() : proof::Reading{"racecheck"},
          fmt::format("NVIDIA's racecheck finds no barrier between {}, in shared memory",
                      races->front().text))
          .location = races->front().location;
      return true;
    }
    if (!follows) return false;
    if (races || !left().varies()) {
      add_unwritten_memory(search_.steady);
      return true;
    }
    // Blocks that find what others left agree when they run one at a time. So may threads that race.
    if (one_block_at_a_time() && serial_->varies()) return false;
    give_up(lacks_racecheck);
    return true;
  }

  // In a large grid, the last block finds what earlier blocks left, and not the fill. Blocks that run one at
  // a time all get the same part of shared memory.
  bool blame_last_block() {
    if (!kernel_.uses_shared_memory() || !with_role(Role::poll).empty()) return false;
    if (!has_checked_races_ && one_block_at_a_time() && serial_->varies()) return false;
    const Conditions last = search_.steady_but([&](Conditions& c) {
      c.only_last_block = true;
      c.blocks = one_block_at_a_time() ? Order::fixed : Order::natural;
    });
    const std::optional<Observation> zeroed = search_.attempt(last, 4);
    if (!zeroed || !follows_fill(last, *zeroed)) return false;
    if (has_checked_races_) {
      add_unwritten_memory(last);
    } else {
      give_up(lacks_racecheck);
    }
    return true;
  }

  void give_up(std::string_view why) {
    add(CauseKind::unknown, replayed(), fmt::format("the launch varies on its own, but {}", why));
  }

  // With its inputs, its shared memory and its atomics all ruled out, only timing is left to vary.
  void blame_what_is_left() {
    if (has_open_sums_)
      return give_up("its float atomics could be neither confirmed nor ruled out as the cause");
    if (const Chosen tickets = with_role(Role::ticket); !tickets.empty()) {
      const std::optional<Observation> seen = look(without(tickets));
      if (!seen || (!seen->varies() && !kernel_.still_writes(left(), *seen)))
        return give_up("it does not work without its integer atomics, so they cannot be told from a race");
      if (!seen->varies())
        return add_tickets(removed_by("that atomic switched off"), "and the results depend on them");
    } else if (blame_last_block()) {
      return;
    }
    if (const Chosen loads = with_role(Role::local_load); !loads.empty()) {
      if (const std::optional<Observation> seen = look(without(loads)); !seen || !seen->varies())
        return give_up("a race cannot be told from a local array that is read before it is written");
    }
    const bool is_between_blocks = one_block_at_a_time() && !serial_->varies();
    if (!serial_ && !with_role(Role::poll).empty())
      return give_up("its blocks wait for one another, and could not be run one at a time");
    std::string detail =
        "threads use the same memory in no fixed order: the launch varies with its inputs and its shared "
        "memory fixed, and no atomic explains that";
    if (kernel_.uses_shared_memory() && !has_checked_races_)
      detail +=
          ". NVIDIA's compute-sanitizer, which could name both accesses, was not found or did not finish";
    const Strings lines = kernel_.uses_shared_memory() && !has_checked_races_
                              ? Strings{}
                              : line_that_matters(Role::store, [&](const Conditions& conditions) {
                                  return is_steady_under(conditions);
                                });
    Cause& cause =
        add(CauseKind::data_race, is_between_blocks ? removed_by("the blocks run one at a time") : replayed(),
            detail, lines);
    if (is_between_blocks)
      cause.remedy =
          "give each output one writer, and write results to another buffer than the one that other threads "
          "read";
  }

  Search& search_;
  KernelExperiment& kernel_;
  const std::vector<Instructions>& code_;
  std::optional<Observation> serial_;
  bool has_tried_serial_ = false;
  bool has_open_sums_ = false;  // They are still in the code, and may or may not matter.
  bool has_blamed_sums_ = false;
  bool has_checked_races_ = false;
};

}  // namespace

std::string float_atomic_text(const std::string& mnemonic) {
  return fmt::format(
      "the kernel adds floats atomically ({}), so its sums depend on which thread arrives first", mnemonic);
}

void examine_kernel(Search& search) {
  if (KernelExperiment* kernel = search.experiment.as_kernel()) KernelSearch(search, *kernel).run();
}

}  // namespace lastbit
