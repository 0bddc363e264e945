#include "listings/flow/blocks.h"

#include <algorithm>
#include <unordered_map>

namespace lastbit::flow {
namespace {

// The first block is empty, so that nothing leads back to it.
std::vector<Block> split_into_blocks(Code& code) {
  std::vector<Block> blocks(2);
  std::unordered_map<Label, std::uint32_t> labelled;
  for (std::uint32_t i = 0; i < code.steps.size(); ++i) {
    const Step& step = code.steps[i];
    blocks.back().end = i + 1;
    if (step.action < Step::Action::label) continue;
    if (step.action == Step::Action::label) {
      blocks.back().end = i;
      labelled.emplace(step.labels.front(), blocks.size());
    }
    blocks.push_back({.begin = i + 1, .end = i + 1});
  }
  for (std::uint32_t i = 0; i < blocks.size(); ++i) {
    Block& block = blocks[i];
    if (block.begin == block.end || code.steps[block.end - 1].action < Step::Action::label) {
      if (i + 1 < blocks.size()) block.successors = {i + 1};
      continue;
    }
    for (const Label target : code.steps[block.end - 1].labels) {
      if (!labelled.contains(target)) code.gap("a jump that lastbit cannot follow");
      block.successors.push_back(labelled.contains(target) ? labelled[target] : blocks.size() - 1);
    }
    if (block.successors.size() == 1) --block.end;
  }
  return blocks;
}

void skip_empty_blocks(std::vector<Block>& blocks) {
  constexpr int longest_chain = 64;  // An endless loop may be empty.
  for (Block& block : blocks) {
    for (std::uint32_t& next : block.successors) {
      for (int i = 0; i < longest_chain; ++i) {
        if (blocks[next].begin != blocks[next].end || blocks[next].successors.size() != 1) break;
        next = blocks[next].successors.front();
      }
    }
  }
}

std::vector<Block> in_reverse_postorder(std::vector<Block> blocks) {
  std::vector<std::uint32_t> order;
  std::vector<bool> seen(blocks.size());
  std::vector<std::pair<std::uint32_t, std::size_t>> path{{0, 0}};
  while (!path.empty()) {
    auto& [block, tried] = path.back();
    if (tried == blocks[block].successors.size()) {
      order.push_back(block);
      path.pop_back();
    } else if (const std::uint32_t next = blocks[block].successors[tried++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order);
  std::vector<std::uint32_t> places(blocks.size());
  std::vector<Block> sorted;
  for (const std::uint32_t block : order) {
    places[block] = sorted.size();
    sorted.push_back(std::move(blocks[block]));
  }
  for (Block& block : sorted) {
    for (std::uint32_t& next : block.successors) next = places[next];
  }
  return sorted;
}

void number_regions(std::vector<Block>& blocks) {
  std::vector<std::uint32_t> ways_in(blocks.size());
  for (const Block& block : blocks) {
    for (const std::uint32_t next : block.successors) ++ways_in[next];
  }
  std::uint32_t regions = 1;
  for (std::uint32_t i = 0; i < blocks.size(); ++i) {
    Block& block = blocks[i];
    if (ways_in[i] != 0) block.region = ways_in[i] == 1 ? block.ways_in.front().region : regions++;
    block.first_region_out = regions;
    for (const std::uint32_t next : block.successors)
      blocks[next].ways_in.push_back({i, block.successors.size() == 1 ? block.region : regions++});
  }
  for (Block& block : blocks) std::ranges::sort(block.ways_in, {}, &Way::region);
}

}  // namespace

std::vector<Block> blocks_of(Code& code) {
  std::vector<Block> blocks = split_into_blocks(code);
  skip_empty_blocks(blocks);
  blocks = in_reverse_postorder(std::move(blocks));
  number_regions(blocks);
  return blocks;
}

}  // namespace lastbit::flow
