// cuSPARSE's routines and algorithms, with what its manual promises of each.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "sparse/cusparse/plans.h"
#include "sparse/routines/families.h"

namespace lastbit::sparse {
namespace {

using cusparse::Storage;

struct Algorithm {
  const char* name;  // As in cusparse.h, after CUSPARSE_SPMV_ or CUSPARSE_SPMM_.
  int number;
  Storage storage;
  bool is_promised;  // Without transpose. Nothing is promised with it.
  bool transposes;
  const char* instead;
};

constexpr auto spmv_algorithms = std::to_array<Algorithm>({
    {"ALG_DEFAULT", 0, Storage::csr, false, false, "cusparse.spmv.csr.alg2"},
    {"CSR_ALG1", 2, Storage::csr, false, true, "cusparse.spmv.csr.alg2"},
    {"CSR_ALG2", 3, Storage::csr, true, true, "spmv.csr.stream"},
    {"COO_ALG1", 1, Storage::coo, false, true, "cusparse.spmv.coo.alg2"},
    {"COO_ALG2", 4, Storage::coo, true, true, "spmv.coo.segmented"},
    {"SELL_ALG1", 5, Storage::sliced_ell, true, false, "spmv.csr.stream"},
    {"BSR_ALG1", 6, Storage::bsr, true, false, "spmv.bsr"},
});

constexpr auto spmm_algorithms = std::to_array<Algorithm>({
    {"ALG_DEFAULT", 0, Storage::csr, false, false, "cusparse.spmm.csr.alg3"},
    {"CSR_ALG1", 4, Storage::csr, false, true, "cusparse.spmm.csr.alg3"},
    {"CSR_ALG2", 6, Storage::csr, false, true, "cusparse.spmm.csr.alg3"},
    {"CSR_ALG3", 12, Storage::csr, true, false, "spmm.csr.row_split"},
    {"COO_ALG1", 1, Storage::coo, false, true, "cusparse.spmm.coo.alg2"},
    {"COO_ALG2", 2, Storage::coo, true, true, "spmm.csr.row_split"},
    {"COO_ALG3", 3, Storage::coo, false, true, "cusparse.spmm.coo.alg2"},
    {"COO_ALG4", 5, Storage::coo, false, true, "cusparse.spmm.coo.alg2"},
    {"BSR_ALG1", 14, Storage::bsr, true, false, "spmm.csr.row_split"},
    {"BLOCKED_ELL_ALG1", 13, Storage::blocked_ell, false, false, "spmm.csr.row_split"},
});

// "SpMV" and "CSR_ALG1" give "cusparse.spmv.csr.alg1".
std::string id_of(const std::string& function, const std::string& algorithm) {
  std::string id =
      "cusparse." + function +
      (algorithm.empty() ? ""
                         : "." + replaced(replaced(algorithm, "ALG_DEFAULT", "csr.default"), "_ALG", ".alg"));
  std::ranges::transform(id, id.begin(), [](unsigned char c) { return std::tolower(c); });
  return id;
}

Routine row(const std::string& function, const std::string& algorithm, const ProblemKind& task,
            std::function<Plan(Launcher&, const Problem&)> prepare, const std::string& instead,
            bool is_promised) {
  const std::string subject(trim(fmt::format("cusparse{} {}", function, algorithm)));
  return {id_of(function, algorithm) + (task.transposed ? ".t" : ""),
          subject,
          task,
          std::move(prepare),
          "",
          instead,
          is_promised ? fmt::format("NVIDIA's manual says that {} gives the same bits on each run", subject)
                      : ""};
}

void add_products(std::vector<Routine>& list, const std::string& function,
                  std::span<const Algorithm> algorithms, int width,
                  const std::string& instead_of_transposed) {
  for (const bool transposed : {false, true}) {
    for (const Algorithm& algorithm : algorithms) {
      if (transposed && !algorithm.transposes) continue;
      const auto prepare = [algorithm](Launcher& launcher, const Problem& problem) {
        return cusparse::multiply(launcher, problem, algorithm.storage, algorithm.number);
      };
      list.push_back(row(function, algorithm.name, {Operation::multiply, transposed, width}, prepare,
                         transposed ? instead_of_transposed : algorithm.instead,
                         algorithm.is_promised && !transposed));
      if (algorithm.storage == Storage::blocked_ell)
        list.back().narrowing = "NVIDIA's manual says that Blocked-ELL runs on Tensor Cores";
    }
  }
}

}  // namespace

std::vector<Routine> cusparse_routines() {
  std::vector<Routine> list;
  add_products(list, "SpMV", spmv_algorithms, 1, "spmv.csc.t");
  add_products(list, "SpMM", spmm_algorithms, dense_width, "spmm.csc.row_split.t");
  list.push_back(row("SpSV", "", {Operation::solve}, cusparse::solve, "spsv.csr", false));
  list.push_back(row("SpSV", "", {Operation::solve, true}, cusparse::solve, "spsv.csr.t", false));
  list.push_back(row("SpSM", "", {Operation::solve, false, dense_width}, cusparse::solve, "spsm.csr", false));
  list.push_back(
      row("SpSM", "", {Operation::solve, true, dense_width}, cusparse::solve, "spsm.csr.t", false));
  list.push_back({"cusparse.csric02", "csric02", {Operation::ic0}, cusparse::factorise, "", "ic0.csr"});
  list.push_back({"cusparse.csrilu02", "csrilu02", {Operation::ilu0}, cusparse::factorise, "", "ilu0.csr"});
  for (const auto& [name, number] : {std::pair{"ALG1", cusparse::spgemm_alg1},
                                     {"ALG2", cusparse::spgemm_alg2},
                                     {"ALG3", cusparse::spgemm_alg3}}) {
    const auto prepare = [number](Launcher& launcher, const Problem& problem) {
      return cusparse::spgemm(launcher, problem, number);
    };
    list.push_back(row("SpGEMM", name, {Operation::spgemm}, prepare, "spgemm.csr.sorted", true));
  }
  list.push_back(
      row("SDDMM", "", {Operation::sddmm, false, dense_width}, cusparse::sddmm, "sddmm.csr", true));
  return list;
}

}  // namespace lastbit::sparse
