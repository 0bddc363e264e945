// The families of routines, each of which one file lists, and what they share.
#pragma once

#include <vector>

#include "sparse/running/routine.h"

namespace lastbit::sparse {

std::vector<Routine> level1_routines();
std::vector<Routine> spmv_csr_routines();
std::vector<Routine> spmv_format_routines();
std::vector<Routine> product_routines();
std::vector<Routine> solve_routines();
std::vector<Routine> conversion_routines();
std::vector<Routine> cusparse_routines();

inline const std::string level1_kernels = "sparse/kernels/level1.h";
inline const std::string format_kernels = "sparse/kernels/spmv_formats.h";
inline const std::string conversion_kernels = "sparse/kernels/conversions.h";

// A plan with x as its input and a dense output, for a product or a solve.
inline Plan dense_plan(Launcher& launcher, const Problem& problem) {
  return {.input = launcher.upload(problem.x), .output = launcher.reals(problem.result_size())};
}

// SpMV or SpMM by an atomic add for each product.
Plan coo_atomic(Launcher& launcher, const Problem& problem);

// Conversions, on the device.
DeviceCoo to_coo(Launcher& launcher, const DeviceCsr& a);
// The compressed columns of `a`, which are the compressed rows of its transpose.
DeviceCsr to_csc(Launcher& launcher, const DeviceCsr& a);
// `rows`, `columns` and the entries count blocks.
DeviceCsr to_bsr(Launcher& launcher, const DeviceCsr& a);

struct DeviceHyb {
  int rows = 0;
  int width = 0;
  Array indices;
  Array values;  // Those of the padded part, then those that spill.
  DeviceCoo spill;

  [[nodiscard]] Ell<void> ell() const { return {rows, width, indices.ints(), values.data()}; }
};
DeviceHyb to_hyb(Launcher& launcher, const DeviceCsr& a, int width);

}  // namespace lastbit::sparse
