#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace evictsim::sim {

/// Uninitialised memory, on huge pages when it is large: a table is read at random, so small pages would miss the TLB.
class PageBlock {
 public:
  PageBlock() = default;
  explicit PageBlock(std::size_t size);
  PageBlock(const PageBlock& other);
  PageBlock(PageBlock&&) = default;
  PageBlock& operator=(const PageBlock& other) { return *this = PageBlock{other}; }
  PageBlock& operator=(PageBlock&&) = default;
  ~PageBlock() = default;

  [[nodiscard]] void* data() const { return data_.get(); }
  /// Returns the pages before `offset` to the system, so that a table and its resized copy are never both whole.
  void discard_before(std::size_t offset) const;

 private:
  struct Free {
    void operator()(void* data) const { std::free(data); }
  };
  std::unique_ptr<void, Free> data_;
  std::size_t size_ = 0;
};

}  // namespace evictsim::sim
