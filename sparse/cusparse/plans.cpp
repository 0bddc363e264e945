#include "sparse/cusparse/plans.h"

#include "sparse/routines/families.h"

namespace lastbit::sparse::cusparse {
namespace {

constexpr int default_algorithm = 0;

Array workspace(Launcher& launcher, std::size_t bytes) {
  constexpr std::size_t unit = 256;
  return launcher.allocate(static_cast<std::int64_t>((bytes / unit) + 1), unit);
}

// The descriptors of a product or a solve, and the calls that take them.
struct Operands {
  Operands(const ProblemKind& task, const Numbers& numbers, const Array& in, const Array& out)
      : is_wide(task.width > 1), transposed(task.transposed ? 1 : 0) {
    const auto describe = [&](const Array& array) {
      return is_wide ? dense(array, array.count / task.width, task.width, row_major, numbers)
                     : vector(array, numbers);
    };
    x = describe(in);
    y = describe(out);
  }

  // The wide routines take a second operation, after the first.
  template <class... Rest>
  void call_with(const std::string& name, Rest... rest) const {
    is_wide ? call(name, handle(), transposed, plain, rest...) : call(name, handle(), transposed, rest...);
  }

  bool is_wide;
  int transposed;
  Object x;
  Object y;
};

}  // namespace

Plan multiply(Launcher& launcher, const Problem& problem, Storage storage, int algorithm) {
  const ProblemKind task = problem.task;
  const Numbers numbers(*problem.format);
  const Stored a = store(launcher, problem, storage);
  std::vector<double> x = problem.x;
  x.resize(static_cast<std::size_t>(task.transposed ? a.rows : a.columns) * task.width);
  const Array input = launcher.upload(x);
  const Array output = launcher.reals(std::int64_t{task.transposed ? a.columns : a.rows} * task.width);
  const Operands operands(task, numbers, input, output);
  const auto step = [=](const std::string& ending, void* last) {
    operands.call_with((operands.is_wide ? "cusparseSpMM" : "cusparseSpMV") + ending, numbers.one,
                       a.descriptor.get(), operands.x.get(), numbers.zero, operands.y.get(), numbers.type,
                       algorithm, last);
  };
  std::size_t bytes = 0;
  step("_bufferSize", &bytes);
  const Array buffer = workspace(launcher, bytes);
  return {.run = [=](Plan&) { step("", buffer.data()); },
          .input = input,
          .output = output.part(0, problem.result_size()),
          .scratch = {{"the work buffer", buffer}}};
}

// A new matrix descriptor is a lower triangle with its diagonal. Each analysis starts afresh, as a new
// process would.
Plan solve(Launcher& launcher, const Problem& problem) {
  struct Analysis {
    Array buffer;
    Object descriptor;
  };
  const Numbers numbers(*problem.format);
  const Object a = csr(launcher.upload(problem.a), numbers);
  constexpr int fill_mode = 0;
  constexpr int diagonal_type = 1;
  int lower_and_not_unit = 0;
  for (const int attribute : {fill_mode, diagonal_type})
    call("cusparseSpMatSetAttribute", a.get(), attribute, &lower_and_not_unit, sizeof(int));
  Plan plan = dense_plan(launcher, problem);
  const Operands operands(problem.task, numbers, plan.input, plan.output);
  const std::string name = operands.is_wide ? "cusparseSpSM" : "cusparseSpSV";
  const auto analysis = std::make_shared<Analysis>();
  const auto step = [=](const std::string& ending, auto... last) {
    operands.call_with(name + ending, numbers.one, a.get(), operands.x.get(), operands.y.get(), numbers.type,
                       default_algorithm, analysis->descriptor.get(), last...);
  };
  plan.analyse = [=, &launcher] {
    analysis->descriptor = create(name + "_createDescr", name + "_destroyDescr", {});
    std::size_t bytes = 0;
    step("_bufferSize", &bytes);
    analysis->buffer = workspace(launcher, bytes);
    step("_analysis", analysis->buffer.data());
  };
  plan.run = [=](Plan&) { step("_solve"); };
  return plan;
}

Plan factorise(Launcher& launcher, const Problem& problem) {
  struct Analysis {
    Array buffer;
    Object info;
  };
  constexpr int use_levels = 1;
  const std::string stem = problem.task.operation == Operation::ic0 ? "sric02" : "srilu02";
  const DeviceCsr a = launcher.upload(problem.a);
  const Object kind = create("cusparseCreateMatDescr", "cusparseDestroyMatDescr", {});
  const auto analysis = std::make_shared<Analysis>();
  const Array factor = launcher.reals(a.entries());
  const auto step = [=, letter = Numbers(*problem.format).letter](const std::string& ending, auto... last) {
    call("cusparse" + letter + "c" + stem + ending, handle(), a.rows, a.entries(), kind.get(), factor.data(),
         a.offsets.data(), a.indices.data(), analysis->info.get(), last...);
  };
  Plan plan{.output = factor};
  plan.analyse = [=, &launcher] {
    analysis->info = create("cusparseCreateC" + stem + "Info", "cusparseDestroyC" + stem + "Info", {});
    launcher.copy(factor, a.values);
    int bytes = 0;
    step("_bufferSize", &bytes);
    analysis->buffer = workspace(launcher, static_cast<std::size_t>(bytes));
    step("_analysis", use_levels, analysis->buffer.data());
  };
  plan.run = [=, &launcher](Plan&) {
    launcher.copy(factor, a.values);
    step("", use_levels, analysis->buffer.data());
  };
  return plan;
}

// Every phase is repeated in each run.
Plan spgemm(Launcher& launcher, const Problem& problem, int algorithm) {
  const Numbers numbers(*problem.format);
  const Object a = csr(launcher.upload(problem.a), numbers);
  const Object b = csr(launcher.upload(problem.b), numbers);
  return {.run = [=, &launcher, &problem](Plan& plan) {
    const Array offsets = launcher.ints(problem.a->rows + 1);
    const Object c = csr({problem.a->rows, problem.b->columns, offsets}, numbers);
    const Object descriptor = create("cusparseSpGEMM_createDescr", "cusparseSpGEMM_destroyDescr", {});
    const auto step = [&](const std::string& name, auto... last) {
      call("cusparseSpGEMM_" + name, handle(), plain, plain, numbers.one, a.get(), b.get(), numbers.zero,
           c.get(), numbers.type, algorithm, descriptor.get(), last...);
    };
    void* const none = nullptr;
    std::size_t first_bytes = 0;
    step("workEstimation", &first_bytes, none);
    const Array first = workspace(launcher, first_bytes);
    step("workEstimation", &first_bytes, first.data());
    std::size_t second_bytes = 0;
    if (algorithm == spgemm_alg1) {
      step("compute", &second_bytes, none);
    } else {
      constexpr float chunk_fraction = 0.2F;
      std::size_t third_bytes = 0;
      step("estimateMemory", chunk_fraction, &third_bytes, none, none);
      const Array third = workspace(launcher, third_bytes);
      step("estimateMemory", chunk_fraction, &third_bytes, third.data(), &second_bytes);
    }
    const Array second = workspace(launcher, second_bytes);
    step("compute", &second_bytes, second.data());
    Size rows = 0;
    Size columns = 0;
    Size entries = 0;
    call("cusparseSpMatGetSize", c.get(), &rows, &columns, &entries);
    plan.output = launcher.reals(entries);
    plan.structure = {offsets, launcher.ints(entries)};
    call("cusparseCsrSetPointers", c.get(), offsets.data(), plan.structure[1].data(), plan.output.data());
    step("copy");
  }};
}

Plan sddmm(Launcher& launcher, const Problem& problem) {
  const Numbers numbers(*problem.format);
  const DeviceCsr a = launcher.upload(problem.a);
  const int width = problem.task.width;
  DeviceCsr result = a;
  result.values = launcher.reals(a.entries());
  const Object c = csr(result, numbers);
  const Object left = dense(launcher.upload(problem.x), a.rows, width, row_major, numbers);
  const Object right = dense(launcher.upload(problem.y), width, a.columns, column_major, numbers);
  const auto step = [=](const std::string& ending, void* last) {
    call("cusparseSDDMM" + ending, handle(), plain, plain, numbers.one, left.get(), right.get(), numbers.one,
         c.get(), numbers.type, default_algorithm, last);
  };
  std::size_t bytes = 0;
  step("_bufferSize", &bytes);
  const Array buffer = workspace(launcher, bytes);
  return {.analyse = [=] { step("_preprocess", buffer.data()); },
          .run =
              [=, &launcher](Plan&) {
                launcher.copy(result.values, a.values);
                step("", buffer.data());
              },
          .output = result.values};
}

}  // namespace lastbit::sparse::cusparse
