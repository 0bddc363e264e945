// A host function of the user's, in C++, CUDA or HIP, as a plan.
#include <fmt/core.h>

#include "sparse/reference/reference.h"
#include "sparse/running/indices.h"
#include "sparse/running/source_lines.h"
#include "sparse/users/build.h"
#include "support/parallel.h"

namespace lastbit::sparse {
namespace {

// What the argument of that name holds before each call.
Array first_contents(Launcher& launcher, const Problem& problem, const Argument& argument) {
  const std::string& name = argument.name;
  const auto zeros = [&](std::size_t count) { return launcher.upload(std::vector<Number>(count)); };
  if (problem.task.operation == Operation::tridiagonal_whole) {
    const Strings parts{"lower", "main", "upper", "x"};
    const auto part = static_cast<int>(std::ranges::find(parts, name) - parts.begin());
    return launcher.upload(problem.x).part(part * problem.band_rows(), problem.band_rows());
  }
  if (name == "result") return zeros(1);
  if (name == "x") return launcher.upload(problem.x);
  if (name == "y") return argument.is_written ? zeros(problem.result_size()) : launcher.upload(problem.y);
  if (problem.task.operation == Operation::doti) return launcher.upload(problem.indices);
  if (name.starts_with("c_")) {
    const Array structure = launcher.upload(reference_for(problem, launcher.target.threads).structure);
    const int offsets = problem.a->rows + 1;
    if (name == "c_offsets") return structure.part(0, offsets);
    return name == "c_indices" ? structure.part(offsets, structure.count - offsets)
                               : zeros(structure.count - offsets);
  }
  const DeviceCsr a = launcher.upload(name.starts_with("b_") ? problem.b : problem.a);
  if (name == "row_indices") return rows_of(launcher, a);
  return name.ends_with("offsets") ? a.offsets : (name.ends_with("indices") ? a.indices : a.values);
}

int size_named(const Problem& problem, const std::string& name) {
  if (name == "count")
    return problem.indices.empty() ? problem.band_rows() : static_cast<int>(problem.indices.size());
  if (name == "width") return problem.task.width;
  return name == "rows" ? problem.a->rows : (name == "columns" ? problem.a->columns : problem.a->entries());
}

std::string access_text(Emulator::Access access, const std::string& line) {
  const char* kind =
      access == Emulator::Access::read ? "read" : (access == Emulator::Access::write ? "write" : "atomic");
  return fmt::format("the {} at {}", kind, line.empty() ? "an unknown line" : line);
}

class CompiledRoutine : public std::enable_shared_from_this<CompiledRoutine> {
 public:
  CompiledRoutine(const UserRoutine& user, Target& target)
      : user_(user),
        target_(target),
        signature_(signature_of(user.problem)),
        gpu_(is_written_in_hip(user.function) ? 64 : 32) {}

  void build_all(Heartbeat& heartbeat, const std::vector<NumberType>& types,
                 const std::vector<Strings>& flag_lists) {
    const auto build_each = [&](const std::vector<NumberType>& own, std::span<const Strings> lists) {
      heartbeat.start(own.size() * lists.size());
      parallel_for(own.size() * lists.size(), target_.threads, [&](std::uint64_t i, unsigned) {
        const UserBuild kept_in_its_folder(user_, target_, own[i % own.size()], lists[i / own.size()]);
        heartbeat.advance(1);
      });
    };
    build_each(types, std::span(flag_lists).first(1));
    for (const NumberType& type : types) {
      if (build(type, flag_lists.front()).call({.is_question = true})) taken_.push_back(type);
    }
    if (taken_.empty()) {
      Strings names;
      for (const NumberType& type : types) names.push_back(type.name());
      throw InputError(
          "{} is not there, or has the wrong signature: {} needs a host function {}, with T {}{}",
          user_.subject, user_.problem, signature_.text(), join(names, " or "),
          types.front().is_complex ? "; give a template its arguments" : "");
    }
    build_each(taken_, std::span(flag_lists).subspan(1));
  }

  Plan prepare(Launcher& launcher, const Problem& problem) {
    if (std::ranges::count(taken_, problem.type) == 0)
      throw DoesNotApply("it does not take {}", problem.type.name());
    UserCall call{.gpu = &gpu_};
    for (std::size_t i = 0; i < signature_.sizes.size(); ++i)
      call.sizes[i] = size_named(problem, signature_.sizes[i]);
    std::vector<std::pair<Array, Array>> arrays;  // Each run has its own copies, which it may overwrite.
    Plan plan;
    for (const Argument& argument : signature_.arrays) {
      const Array first = first_contents(launcher, problem, argument);
      arrays.emplace_back(launcher.copy_of(first), first);
      call.arrays[arrays.size() - 1] = arrays.back().first.data();
      if (argument.is_written) plan.output = arrays.back().first;
    }
    plan.run = [=, own = shared_from_this(), &launcher](Plan&) {
      for (const auto& [array, first] : arrays) launcher.copy(array, first);
      own->run(launcher, call);
    };
    plan.places = [own = shared_from_this(), &launcher](CauseKind kind, const std::function<void()>& run) {
      return own->places(launcher, kind, run);
    };
    if (is_emulated()) plan.races = [own = shared_from_this()] { return own->races_; };
    return plan;
  }

 private:
  [[nodiscard]] bool is_emulated() const {
    return target_.device->info().is_host && user_.function.is_device_code();
  }

  UserBuild& build(const NumberType& type, const Strings& flags) {
    return builds_.try_emplace(joined({type.name()}, flags), user_, target_, type, flags).first->second;
  }

  UserBuild& build_now(Launcher& launcher) {
    const TimeoutScope untimed(launcher.heartbeat, false);
    return build(launcher.type,
                 joined(launcher.conditions().flags, gpu_.is_watching ? watching_flags(target_) : Strings{}));
  }

  void run(Launcher& launcher, const UserCall& call) {
    gpu_.seed = launcher.schedule_seed();
    gpu_.fresh = launcher.fresh(shared_memory);
    ++launcher.heartbeat.beats;
    build_now(launcher).call(call);
    if (gpu_.was_called_as_function)
      throw InputError("{} is a kernel; name a host function that launches it: {}", user_.subject,
                       signature_.text());
    if (!gpu_.error.empty()) throw Raised("an error: {}.", std::exchange(gpu_.error, {}));
  }

  // One run finds both the atomics and the races.
  Strings watch(Launcher& launcher, const std::function<void()>& run) {
    gpu_.is_watching = true;
    const std::unique_ptr<Emulator, void (*)(Emulator*)> scope(
        &gpu_, [](Emulator* gpu) { gpu->is_watching = false; });
    run();
    const UserBuild& watched = build_now(launcher);
    races_.clear();
    for (const auto& [first, first_code, second, second_code] : std::exchange(gpu_.conflicts, {})) {
      const std::string earlier = watched.line_of(first_code);
      const std::string later = watched.line_of(second_code);
      const bool is_read_first = first == Emulator::Access::read;
      races_.push_back({access_text(first, earlier) + " and " + access_text(second, later),
                        is_read_first ? earlier : later,
                        first != Emulator::Access::write || second != Emulator::Access::write});
    }
    std::ranges::sort(races_, {}, &Race::text);
    Strings lines;
    for (const void* code : std::exchange(gpu_.rounding_atomics, {}))
      append_once(lines, watched.line_of(code));
    return lines;
  }

  std::optional<Strings> places(Launcher& launcher, CauseKind kind, const std::function<void()>& run) {
    if (kind == CauseKind::atomic_order)
      return is_emulated() ? watch(launcher, run) : atomics_launched_by(run, target_.threads);
    if (kind == CauseKind::data_race || kind == CauseKind::launch_shape) return std::nullopt;
    run();
    return lines_with(target_, {user_.function.file, caller_text(user_, target_, launcher.type)},
                      caller_flags(user_, target_, launcher.conditions().flags), kind);
  }

  UserRoutine user_;
  Target& target_;
  UserSignature signature_;
  Emulator gpu_;
  std::vector<NumberType> taken_;
  std::map<Strings, UserBuild> builds_;
  std::vector<Race> races_;  // Of the last run that was watched.
};

}  // namespace

Prepare compiled_routine(const UserRoutine& user, Target& target, Heartbeat& heartbeat,
                         const std::vector<NumberType>& types, const std::vector<Strings>& flag_lists) {
  const auto routine = std::make_shared<CompiledRoutine>(user, target);
  routine->build_all(heartbeat, types, flag_lists);
  return
      [routine](Launcher& launcher, const Problem& problem) { return routine->prepare(launcher, problem); };
}

}  // namespace lastbit::sparse
