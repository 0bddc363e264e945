// Puts the families of routines into one list.

#include <algorithm>

#include "sparse/routines/families.h"

namespace lastbit::sparse {

const std::vector<Routine>& routines() {
  static const std::vector<Routine> all = [] {
    std::vector<Routine> list;
    for (const auto family : {level1_routines, spmv_csr_routines, spmv_format_routines, product_routines,
                              solve_routines, conversion_routines, cusparse_routines}) {
      append(list, family());
    }
    return list;
  }();
  return all;
}

const Routine& routine_named(const std::string& id) {
  const auto found = std::ranges::find(routines(), id, &Routine::id);
  if (found != routines().end()) return *found;
  Strings ids;
  for (const Routine& routine : routines()) ids.push_back(routine.id);
  throw InputError("no sparse kernel matches '{}'.{} 'lastbit list sparse' shows them all.", id,
                   did_you_mean(id, ids));
}

}  // namespace lastbit::sparse
