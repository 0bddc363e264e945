// Times diff beside cmp, and a training step under record and find-nan beside the step alone. Run it from the
// root of the checkout. `step SCRIPT...` times only the step, of a script that prints "median warm
// step 12.3ms" to standard error. `repeat COMMAND...` times repeat beside the command, and `logs` only the
// diff of logs.
#include <fstream>

#include <random>
#include "bench/timing.h"
#include "tests/drift/simulated.h"

namespace lastbit {
namespace {

double seconds_of(const Strings& words) {
  return median_seconds(3, [&] { run({.words = words}); });
}

void time_arrays(const Path& folder) {
  std::vector<float> values(std::size_t{1} << 20U);
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (float& value : values) value = std::normal_distribution<float>()(random);
  const auto save = [&](const char* name, float factor, float offset) {
    std::vector<float> own = values;
    for (float& value : own) value = (value * factor) + offset;
    std::ofstream file(folder / name, std::ios::binary);
    for (int i = 0; i < 256; ++i) file.write(reinterpret_cast<const char*>(own.data()), std::ssize(own) * 4);
  };
  save("a.bin", 1, 0);
  save("b.bin", 1, 0);
  const double baseline = seconds_of({"cmp", folder / "a.bin", folder / "b.bin"});
  show("cmp, two equal files of 1 GiB", baseline);
  for (const auto& [what, factor, offset] : {std::tuple{"equal", 1.0F, 0.0F},
                                             {"noise in every element", 1.0000002F, 1e-7F},
                                             {"gross errors everywhere", 2.0F, 0.0F}}) {
    save("b.bin", factor, offset);
    const double own =
        seconds_of({helper_path("lastbit"), "diff", folder / "a.bin", folder / "b.bin", "--type", "f32"});
    show(fmt::format("diff of f32, {}", what), own, fmt::format("{:.2f} times cmp", own / baseline));
  }
  show_largest_process();
}

// The second copy has another last digit on one line in `period`.
void time_log_pair(const Path& folder, const char* kind, int lines, int period, bool is_table) {
  for (const int copy : {0, 1}) {
    std::minstd_rand random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    const auto draw = [&] { return std::uniform_real_distribution<double>(0, 4)(random); };
    std::ofstream file(folder / fmt::format("{}.log", copy));
    for (int step = 0; step < lines; ++step) {
      const std::array numbers{draw() + (step % period == period - 1 ? copy * 1e-6 : 0), draw() / 1e4,
                               draw()};
      file << (is_table ? fmt::format("{},{},{},{}\n", step, numbers[0], numbers[1], numbers[2])
                        : fmt::format("epoch {} step {} loss={:.6f} lr={:.3e} grad_norm={:.4f} tokens {}\n",
                                      step / 5000, step, numbers[0], numbers[1], numbers[2], step * 512));
    }
  }
  const double megabytes = static_cast<double>(std::filesystem::file_size(folder / "0.log")) / 1e6;
  for (const auto& [what, program] : {std::pair{"wc -w", Strings{"wc", "-w"}},
                                      {"GNU diff", {"diff"}},
                                      {"lastbit diff", {helper_path("lastbit"), "diff"}}}) {
    const double seconds = seconds_of(joined(program, {folder / "0.log", folder / "1.log"}));
    show(fmt::format("{}, two {} of {:.0f} MB", what, kind, megabytes), seconds,
         fmt::format("{:.0f} MB/s of each", megabytes / seconds));
  }
}

void time_logs(const Path& folder) {
  for (const int lines : {200'000, 2'000'000}) time_log_pair(folder, "training logs", lines, 1000, false);
  time_log_pair(folder, "logs with no equal line", 2'000'000, 1, false);
  time_log_pair(folder, "CSV files of doubles", 2'000'000, 1000, true);
}

// The second has an extra launch in each step, and differs from the thousandth launch on.
void time_recordings(const Path& folder) {
  for (const unsigned build : {0, 1}) {
    test::Simulated program;
    std::array<std::uint32_t, 8> memory{};
    for (std::uint32_t& allocation : memory) allocation = program.allocate();
    for (unsigned i = 0; i < 1'000'000; ++i) {
      program.launch(fmt::format("kernel{}", i % 40),
                     {memory.at(i % 7), memory.at((i + 1) % 7), memory.at((i + 2) % 7)},
                     i == 1000 ? build : 0);
      if (i % 40 == 0 && build == 1) program.launch("log", {memory.at(0), memory.at(7)});
      if (i % 400 == 0) program.fetch(memory.at(0));
    }
    write_file(folder / std::to_string(build), program.finish());
  }
  std::string output;
  const double seconds = median_seconds(3, [&] {
    output =
        run({.words = {helper_path("lastbit"), "diff", folder / "0", folder / "1", "--json", "-"}}).output;
  });
  const Report report = report_from_json(output, "diff");
  show("diff, two simulated recordings of a million launches", seconds,
       fmt::format("{}, first at launch {}", plural(report.results.size(), "result"),
                   report.results.at(0).as<DriftDetails>().first.value_or(0)));
}

void time_training(const Strings& script, const Path& folder) {
  constexpr std::string_view label = "median warm step ";
  const Strings python = joined({"python3"}, script);
  const Path lastbit = helper_path("lastbit");
  double alone = 0;
  for (const auto& [what, words] : std::initializer_list<std::pair<const char*, Strings>>{
           {"a warm training step", python},
           {"  under record", joined({lastbit, "record", "-o", folder / "training", "--"}, python)},
           {"  under find-nan", joined({lastbit, "find-nan", "--"}, python)},
           {"  in anomaly mode", joined({"python3", "bench/watched_by.py", "anomaly"}, script)},
           {"  with a hook on each module", joined({"python3", "bench/watched_by.py", "hooks"}, script)}}) {
    const std::string errors = run({.words = words}).errors;
    if (!contains(errors, label)) return fmt::print("No training step: it needs PyTorch and a GPU.\n");
    const double seconds = std::stod(errors.substr(errors.find(label) + label.size())) / 1000;
    if (alone == 0) alone = seconds;
    show(what, seconds, fmt::format("{:.2f} times", seconds / alone));
  }
  fmt::print("The recording takes {} bytes.\n", with_commas(std::filesystem::file_size(folder / "training")));
}

void time_repeat(const Strings& command) {
  const double plain = seconds_of(command);
  show("a plain run", plain);
  const auto start = std::chrono::steady_clock::now();
  const std::string output = run({.words = joined({helper_path("lastbit"), "repeat", "--"}, command)}).output;
  const double seconds = Seconds(std::chrono::steady_clock::now() - start).count();
  show("repeat", seconds, fmt::format("{:.1f} plain runs\n{}", seconds / plain, output));
}

}  // namespace
}  // namespace lastbit

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const lastbit::ScratchFolder scratch;
  if (argc > 2 && std::string_view(argv[1]) == "repeat")
    return lastbit::time_repeat({argv + 2, argv + argc}), 0;
  if (argc > 2) return lastbit::time_training({argv + 2, argv + argc}, scratch.path()), 0;
  lastbit::time_logs(scratch.path());
  if (argc == 2) return 0;
  lastbit::time_arrays(scratch.path());
  lastbit::time_recordings(scratch.path());
  lastbit::time_training({"bench/training_loop.py"}, scratch.path());
}
