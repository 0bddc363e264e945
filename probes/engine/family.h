// A family of probes: casts, min and max, math functions. It says what to run a subject on, how to count what
// it gives, and what the counts mean. The engine does the rest: workers, crashes, shards, checkpoints and
// lanes.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "probes/engine/counter.h"

namespace lastbit {

// Some of a named input set. Its seed is the tally's.
struct SweptInputs {
  Specification specification;
  std::string name;
  std::uint64_t seed = 0;
  IndexRange range;
  std::uint64_t size = 0;  // Of the whole set.
  Domain domain;
};

class Family {
 public:
  virtual ~Family() = default;

  [[nodiscard]] virtual bool judges(const Specification& specification) const = 0;
  [[nodiscard]] virtual std::vector<Probe> built_ins() const = 0;

  // The sets that run unless --inputs names one, and all that it may name.
  [[nodiscard]] virtual Strings usual_input_sets(const Specification& specification,
                                                 const Domain& domain) const = 0;
  [[nodiscard]] virtual Strings all_input_sets(const Specification& specification,
                                               const Domain& domain) const {
    return usual_input_sets(specification, domain);
  }
  // What stands in for a set where time is short; empty to leave it out.
  [[nodiscard]] virtual std::string quick_input_set(const Specification& specification,
                                                    const std::string& name) const = 0;
  // Whether the family reports the size of errors, and so takes --max-ulp.
  [[nodiscard]] virtual bool measures_error() const { return false; }
  // What a GPU needs in order to count this set, beyond the subject, so that all can be compiled at once.
  [[nodiscard]] virtual std::optional<Source> device_code(const Probe& /*probe*/,
                                                          const std::string& /*input_set*/) const {
    return {};
  }

  [[nodiscard]] virtual std::unique_ptr<Counter> make_counter(Instruments& instruments, const Probe& probe,
                                                              const CompiledSubject& compiled,
                                                              const std::string& input_set) const = 0;

  // These work on a lane's counts as the family's counter made them, with no device.
  virtual void add_later(std::any& counts, const std::any& later, const SweptInputs& inputs) const = 0;
  // Fills in all that follows from the counts, and returns their digest.
  virtual std::optional<std::uint64_t> judge(Result& result, const std::any& counts, const Tally& terms,
                                             const SweptInputs& inputs) const = 0;
  [[nodiscard]] virtual nlohmann::json stored(const std::any& counts) const = 0;
  // Throws InputError, or the JSON library's error, unless those inputs could have given such counts.
  [[nodiscard]] virtual std::any restored(const nlohmann::json& json, const SweptInputs& inputs) const = 0;
};

const Family& minmax_family();
const Family& cast_family();
const Family& function_family();
const Family& comparison_family();
inline constexpr std::array families{minmax_family, cast_family, function_family, comparison_family};

const Family& family_of(const Specification& specification);

// All that --inputs may name for the probe.
inline Strings input_sets_of(const Probe& probe) {
  return probe.only_inputs.empty()
             ? family_of(probe.specification).all_input_sets(probe.specification, probe.domain())
             : Strings{probe.only_inputs};
}

}  // namespace lastbit
