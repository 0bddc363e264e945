// The value in each cell of the registers and the stack at one point. Copies share what they have not
// changed.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "listings/flow/values.h"

namespace lastbit::flow {

class Cells {
 public:
  [[nodiscard]] NodeId get(std::uint32_t cell) const {
    const Page* page = page_at(cell / page_size);
    return page == nullptr ? unset : (*page)[cell % page_size];
  }

  void set(std::uint32_t cell, NodeId value) {
    if (get(cell) == value) return;
    pages_.resize(std::max<std::size_t>(pages_.size(), (cell / page_size) + 1));
    std::shared_ptr<Page>& page = pages_[cell / page_size];
    if (page.use_count() != 1) page = std::make_shared<Page>(page ? *page : Page{});
    (*page)[cell % page_size] = value;
  }

  void add_differences(const Cells& other, std::vector<std::uint32_t>& cells) const {
    for (std::uint32_t page = 0; page < std::max(pages_.size(), other.pages_.size()); ++page) {
      if (page_at(page) == other.page_at(page)) continue;
      for (std::uint32_t cell = page * page_size; cell < (page + 1) * page_size; ++cell) {
        if (get(cell) != other.get(cell)) cells.push_back(cell);
      }
    }
  }

 private:
  static constexpr std::uint32_t page_size = 64;
  using Page = std::array<NodeId, page_size>;

  [[nodiscard]] const Page* page_at(std::size_t index) const {
    return index < pages_.size() ? pages_[index].get() : nullptr;
  }

  std::vector<std::shared_ptr<Page>> pages_;
};

}  // namespace lastbit::flow
