// The changed instructions must be those that ptxas itself writes, as nvdisasm reads them.
#include "listings/sass_patch.h"

#include "compiler_checks/binary_tools.h"
#include "listings/elf_file.h"
#include "listings/sass_infinities.h"
#include "listings/sass_text.h"
#include "tests/harness.h"
#include "tests/listings/tools.h"

namespace lastbit::test {
namespace {

constexpr std::string_view patched_kernels = R"(
#include <cuda_fp16.h>
#define KERNEL(name, T, body) extern "C" __global__ void name(T* p, T* q) { T x = q[threadIdx.x]; p += threadIdx.x; body; }
KERNEL(f32, float, atomicAdd(p, x))
KERNEL(f32_used, float, *q = atomicAdd(p, x))
KERNEL(f64, double, atomicAdd(p, x))
KERNEL(u32, unsigned, atomicAdd(p, x))
KERNEL(u32_used, unsigned, *q = atomicAdd(p, x))
KERNEL(u32_min, unsigned, atomicMin(p, x))
KERNEL(u32_max, unsigned, atomicMax(p, x))
KERNEL(u32_or, unsigned, atomicOr(p, x))
KERNEL(u64, unsigned long long, atomicAdd(p, x))
KERNEL(f16, __half2, atomicAdd(p, x))
#if __CUDA_ARCH__ >= 900
KERNEL(f32x4, float4, atomicAdd(p, x))
KERNEL(f32x4_used, float4, *q = atomicAdd(p, x))
KERNEL(bf16x8, uint4, asm("red.global.add.noftz.v4.bf16x2 [%0], {%1, %2, %3, %4};" :: "l"(p), "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w)))
#endif
KERNEL(in_shared, float, __shared__ float s; atomicAdd(&s, x); __syncthreads(); *p = s)
KERNEL(strided, int, int own[64]; for (int i = x; i < 64; i += gridDim.x) own[i] = q[i]; *p = own[q[1]])
KERNEL(mask, float, *p = q[0] > 1 ? x * 3 : -INFINITY)
KERNEL(mask_f64, double, *p = q[0] > 1 ? x * 3 : -INFINITY)
KERNEL(mask_f16, __half, *p = blockIdx.x > 1 ? x * x : __float2half(-INFINITY))
KERNEL(sentinel, float, *p = q[0] > 1 ? sqrtf(x) / q[0] : INFINITY)
KERNEL(quotient, float, *p = x / q[0])
KERNEL(logarithm, float, *p = logf(x) + log2f(q[0]))
KERNEL(logarithm_f64, double, *p = log(x))
KERNEL(masked_logarithm, float, *p = q[0] > 1 ? logf(x) : -INFINITY)
KERNEL(power, float, *p = powf(x, q[0]))
KERNEL(exponential_f64, double, *p = exp(x))
KERNEL(timed, long long, *p = x + clock64() + blockIdx.x)
)";

class SassPatches : public WithFiles, public ::testing::WithParamInterface<int> {
 protected:
  void SetUp() override {
    SKIP_UNLESS(has_sass_tools(), "nvcc and nvdisasm");
    const Finished built =
        run({.words = {*find_toolkit_program("nvcc"), "-cubin", "-arch=sm_" + std::to_string(GetParam()),
                       file("k.cu", std::string(patched_kernels)), "-o", path("k.cubin")}});
    SKIP_UNLESS(!contains(built.errors, "Unsupported gpu architecture"), "a newer nvcc");
    cubin_ = read_file(path("k.cubin"));
    sass::for_each_section(output_of({nvidia_tool("nvdisasm"), "-c", path("k.cubin")}),
                           [&](const sass::Section& own) { sections_[own.symbol] = own; });
  }

  [[nodiscard]] SassEffects effects_of(const std::string& name) const {
    return read_sass_effects(kernel_sass(cubin_, name));
  }
  [[nodiscard]] SassPatch patch_of(const std::string& name) const { return {cubin_, name, GetParam()}; }

  [[nodiscard]] SassSite atomic_of(const std::string& name) const {
    const sass::Line& line = *std::ranges::find_if(sections_.at(name).lines, &sass::Line::is_atomic);
    return {line.mnemonic, {}, line.address};
  }

  // The opcode, and the modifiers from the type to the operation.
  static std::pair<std::uint64_t, std::uint64_t> bits_of(const std::string& cubin, const std::string& name,
                                                         const SassSite& site) {
    const std::string_view code = ElfFile(cubin).contents(".text." + name);
    return {record_at<std::uint64_t>(code, site.address) & 0xfffU,
            record_at<std::uint64_t>(code, site.address + 8) & 0x1fffff00U};
  }

  static std::string text_at(const SassPatch& patch, const std::string& name, std::uint64_t address) {
    std::string text;
    sass::for_each_section(kernel_sass(patch.cubin(), name), [&](const sass::Section& section) {
      for (const sass::Statement& own : section.statements)
        text = own.address == address && !own.is_label ? own.text : text;
    });
    return text;
  }

  std::string cubin_;
  std::map<std::string, sass::Section> sections_;
};

TEST_P(SassPatches, EachChangeGivesTheInstructionThatItShould) {
  using enum IntegerAtomic;
  for (const auto& [from, operation, to] : {std::tuple{"f32", add, "u32"},
                                            {"f32", min, "u32_min"},
                                            {"f32", max, "u32_max"},
                                            {"f32", bit_or, "u32_or"},
                                            {"f32_used", add, "u32_used"},
                                            {"f64", add, "u64"}}) {
    SassPatch patch = patch_of(from);
    patch.make_integer(atomic_of(from), operation);
    EXPECT_EQ(bits_of(patch.cubin(), from, atomic_of(from)), bits_of(cubin_, to, atomic_of(to))) << to;
  }
  for (const auto& [name, twin] : {std::pair{"f16", ".E.ADD.STRONG.GPU "},
                                   {"bf16x8", ".E.ADD.STRONG.GPU "},
                                   {"f32x4", ".E.ADD.64.STRONG.GPU "},
                                   {"f32x4_used", ".E.ADD.64.STRONG.GPU "}}) {
    if (!sections_.contains(name)) continue;
    SassPatch patch = patch_of(name);
    patch.make_integer(atomic_of(name));
    EXPECT_THAT(text_at(patch, name, atomic_of(name).address), HasSubstr(twin));
  }

  ASSERT_TRUE(effects_of("f64").leaves_r1_unused);
  SassPatch by_thread = patch_of("f64");
  by_thread.make_integer_of(atomic_of("f64"), max, SpecialRegister::block_y);
  EXPECT_THAT(text_at(by_thread, "f64", 0), ::testing::MatchesRegex("S2R R1, SR_CTAID.Y *"));
  EXPECT_THAT(text_at(by_thread, "f64", atomic_of("f64").address),
              ::testing::MatchesRegex(R"(REDG?\.E\.MAX\.STRONG\.GPU .*, R1 *)"));

  const SassSite loop = effects_of("in_shared").float_atomics.at(0);
  EXPECT_FALSE(SassPatch::has_integer_form(loop));
  SassPatch off = patch_of("in_shared");
  off.switch_off(loop);
  EXPECT_THAT(text_at(off, "in_shared", loop.address), StartsWith("@!PT ATOMS"));
  EXPECT_THAT(text_at(off, "in_shared", loop.loop_branch), StartsWith("@!PT BRA"));

  off.end_at_once();
  EXPECT_THAT(text_at(off, "in_shared", 0), ::testing::MatchesRegex("EXIT *"));

  const SassEffects timed = effects_of("timed");
  EXPECT_TRUE(!timed.reads_grid_size && timed.local_array_loads.empty());
  EXPECT_TRUE(effects_of("strided").reads_grid_size && !effects_of("strided").local_array_loads.empty());
  SassPatch fixed = patch_of("timed");
  fixed.read_instead(timed.clock_reads.at(0), SpecialRegister::zero);
  fixed.read_constant(timed.block_index_reads[0].at(0), 77);
  EXPECT_THAT(text_at(fixed, "timed", timed.clock_reads[0].address), HasSubstr("SRZ"));
  EXPECT_THAT(text_at(fixed, "timed", timed.block_index_reads[0][0].address),
              ::testing::MatchesRegex("U?MOV U?R[0-9]+, 0x4d *"));
}

TEST_P(SassPatches, AMasksInfinityIsToldFromThoseOfMathFunctions) {
  struct Case {
    const char* kernel;
    const Format* result;
    bool has_own;
    std::size_t poles;
  };
  for (const auto& [kernel, result, has_own, poles] : {Case{"mask", &formats::f32, true, 0},
                                                       {"mask_f64", &formats::f64, true, 0},
                                                       {"mask_f16", &formats::f16, true, 0},
                                                       {"sentinel", &formats::f32, true, 0},
                                                       {"quotient", &formats::f32, false, 0},
                                                       {"logarithm", &formats::f32, false, 2},
                                                       {"logarithm_f64", &formats::f64, false, 1},
                                                       {"masked_logarithm", &formats::f32, true, 1},
                                                       {"power", &formats::f32, false, 0},
                                                       {"exponential_f64", &formats::f64, false, 0}}) {
    SassPatch patch = patch_of(kernel);
    const SassInfinities found = read_sass_infinities(kernel_sass(cubin_, kernel), patch, *result);
    EXPECT_EQ(!found.meant.empty(), has_own) << kernel;
    EXPECT_EQ(found.logarithm_poles.size(), poles) << kernel;
    make_finite(patch, found.meant, *result);
    EXPECT_TRUE(read_sass_infinities(kernel_sass(patch.cubin(), kernel), patch, *result).meant.empty());
  }
  SassPatch mask = patch_of("mask");
  const SassInfinities found = read_sass_infinities(kernel_sass(cubin_, "mask"), mask, formats::f32);
  make_finite(mask, found.meant, formats::f32);
  EXPECT_THAT(text_at(mask, "mask", found.meant.at(0).address),
              ::testing::ContainsRegex("-1.2676506002282294[0-9]*e\\+30|-0xe800000|0xf1800000"));  // -2^100
}

TEST(SassInfinities, OnlyAnInfinityBecomesALargeNumber) {
  for (const auto& [word, result, wanted] : {std::tuple{0xff800000U, &formats::f32, 0xf1800000U},
                                             {0x7f800000U, &formats::f16, 0x46800000U},  // 2^14
                                             {0xfff00000U, &formats::f64, 0xc6300000U},
                                             {0x0000fc00U, &formats::f16, 0x0000f400U},
                                             {0xfc00fc00U, &formats::f16, 0xf400f400U},
                                             {0xffffff80U, &formats::bf16, 0xfffff180U},
                                             {0x0000fc00U, &formats::f32, 0x0000fc00U},
                                             {0x1234fc00U, &formats::f16, 0x1234fc00U},
                                             {0x7fc00000U, &formats::f32, 0x7fc00000U},
                                             {0xff7fffffU, &formats::f32, 0xff7fffffU}})
    EXPECT_EQ(made_finite(word, *result), wanted) << std::hex << word;
}

TEST(SassText, TheArchitectureIsReadFromTheHeaderOfCuda12AndOf13) {
  for (const std::string header :
       {".target\tsm_90a",
        ".headerflags\t@\"EF_CUDA_64BIT_ADDRESS EF_CUDA_SM90 EF_CUDA_VIRTUAL_SM(EF_CUDA_SM80)\""}) {
    const SassEffects effects = read_sass_effects(header + "\n.text.k:\n/*0000*/ LDC R2, c[0x0][0x218] ;\n");
    EXPECT_EQ(effects.architecture, 90) << header;
    EXPECT_EQ(effects.parameter_reads.at(0).offset, 8) << header;
  }
}

INSTANTIATE_TEST_SUITE_P(Sm, SassPatches, ::testing::Values(75, 80, 90, 100, 120),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace lastbit::test
