#pragma once

#include <cstddef>
#include <memory>

namespace evictsim::sim {

/// Uninitialised memory for a table. A large one asks for huge pages, as its accesses are scattered.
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

  /// Moves the content up by `distance` or more, in a block of `size` or more, and returns where it then starts.
  /// A large block's pages are moved, not copied, so a table that grows needs only the difference in new ones.
  const void* shift_up(std::size_t distance, std::size_t size);
  /// Gives up what lies beyond `size`.
  void truncate(std::size_t size);

 private:
  struct Release {
    std::size_t mapped;  ///< Zero for memory from the heap.
    void operator()(std::byte* data) const;
  };

  std::unique_ptr<std::byte, Release> data_;
  std::size_t size_ = 0;
};

}  // namespace evictsim::sim
