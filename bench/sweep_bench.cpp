// Times lastbit beside its baselines, in one run. Usage, from the project's root:
//   lastbit_bench [cpu|cuda|amdgpu] [sweeps|sparse|--nan-pairs] [MATRIX.mtx]
//   lastbit_bench inspect CUDA_LIBRARY GLOB
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "bench/timing.h"
#include "bench/unchecked.h"
#include "compiler_checks/binary_tools.h"
#include "probes/cells/cell_family.h"
#include "probes/cells/problem.h"
#include "probes/cells/sweeper.h"
#include "probes/engine/sweep.h"
#include "semantics/real.h"
#include "support/parallel.h"

namespace lastbit {
namespace {

constexpr std::uint64_t all_inputs = std::uint64_t{1} << 32U;

// The usual way to round to f16 with MPFR, on every 256th input.
double mpfr_loop(unsigned threads) {
  constexpr std::uint64_t share = 256;
  std::atomic<std::uint64_t> finite = 0;
  const double seconds = median_seconds(1, [&] {
    parallel_for(256, threads, [&](std::uint64_t part, unsigned) {
      const mpfr_exp_t emin = mpfr_get_emin();
      const mpfr_exp_t emax = mpfr_get_emax();
      mpfr_set_emin(-23);
      mpfr_set_emax(16);
      Real x(11);
      std::uint64_t count = 0;
      for (std::uint64_t bits = (part << 24U) + 77; bits < (part + 1) << 24U; bits += share) {
        const int inexact =
            mpfr_set_flt(x.get(), std::bit_cast<float>(static_cast<std::uint32_t>(bits)), MPFR_RNDN);
        mpfr_subnormalize(x.get(), inexact, MPFR_RNDN);
        count += mpfr_get_flt(x.get(), MPFR_RNDN) < 65536 ? 1 : 0;
      }
      finite += count;
      mpfr_set_emin(emin);
      mpfr_set_emax(emax);
    });
  });
  if (finite == 0) throw std::logic_error("the MPFR loop computed nothing");
  return seconds * share;
}

// From the first launch until the counts are on the host, which is more than the kernels' own time.
void time_sweep(Target& target, Sweeper& sweeper, const Probe& probe) {
  Heartbeat heartbeat;
  const CompiledSubject compiled = compile_probes(*target.compiler, {probe}, {}, 1, heartbeat).front();
  const std::unique_ptr<Subject> loaded = load_subject(*target.device, compiled);
  const Subject& subject = *loaded;
  const InputSet inputs = make_input_set(probe.specification, "all", 1);
  const auto once = [&] {
    sweeper.sweep(subject, problem_of(probe.specification), inputs, {0, all_inputs}, heartbeat);
  };
  once();
  show(fmt::format("sweep alone: {} {}", id_of(probe.specification), probe.subject), median_seconds(5, once));
}

void time_kernels(const TargetChoice& choice) {
  Target target = open_target(choice);
  fmt::print("{}; {}; {} host threads\n", target.device->info().name, target.compiler->name(),
             target.threads);
  const bool on_host = target.device->info().is_host;
  const std::unique_ptr<Module> module = target.device->load(target.compiler->compile(
      {read_file("bench/ceiling.h"), {}, {std::filesystem::absolute("bench")}, true}));
  const Buffer folded = target.device->allocate(sizeof(unsigned));
  const struct {
    void* folded;
    unsigned start;
  } parameters{folded.get(), 0};
  const auto time_ceiling = [&](const char* name, const char* what) {
    const Kernel ceiling = module->kernel(name);
    show(fmt::format("ceiling: {} alone, unchecked", what), median_seconds(5, [&] {
           ceiling.launch({1U << 13U, 256}, parameters);
           target.device->wait();
         }));
  };
  time_ceiling("ceiling", "f32 to f16");
  if (!on_host) time_ceiling("software_ceiling", "bench/subjects.h:clean");

  const std::unique_ptr<Sweeper> sweeper = make_sweeper(target);
  using Named = std::vector<std::pair<const char*, const char*>>;
  for (const auto& [id, subject] : on_host ? Named{{"cast.f32.f16", "f16c"}}
                                           : Named{{"cast.f32.f16", "__float2half_rn"},
                                                   {"cast.f32.f16.ru", "__float2half_ru"},
                                                   {"cast.f32.bf16", "__float2bfloat16_rn"},
                                                   {"cast.f32.e4m3fn.sat", "__nv_cvt_float_to_fp8"},
                                                   {"cast.i32.bf16", "__int2bfloat16_rn"}}) {
    time_sweep(target, *sweeper, select_probes({id}, subject).selections.at(0).probes.at(0));
  }
  for (const std::string name : {"clean", "unsaturated", "noisy"}) {
    if (!on_host)
      time_sweep(target, *sweeper,
                 user_probe("bench/subjects.h:" + name, parse_id("cast.f32.e4m3fn.sat"), {}).probes.at(0));
  }
}

// Each beside the same command on the cpu, and from an empty cache, so that the time includes the
// compilation.
void time_models() {
  const Strings nans{"sweep", "fmin.f32", "--subject", "fminf", "--inputs", "nan-first"};
  for (const char* target : {"cpu", "amdgpu:gfx803", "amdgpu:gfx90a", "amdgpu:gfx1100"}) {
    fmt::print("{}\n", target);
    Commands commands(target);
    commands.time(nans, 0);
    commands.time({"sweep", "cast.f32.f16", "--subject", "_Float16"}, 0);
    commands.time({"check", "bench/subjects.h:clean", "--as", "cast.f32.e4m3fn.sat"}, 0);
  }
  Commands commands("amdgpu:gfx90a");
  commands.time({"survey"}, 0);
  commands.time({"flags"}, 0);
  show_largest_process();
}

// A shard of 1/2048 of the 2^56 pairs is 2^45 of them. The 300th has ordinary numbers.
void time_long_sweeps(Commands& commands) {
  const Strings fminf{"sweep", "fmin.f32", "--subject", "fminf", "--inputs"};
  commands.time(joined(fminf, {"nan-pairs"}), 0);
  commands.time(joined(fminf, {"all-by-nan", "--shard", "300/2048"}), 0);
  const Strings shard = joined(fminf, {"nan-by-all", "--shard", "300/2048"});
  commands.time(shard, 0);
  const ScratchFolder scratch;
  commands.time(joined(shard, {"--resume", scratch.path() / "checkpoint"}), 0);
}

// No kernel can be read before cuobjdump has unpacked its architecture.
void time_inspect(const Path& library, const std::string& glob) {
  const ScratchFolder folder;
  const Command unpack{
      .words = {nvidia_tool("cuobjdump"), "-xelf", "sm_90", std::filesystem::absolute(library)},
      .folder = folder.path()};
  show("ceiling: cuobjdump unpacks sm_90", median_seconds(1, [&] { run(unpack); }));
  show("inspect --kernel " + glob,
       median_seconds(3, [&] { output_of({helper_path("lastbit"), "inspect", library, "--kernel", glob}); }));
}

void benchmark(const Strings& arguments) {
  if (arguments.size() == 3 && arguments[0] == "inspect") return time_inspect(arguments[1], arguments[2]);
  if (contains(arguments, "amdgpu")) return time_models();
  TargetChoice choice = parse_target(contains(arguments, "cuda") ? "cuda" : "cpu");
  choice.threads = available_cores();
  const bool on_gpu = choice.backend == &cuda_backend;
  Commands commands(choice.name);
  const auto time_sparse = [&](const Strings& words) {
    const double seconds = commands.time(words, 1, true);
    show("  ceiling: its runs alone, in turn and with the default flags",
         unchecked_routines(choice, commands.report));
    return seconds;
  };
  const auto time_sweeps = [&](const Strings& words) {
    const double seconds = commands.time(words, 1, true);
    show("  ceiling: its casts from 32 bits alone, unchecked", unchecked_casts(choice, commands.report));
    return seconds;
  };
  if (contains(arguments, "sparse")) return static_cast<void>(time_sparse({"sparse"}));
  time_kernels(choice);
  if (contains(arguments, "sweeps")) return;

  const double mpfr = mpfr_loop(choice.threads);
  show("MPFR loop: f32 to f16, all host threads", mpfr, "scaled up from 1/256");
  const Path python =
      std::filesystem::exists(helper_path("venv")) ? helper_path("venv/bin/python") : "python3";
  const Finished script = run({.words = {python, "bench/numpy_sweep.py"}});
  if (!script.succeeded())
    throw Unavailable("bench/numpy_sweep.py needs NumPy and ml_dtypes: " + script.errors);
  show("NumPy and ml_dtypes script: f32 to bf16, one thread", std::stod(script.output),
       "scaled up from 1/64");

  const double cast =
      commands.time({"sweep", "cast.f32.f16", "--subject", on_gpu ? "__float2half_rn" : "f16c"}, 5);
  fmt::print("  {:.0f} times the MPFR loop\n", mpfr / cast);
  if (!on_gpu) commands.time({"sweep", "cast.f32.bf16", "--subject", "shift-and-round"}, 3);
  const auto check = [&](const std::string& name) {
    return commands.time({"check", "bench/subjects.h:" + name, "--as", "cast.f32.e4m3fn.sat"}, 3);
  };
  const double clean = check("clean");
  for (const char* faulty : {"unsaturated", "noisy"})
    fmt::print("  {:.2f} times the clean one\n", check(faulty) / clean);
  fmt::print("  {:.1f} times the MPFR loop\n", mpfr / time_sweeps({"survey"}));
  if (!arguments.empty() && arguments.back().ends_with(".mtx"))
    fmt::print("  {:.1f} times the MPFR loop\n", mpfr / time_sparse({"sparse", arguments.back()}));
  commands.time({"flags"}, 1, true);
  commands.time({"sweep", "contract.*"}, 1);
  commands.time({"explain", "a*b+c*d", "a=0x1.ffffdep-1", "b=0x1.02aa4ep+2", "c=0x1.46509cp-10",
                 "d=-0x1.589246p-9", "--got", "0x1.02aa30p+2"},
                5);
  if (on_gpu) time_sweeps({"sweep", "cast.*"});
  if (contains(arguments, "--nan-pairs")) time_long_sweeps(commands);

  show_largest_process();
}

}  // namespace
}  // namespace lastbit

int main(int argc, char** argv) {
  return lastbit::run_benchmark(lastbit::benchmark, {argv + 1, argv + argc});
}
