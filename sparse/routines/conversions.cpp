// Conversions from compressed rows, as steps of other routines and as routines of their own.
#include "sparse/routines/families.h"
#include "sparse/running/indices.h"

namespace lastbit::sparse {
namespace {

Array values_in_order(Launcher& launcher, const Array& values, const Array& order) {
  Array moved = launcher.reals(values.count);
  launcher.launch(conversion_kernels, "copy_values", blocks_for(values.count),
                  Vectors<void>{values.count, order.ints(), values.data(), moved.data()});
  return moved;
}

Plan conversion(Launcher& launcher, const Problem& problem) {
  const DeviceCsr a = launcher.upload(problem.a);
  const Operation operation = problem.task.operation;
  const int width = problem.ell_width();
  return {.run = [=, &launcher](Plan& plan) {
    if (operation == Operation::to_coo) {
      plan.output = values_in_order(launcher, a.values, {});
      plan.structure = {to_coo(launcher, a).rows};
    } else if (operation == Operation::to_csc || operation == Operation::to_bsr) {
      const DeviceCsr converted = operation == Operation::to_csc ? to_csc(launcher, a) : to_bsr(launcher, a);
      plan.output = converted.values;
      plan.structure = {converted.offsets, converted.indices};
    } else {
      const DeviceHyb hyb = to_hyb(launcher, a, width);
      plan.output = hyb.values;
      plan.structure = {hyb.indices, hyb.spill.rows, hyb.spill.columns};
    }
  }};
}

}  // namespace

DeviceCoo to_coo(Launcher& launcher, const DeviceCsr& a) {
  return {rows_of(launcher, a), a.indices, a.values};
}

DeviceCsr to_csc(Launcher& launcher, const DeviceCsr& a) {
  auto [csc, sources] = transposed_structure(launcher, a);
  csc.values = values_in_order(launcher, a.values, sources);
  return csc;
}

DeviceCsr to_bsr(Launcher& launcher, const DeviceCsr& a) {
  const DeviceCoo coo = to_coo(launcher, a);
  const auto of_block = [&](const Array& indices) {
    return mapped(launcher, "pick", a.entries(), indices, {}, bsr_side);
  };
  const Groups groups = group_pairs(launcher, of_block(coo.rows), of_block(coo.columns),
                                    blocks_for(a.rows, bsr_side), blocks_for(a.columns, bsr_side));
  DeviceCsr bsr = groups.structure;
  bsr.values = launcher.reals(std::int64_t{bsr.entries()} * bsr_side * bsr_side);
  launcher.fill(bsr.values, 0);
  launcher.launch(conversion_kernels, "to_bsr", blocks_for(a.entries()),
                  ToBsr<void>{coo.view(), groups.entries.ints(), bsr.values.data()});
  return bsr;
}

DeviceHyb to_hyb(Launcher& launcher, const DeviceCsr& a, int width) {
  const Array spill_offsets = offsets_of_lengths(launcher, a.offsets, {}, width);
  const int spilled = launcher.read(spill_offsets, a.rows);
  const Array indices = launcher.ints(std::int64_t{a.rows} * width);
  const Array values = launcher.reals(std::int64_t{indices.count} + spilled);
  DeviceHyb hyb{a.rows,
                width,
                indices,
                values,
                {launcher.ints(spilled), launcher.ints(spilled), values.part(indices.count, spilled)}};
  launcher.launch(conversion_kernels, "to_ell", blocks_for(a.rows),
                  ToEll<void>{a.view(), hyb.ell(), spill_offsets.ints(), hyb.spill.rows.ints(),
                              hyb.spill.columns.ints(), hyb.spill.values.data()});
  return hyb;
}

std::vector<Routine> conversion_routines() {
  return {{"convert.csr.coo", "CSR to COO", {Operation::to_coo}, conversion, conversion_kernels},
          {"convert.csr.csc", "CSR to CSC", {Operation::to_csc}, conversion, conversion_kernels},
          {"convert.csr.ell", "CSR to ELL", {Operation::to_ell}, conversion, conversion_kernels},
          {"convert.csr.hyb", "CSR to HYB", {Operation::to_hyb}, conversion, conversion_kernels},
          {"convert.csr.bsr", "CSR to BSR", {Operation::to_bsr}, conversion, conversion_kernels}};
}

}  // namespace lastbit::sparse
