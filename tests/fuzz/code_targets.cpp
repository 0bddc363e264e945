// Compiled code, and what other tools print of it.
#include "drift/bisect/edits.h"
#include "drift/replay/racecheck.h"
#include "listings/amdgpu/bundle.h"
#include "listings/amdgpu/lifter.h"
#include "listings/compare.h"
#include "listings/named_routines.h"
#include "listings/sass_effects.h"
#include "listings/x86/module.h"
#include "tests/fuzz/targets.h"

namespace lastbit::fuzz {
namespace {

void lift_and_compare(const Listing& listing) {
  describe_listing(listing);
  for (const Result& result : compare_listings(listing, listing))
    require(result.verdict != Verdict::fail, "code never differs from itself");
}

std::shared_ptr<ElfImage> empty_image(flow::Program& program) {
  std::string header(sizeof(Elf64_Ehdr), '\0');
  header.replace(0, 5, ELFMAG "\x02");
  return std::make_shared<ElfImage>(header, program);
}

void x86_text(std::string_view text) {
  flow::Program program("x86-64");
  const auto module = std::make_shared<x86::Module>(text, empty_image(program));
  flow::Digests(program, {}).of(module->function_at(program, 0));
  std::string header(sizeof(Elf64_Ehdr), '\0');
  read_x86(text, header.replace(0, 5, ELFMAG "\x02"));
}

void amd_text(std::string_view text) {
  const std::vector<amdgpu::Operation> operations = amdgpu::parse_operations(text);
  std::vector<amdgpu::Line> lines;
  lines.reserve(operations.size());
  for (const amdgpu::Operation& operation : operations) lines.push_back({0, 4, &operation});
  flow::Program program("gfx90a");
  flow::Code code(program);
  amdgpu::lift_function(code, *empty_image(program), {{}, lines, {}, {}, 64, 9});
  flow::graph_of(code);
}

}  // namespace

void racecheck(std::string_view text) {
  for (const Race& race : drift::read_races(text, ""))
    require(contains(race.text, " and the "), "a race has two accesses");
}

void sass(std::string_view text) {
  lift_and_compare(read_sass(text));
  read_sass_effects(text);
}

void ptx(std::string_view text) { lift_and_compare(read_ptx(text)); }

void tool_output(std::string_view text) {
  accepts(amd_text, text);
  accepts([](std::string_view own) { drift::read_edits(own); }, text);
  accepts([](std::string_view own) { lift_and_compare(read_ir(own)); }, text);
  x86_text(text);
}

void object(std::string_view bytes) {
  if (amdgpu::holds_code_objects(bytes)) {
    amdgpu::for_each_code_object(bytes, [](std::string_view own) {
      const amdgpu::CodeObject read(own);
      require(amdgpu::with_ieee_mode_off(std::string(own)).size() == own.size(), "only bits are cleared");
    });
    return;
  }
  const ElfFile elf(bytes);
  for (const Elf64_Shdr& section : elf.sections())
    require(elf.name_of(section).size() < bytes.size(), "a name fits");
  require(elf.symbols().size() < bytes.size(), "the symbols fit");
  flow::Program program("x86-64");
  const auto image = std::make_shared<ElfImage>(std::string(bytes), program);
  flow::Digests digests(program, {});
  for (const auto& [place, relocation] : image->relocations) {
    const flow::Operand target = image->target(program, relocation).first;
    if (target.kind == flow::Operand::Kind::symbol) digests.of(target.value);
  }
  read_x86("", std::string(bytes));
}

}  // namespace lastbit::fuzz
