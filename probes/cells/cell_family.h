// What casts, min and max share. Their results fall into few cells: classes within which every rule that we
// know gives one verdict. A sweep counts by cell with integers alone, and MPFR judges the least member of
// each.
#pragma once

#include "probes/cells/findings.h"
#include "probes/engine/family.h"

namespace lastbit {

// The least member of a cell, and how many inputs it stands for.
struct Member {
  std::uint64_t index = 0;
  std::uint64_t count = 0;
  std::uint64_t got = 0;
  std::optional<std::uint64_t> without_ieee_mode;  // What an AMD kernel gives with that bit clear.
};

// Of one lane of a cast, a min or a max.
struct CellTally {
  std::vector<Member> members;                   // In the order of their inputs.
  std::vector<Member> edges;                     // Of that input set, which shows the rest of a min or max.
  std::map<std::uint64_t, std::uint64_t> wrong;  // By strip; see probes/cells/regions.h.
  std::string instruction;                       // The one that the IEEE bit acts on.
  std::string doubt;                             // Why the counts cannot be trusted; empty if they can.
  std::optional<std::uint64_t> digest;           // None if any part of it came from release 0.1.
};

struct Findings {
  Behaviour behaviour;
  std::vector<Diagnosis>
      diagnoses;  // One for each sample if any is wrong; those of right samples mean nothing.
};

class CellFamily : public Family {
 public:
  // Those that serve only the subjects that are made for them.
  [[nodiscard]] virtual Strings special_input_sets() const { return {}; }
  // The set has its name and seed already.
  virtual void fill(InputSet& set, const Specification& specification) const = 0;
  // Fills in the fields that come from MPFR.
  virtual void check(const Specification& specification, Sample& sample) const = 0;
  [[nodiscard]] virtual Findings findings(const Specification& specification, const Samples& samples,
                                          const Samples& with_edges) const = 0;
  // Why no standard fixes this result; empty if one does.
  [[nodiscard]] virtual std::string why_open(const Specification& /*specification*/,
                                             const Sample& /*sample*/) const {
    return "";
  }

  [[nodiscard]] std::unique_ptr<Counter> make_counter(Instruments& instruments, const Probe& probe,
                                                      const CompiledSubject& compiled,
                                                      const std::string& input_set) const final;
  void add_later(std::any& counts, const std::any& later, const SweptInputs& inputs) const final;
  std::optional<std::uint64_t> judge(Result& result, const std::any& counts, const Tally& terms,
                                     const SweptInputs& inputs) const final;
  [[nodiscard]] nlohmann::json stored(const std::any& counts) const final;
  [[nodiscard]] std::any restored(const nlohmann::json& json, const SweptInputs& inputs) const final;
};

inline const CellFamily& cell_family_of(const Specification& specification) {
  return dynamic_cast<const CellFamily&>(family_of(specification));
}

// Throws InputError if the family has no such set.
InputSet make_input_set(const Specification& specification, const std::string& name, std::uint64_t seed);

// The members with their inputs, judged by MPFR.
Samples samples_of(const Specification& specification, const InputSet& inputs,
                   const std::vector<Member>& members);

}  // namespace lastbit
