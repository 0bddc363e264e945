#include "sparse/table.h"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <ranges>
#include <thread>

#include "listings/code_hash.h"
#include "sparse/remedies.h"
#include "sparse/routines/families.h"
#include "sparse/vendor/library.h"
#include "sparse/verdict.h"
#include "support/parallel.h"
#include "targets/cuda/launch_spy.h"

namespace lastbit::sparse {
namespace {

using SharedMatrix = std::shared_ptr<const NamedMatrix>;

// A GPU needs many blocks at once before its order shows.
const std::string large_matrix = "powerlaw:50000";
// One run of a few factorisations takes up to 0.25 s on the long rows of that one, so they get this instead.
const std::string stand_in = "powerlaw:5000";

Strings usual_matrices(const Target& target, bool is_short) {
  Strings names = target.device->info().is_host ? Strings{"powerlaw:2000", "poisson2d:20"}
                                                : Strings{large_matrix, stand_in, "poisson2d:200"};
  if (is_short) names.resize(1);
  return names;
}

bool is_usual_for(const Routine& routine, const std::string& matrix) {
  const bool is_slow = routine.task.operation == Operation::ilu0 &&
                       (routine.task.side > 1 || routine.id.ends_with("iterative"));
  return matrix != (is_slow ? large_matrix : stand_in);
}

std::vector<NumberType> types_for(const TableRequest& request, const NamedMatrix& matrix) {
  if (!request.types.empty()) return request.types;
  return {{formats::f32, matrix.matrix.is_complex}, {formats::f64, matrix.matrix.is_complex}};
}

std::shared_ptr<const Matrix> in_type(const SharedMatrix& matrix, const NumberType& type) {
  if (type.is_complex == matrix->matrix.is_complex) return rounded({matrix, &matrix->matrix}, type);
  return rounded(std::make_shared<Matrix>(complex_form(*matrix)), type);
}

// Beside other routines, a lack of memory is left to the supervisor, which tries again without them.
void unless_it_cannot_run(std::span<Result> results, bool is_alone, const std::function<void()>& work) {
  std::string summary;
  Details details;
  try {
    return work();
  } catch (const DoesNotApply& reason) {
    summary = fmt::format("Does not apply: {}.", reason.what());
    details = SparseDetails{.applies = false};
  } catch (const Unavailable& reason) {
    if (!is_alone && dynamic_cast<const NoRoom*>(&reason) != nullptr) throw;
    summary = fmt::format("Not run: {}.", reason.what());
  }
  for (Result& result : results) {
    result.evidence.reset();
    result.verdict = Verdict::unavailable;
    result.summary = summary;
    result.details = details;
  }
}

// One problem with its reference, which the routines of a task share.
struct Workload {
  Workload(const ProblemKind& task, const std::shared_ptr<const Matrix>& a, const NumberType& type,
           std::uint64_t seed, unsigned threads)
      : problem(pose(task, a, type, seed)), reference(reference_for(problem, threads)) {}
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;

  Problem problem;
  Reference reference;
  Substitutes substitutes;
};

// What jobs share is made by the first to need it, and freed with the last that holds it.
struct Assignment {
  const Routine* routine = nullptr;
  SharedMatrix matrix;
  NumberType type;
  std::shared_ptr<Once<std::shared_ptr<const Matrix>>> rounded;
  std::shared_ptr<Once<std::unique_ptr<Workload>>> workload;
};

class Table {
 public:
  Table(Target& target, Heartbeat& heartbeat, const TableRequest& request)
      : launcher_(target, heartbeat),
        request_(request),
        base_(request.options.flags),
        sets_(request.options.flag_sets.resolve(target.compiler->family())) {}

  // Picks the routines to run, keeping those that solve the same task together.
  std::vector<const Routine*> prepare(const std::vector<Routine>& catalogue,
                                      const std::vector<NumberType>& types) {
    std::vector<const Routine*> chosen;
    // The survey has one list of flags, so what its routines convert with costs least if it is built with
    // them.
    Strings files = request_.is_short ? Strings{conversion_kernels} : Strings{};
    for (const Routine& routine : catalogue) {
      if (!is_chosen(routine)) continue;
      const auto last = std::ranges::find_if(
          std::views::reverse(chosen), [&](const Routine* other) { return other->task == routine.task; });
      chosen.insert(last == chosen.rend() ? chosen.end() : last.base(), &routine);
      if (routine.is_ours()) append_once(files, routine.file);
      if (routine.library != nullptr && !request_.is_short) routine.library->start_on(launcher_.target);
    }
    std::vector<Strings> flag_lists;
    flag_lists.reserve(sets_.size());
    for (const FlagSet& set : sets_) flag_lists.push_back(joined(base_, set.flags));
    std::vector<Strings> typed_lists;
    for (const NumberType& type : types) {
      for (const Strings& flags : flag_lists) {
        append_once(typed_lists, flags_for(type, flags));
        // Where a flag set changes the bits, the search begins with this build.
        if (launcher_.target.threads >= many_threads && flag_lists.size() > 1)
          append_once(typed_lists,
                      flags_for(type, without_contraction(launcher_.target.compiler->family(), flags)));
      }
    }
    launcher_.modules.prepare(files, typed_lists);
    if (!request_.user) return chosen;
    if (launcher_.target.backend->language == Language::cuda) start_launch_spy();
    users_ = load_routine(*request_.user, launcher_.target, launcher_.heartbeat, types, flag_lists);
    chosen.insert(chosen.begin(), &users_);
    return chosen;
  }

  [[nodiscard]] Result label(const Routine& routine, const SharedMatrix& matrix, const NumberType& type,
                             const FlagSet& set) const {
    const Target& target = launcher_.target;
    Result result{.id = routine.id,
                  .subject = routine.subject,
                  .target = target.name,
                  .evidence = Evidence::measured,
                  .format = type.name(),
                  .flag_set = set.name,
                  .matrix = matrix->name};
    if (routine.is_emulated) result.evidence = Evidence::modelled;
    if (!routine.takes_flags()) return result;
    const bool is_linked = routine.is_rebuilt && !target.device->info().is_host;
    result.compiler = is_linked ? target.backend
                                      ->build_command({.compiler = target.chosen_compiler,
                                                       .compiler_name = target.compiler->name()})
                                      .front()
                                : target.chosen_compiler;
    result.flags = flags_text(*target.compiler, joined(base_, set.flags));
    return result;
  }

  // Any thread may call it.
  Report run(const Assignment& job) {
    const Routine& routine = *job.routine;
    Launcher& launcher =
        *lanes_.get(std::this_thread::get_id(), [&] { return std::make_unique<Launcher>(launcher_.shared); });
    const std::vector<FlagSet> sets = routine.takes_flags() ? sets_ : std::vector<FlagSet>{{"default", {}}};
    Report report;
    for (const FlagSet& set : sets) report.results.push_back(label(routine, job.matrix, job.type, set));
    const bool is_alone = std::this_thread::get_id() == own_thread_;
    std::size_t kept = sets.size();
    unless_it_cannot_run(report.results, is_alone, [&] {
      if (routine.library != nullptr) routine.library->require(launcher.target);
      if (job.type.is_complex && routine.is_real_only) throw DoesNotApply("it is for real numbers");
      Workload& work = workload(job);
      RoutineExperiment trial(launcher, routine, work.problem, work.reference, base_, request_.options.seed);
      Remedies remedies(trial, routine, work.substitutes, request_.runs);
      std::optional<TableCell> usual;
      for (std::size_t i = 0; i < kept; ++i) {
        unless_it_cannot_run({&report.results[i], 1}, is_alone, [&] {
          const TableCell cell =
              usual && is_same_program(routine, job.type, sets[i])
                  ? *usual
                  : examine(trial, routine, launcher.target, base_, sets[i].flags, request_.runs);
          if (sets[i].flags.empty()) usual = cell;
          judge(report.results[i], cell, routine, work.reference, launcher.target);
          remedies.add(report.results[i], cell.trace.findings, i == 0);
        });
        // Other flags would only show the same fault again.
        if (routine.is_users() && sets[i].flags.empty() && report.results[i].verdict == Verdict::fail)
          kept = i + 1;
      }
      report.costs = remedies.costs();
    });
    report.results.resize(kept);
    launcher.release_spare();
    return report;
  }

 private:
  // Whether the set leaves the machine code as it is. In a cubin, the other type's kernels need not count.
  bool is_same_program(const Routine& routine, const NumberType& type, const FlagSet& set) {
    if (!routine.is_ours()) return false;
    const std::string& usual = launcher_.modules.binary(routine.file, flags_for(type, base_));
    const std::string& own =
        launcher_.modules.binary(routine.file, flags_for(type, joined(base_, set.flags)));
    if (launcher_.target.backend->language != Language::cuda) return own == usual;
    const std::string other =
        "_" + NumberType(type.is_wide() ? formats::f32 : formats::f64, type.is_complex).name();
    return hash_of_code(own, other) == hash_of_code(usual, other);
  }

  [[nodiscard]] bool is_chosen(const Routine& routine) const {
    const auto matched = [&](bool by_name) {
      return std::ranges::any_of(request_.patterns, [&](const std::string& pattern) {
        return matches(pattern, routine.id) && (!by_name || pattern.starts_with(routine.library->prefix));
      });
    };
    if ((request_.user || !request_.patterns.empty()) && !matched(false)) return false;
    if (routine.is_ours()) return true;
    const bool runs_here = routine.library->runs_on(launcher_.target);
    return request_.is_short ? runs_here && !routine.library->version().empty() : runs_here || matched(true);
  }

  [[nodiscard]] Workload& workload(const Assignment& job) const {
    return *job.workload->get([&] {
      return std::make_unique<Workload>(job.routine->task,
                                        job.rounded->get([&] { return in_type(job.matrix, job.type); }),
                                        job.type, request_.options.seed, launcher_.target.threads);
    });
  }

  Launcher launcher_;
  std::thread::id own_thread_ = std::this_thread::get_id();
  Memo<std::thread::id, std::unique_ptr<Launcher>> lanes_;
  const TableRequest& request_;
  Strings base_;
  std::vector<FlagSet> sets_;
  Routine users_;
};

bool are_small(const std::vector<SharedMatrix>& matrices) {
  return std::ranges::all_of(matrices,
                             [](const SharedMatrix& own) { return own->matrix.entries() < 1 << 21; });
}

}  // namespace

bool matches(const std::string& pattern, const std::string& id) {
  return glob_matches(pattern, id) ||
         (id.starts_with(pattern + ".") && std::ranges::count(routines(), pattern, &Routine::id) == 0);
}

void require_patterns(const Strings& patterns) {
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(routines(),
                             [&](const Routine& routine) { return matches(pattern, routine.id); }))
      routine_named(pattern);
  }
}

TableRequest survey_request(const SweepOptions& options) {
  TableRequest request{
      .patterns = {"spmv.csr.stream", "spmv.csr.stream.t", "spmv.csc.t", "cusparse.spmv.csr.alg2",
                   "cusparse.spmv.csr.alg2.t", "hipsparse.spmv.csr.alg2", "hipsparse.spmv.csr.alg2.t"},
      .types = {formats::f32},
      .options = options,
      .is_short = true};
  request.options.flag_sets = {{"default"}};
  return request;
}

std::vector<Job> table_jobs(const TableRequest& request, const std::vector<Routine>& catalogue,
                            Target& target, Heartbeat& heartbeat) {
  std::vector<SharedMatrix> matrices = request.matrices;
  for (const std::string& name : matrices.empty() ? usual_matrices(target, request.is_short) : Strings{})
    matrices.push_back(std::make_shared<NamedMatrix>(load_matrix(name)));
  // Arrays of some megabytes come and go thousands of times, and fresh pages cost more than the work on them.
  if (are_small(matrices)) {
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
  }
  std::vector<NumberType> types;
  for (const SharedMatrix& matrix : matrices) append_each_once(types, types_for(request, *matrix));
  const auto table = std::make_shared<Table>(target, heartbeat, request);
  const std::vector<const Routine*> chosen = table->prepare(catalogue, types);
  std::vector<Job> list;
  if (request.only_compiles) return list;
  for (const SharedMatrix& matrix : matrices) {
    for (const NumberType& type : types_for(request, *matrix)) {
      // One for the other kind of number is listed only if nothing else is, to say so.
      const bool any_suits =
          std::ranges::any_of(chosen, [&](const Routine* routine) { return routine->suits(type); });
      Assignment job{.matrix = matrix, .type = type};
      job.rounded = std::make_shared<decltype(job.rounded)::element_type>();
      for (const Routine* routine : chosen) {
        if (any_suits && !routine->suits(type) && !routine->is_users()) continue;
        if (request.matrices.empty() && !is_usual_for(*routine, matrix->name)) continue;
        if (job.routine == nullptr || job.routine->task != routine->task)
          job.workload = std::make_shared<decltype(job.workload)::element_type>();
        job.routine = routine;
        list.push_back({table->label(*routine, matrix, type, {"default", {}}),
                        [table, job]() mutable { return table->run(std::exchange(job, {})); }});
      }
    }
  }
  return list;
}

void run_users_cell(const TargetChoice& choice, const TableRequest& request, const std::string& matrix,
                    const std::string& type_name) {
  const auto found =
      std::ranges::find(request.matrices, matrix, [](const SharedMatrix& own) { return own->name; });
  const SharedMatrix named =
      found != request.matrices.end() ? *found : std::make_shared<NamedMatrix>(load_matrix(matrix));
  const NumberType type = *std::ranges::find(number_types, type_name, &NumberType::name);
  Target target = open_target(choice);
  Heartbeat heartbeat;
  Launcher launcher(target, heartbeat);
  launcher.type = type;
  launcher.set({.flags = request.options.flags}, request.options.seed);
  const Routine routine =
      load_routine(request.user.value(), target, heartbeat, {type}, {request.options.flags});
  const Problem problem = pose(routine.task, in_type(named, type), type, request.options.seed);
  Plan plan = routine.prepare(launcher, problem);
  plan.run(plan);
  const Words output = launcher.download(plan.output);
  write_file(request.user->folder / "output",
             {reinterpret_cast<const char*>(output.halves.data()), 4 * output.halves.size()});
}

void run_table(const TargetChoice& choice, const TableRequest& request, Report& report) {
  const auto jobs = [](const TableRequest& asked, Target& target, Heartbeat& heartbeat) {
    return table_jobs(asked, routines(), target, heartbeat);
  };
  // A large matrix fills the device, and its memory, by itself. The user's code may not be safe in threads.
  run_jobs(choice,
           {.jobs = {jobs, request},
            .most_at_once = !request.user && are_small(request.matrices) ? choice.threads : 1},
           request.options.supervision, {{.id = "sparse"}}, report);
}

}  // namespace lastbit::sparse
