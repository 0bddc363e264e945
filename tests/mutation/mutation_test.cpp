// Edits functions and kernels, runs both versions to learn which edits change bits, and holds the gates to
// that.
#include <fmt/core.h>

#include "support/parallel.h"
#include "targets/cuda/toolkit.h"
#include "tests/harness.h"
#include "tests/listings/tools.h"
#include "tests/mutation/mutants.h"

namespace lastbit::test {
namespace {

using mutation::Mutant;

constexpr unsigned seed = 15;

Path subjects_folder() { return std::filesystem::absolute("tests/mutation"); }

// Subject i is called mi.
std::string source_of(const Strings& bodies, const std::string& first = "") {
  std::string text = "#include \"subject.h\"\n" + first;
  for (std::size_t i = 0; i < bodies.size(); ++i)
    text += fmt::format("SUBJECT(m{0}) {{\n{1}}}\nKERNEL(m{0})\n", i, bodies[i]);
  return text;
}

class Mutation : public WithFiles {
 protected:
  void choose(const Strings& files, std::size_t count) {
    for (const std::string& name : files) append(subjects, mutation::bodies_in(subjects_folder() / name));
    mutants = mutation::mutants_of(subjects, count, seed);
    ASSERT_EQ(mutants.size(), count);
    for (const Mutant& mutant : mutants) {
      originals.push_back(subjects[mutant.subject]);
      edited.push_back(mutant.body);
    }
  }

  std::string build(const Strings& command, const std::string& name, const std::string& text) {
    run_compiler(joined(command, {"-w", "-std=c++20", "-I" + subjects_folder().string(),
                                  file(name + ".cpp", text), "-o", path(name)}));
    return path(name);
  }

  // Builds both versions as programs, "before" and "after", and runs them.
  void learn_which_change_bits(const Strings& command) {
    std::string main = "#include \"runner.h\"\nint main() {\n  int failures = 0;\n";
    for (std::size_t i = 0; i < mutants.size(); ++i) main += fmt::format("  RUN(m{})\n", i);
    main += "  return failures != 0;\n}\n";
    const Finished before = run({.words = {build(command, "before", source_of(originals) + main)}});
    const Finished after = run({.words = {build(command, "after", source_of(edited) + main)}});
    ASSERT_TRUE(before.succeeded() && after.succeeded());
    const Strings old_hashes = lines_of(before.output);
    const Strings new_hashes = lines_of(after.output);
    for (std::size_t i = 0; i < mutants.size(); ++i) {
      if (old_hashes.at(i) != new_hashes.at(i)) changing.push_back(i);
    }
    RecordProperty("changing", static_cast<int>(changing.size()));
    ASSERT_GT(changing.size(), mutants.size() * 3 / 4);
  }

  // Both as a comparison of two builds, and by the digests that a baseline holds.
  void expect_inspect_sees_each(const std::string& before, const std::string& after,
                                const std::string& suffix) {
    const auto by_kernel = [](const Strings& files) {
      std::map<std::string, Result> results;
      for (const Result& result :
           lastbit_json(joined({"inspect", "--kernel", "m[0-9]*"}, files)).report.results)
        results[result.kernel] = result;
      return results;
    };
    const auto compared = by_kernel({before, after});
    const auto old_listing = by_kernel({before});
    const auto new_listing = by_kernel({after});
    for (const std::size_t i : changing) {
      const std::string name = fmt::format("m{}{}", i, suffix);
      EXPECT_EQ(compared.at(name).verdict, Verdict::fail) << compared.at(name).summary << "\n" << edited[i];
      EXPECT_NE(old_listing.at(name).digest, new_listing.at(name).digest) << edited[i];
    }
  }

  void expect_inspect_passes_harmless_edits(const Strings& command) {
    Strings disguises;
    std::ranges::transform(subjects, std::back_inserter(disguises), mutation::disguised);
    const Strings listing{"inspect", build(command, "plain", source_of(subjects)), "--kernel", "m[0-9]*"};
    ASSERT_EQ(lastbit(joined(listing, {"--json", path("listing.json")})).status, 0);
    const std::string other = build(command, "other", source_of(disguises, mutation::unrelated_function));
    const Ran ran = lastbit_json({"inspect", path("plain"), other});
    EXPECT_EQ(ran.report.results.size(), subjects.size());
    for (const Result& result : ran.report.results)
      EXPECT_EQ(result.verdict, Verdict::pass) << result.kernel << result.summary;
    std::filesystem::rename(other, path("plain"));
    const Ran held = lastbit(joined(listing, {"--baseline", path("listing.json")}));
    EXPECT_EQ(held.status, 0) << held.output;
  }

  void expect_inspect_sees_kernel_edits(const Strings& command) {
    expect_inspect_sees_each(build(command, "before.o", source_of(originals)),
                             build(command, "after.o", source_of(edited)), "_kernel");
    expect_inspect_passes_harmless_edits(command);
  }

  Strings subjects;
  std::vector<Mutant> mutants;
  Strings originals;
  Strings edited;
  std::vector<std::size_t> changing;
};

// A host's results stand for a GPU's only where neither fuses.
const Strings unfused_host{"c++", "-O2", "-ffp-contract=off"};

TEST_F(Mutation, InspectPassesNoEditOfAFunctionThatChangesBits) {
  SKIP_UNLESS(has_llvm_tool(), "LLVM");
  choose({"subjects.h"}, 260);
  for (const Strings& command : {Strings{"c++", "-g", "-O3", "-march=native"}, Strings{"c++", "-g", "-O0"}}) {
    changing.clear();
    learn_which_change_bits(command);
    ASSERT_GE(changing.size(), 200U);
    expect_inspect_sees_each(path("before"), path("after"), "");
    expect_inspect_passes_harmless_edits(joined(command, {"-c"}));
  }
}

TEST_F(Mutation, ABaselineOfCheckPassesNoEditThatChangesBits) {
  choose({"subjects.h"}, 230);
  learn_which_change_bits(unfused_host);
  ASSERT_GE(changing.size(), 200U);
  parallel_for(subjects.size(), available_cores(), [&](std::uint64_t subject, unsigned) {
    const std::string baseline = path(fmt::format("{}.json", subject));
    const auto check = [&](const std::string& body, const char* option, const std::string& first = "") {
      const std::string header =
          file(fmt::format("{}.h", subject), source_of({body}, first) + "CHECKED(m0)\n");
      return lastbit({"check", header + ":f", "--as", "cast.f16.bf16", "--target", "cpu",
                      "--flags=-ffp-contract=off", "-I", subjects_folder(), option, baseline});
    };
    EXPECT_EQ(check(subjects[subject], "--json").status, 1);
    const Ran harmless =
        check(mutation::disguised(subjects[subject]), "--baseline", mutation::unrelated_function);
    EXPECT_EQ(harmless.status, 0) << harmless.output << harmless.errors;
    for (const std::size_t i : changing) {
      if (mutants[i].subject != subject) continue;
      EXPECT_EQ(check(edited[i], "--baseline").status, 1) << edited[i];
    }
  });
}

TEST_F(Mutation, InspectPassesNoEditOfACudaKernelThatChangesBitsOnTheHost) {
  SKIP_UNLESS(has_sass_tools(), "nvcc and nvdisasm");
  choose({"subjects.h"}, 80);
  learn_which_change_bits(unfused_host);
  for (const char* kind : {"-cubin", "-ptx"})
    expect_inspect_sees_kernel_edits(
        {*find_toolkit_program("nvcc"), "-x", "cu", "-arch=sm_90", "-fmad=false", "-lineinfo", kind});
}

TEST_F(Mutation, InspectPassesNoEditOfAnAmdKernelThatChangesBitsOnTheHost) {
  SKIP_UNLESS(can_model("gfx1100") && find_program("clang++-19"), "Clang 19 and LLVM");
  choose({"subjects.h"}, 80);
  learn_which_change_bits(unfused_host);
  for (const std::string architecture : {"gfx90a", "gfx1100"}) {
    expect_inspect_sees_kernel_edits(
        split_words("clang++-19 -x hip -O2 -ffp-contract=off --cuda-device-only -nogpulib -nogpuinc -S "
                    "-Xclang -emit-obj --offload-arch=" +
                    architecture));
  }
}

TEST_F(Mutation, InspectPassesNoEditOfAKernelThatChangesBitsOnTheGpu) {
  SKIP_UNLESS(has_gpu(), "a GPU");
  SKIP_UNLESS(has_sass_tools(), "nvcc and nvdisasm");
  choose({"subjects.h", "gpu_subjects.h"}, 260);
  const Strings command{*find_toolkit_program("nvcc"), "-x", "cu", "-arch=native", "-lineinfo"};
  learn_which_change_bits(command);
  expect_inspect_sees_each(path("before"), path("after"), "_kernel");
  expect_inspect_passes_harmless_edits(joined(command, {"-cubin"}));
}

}  // namespace
}  // namespace lastbit::test
