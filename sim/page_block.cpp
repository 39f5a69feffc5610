#include "sim/page_block.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <tuple>
#include <utility>

namespace evictsim::sim {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t cache_line = 64;

constexpr std::size_t round_up(std::size_t size, std::size_t step) { return (size + step - 1) / step * step; }

std::byte* map_huge_pages(std::size_t size) {
  std::size_t room = size + huge_page;
  void* const mapped = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc{};
  void* aligned = mapped;
  auto* const start = static_cast<std::byte*>(std::align(huge_page, size, aligned, room));
  munmap(mapped, size + huge_page - room);
  munmap(start + size, room - size);
  madvise(start, size, MADV_HUGEPAGE);
  return start;
}

}  // namespace

void PageBlock::Release::operator()(std::byte* data) const {
  if (mapped == 0)
    ::operator delete(data, std::align_val_t{cache_line});
  else
    munmap(data, mapped);
}

PageBlock::PageBlock(std::size_t size) : size_{size} {
  if (size < huge_page)
    data_ = {static_cast<std::byte*>(::operator new(size, std::align_val_t{cache_line})), {0}};
  else
    data_ = {map_huge_pages(round_up(size, huge_page)), {round_up(size, huge_page)}};
}

PageBlock::PageBlock(const PageBlock& other) : PageBlock{other.size_} { std::memcpy(data(), other.data(), size_); }

const void* PageBlock::shift_up(std::size_t distance, std::size_t size) {
  const std::size_t mapped = data_.get_deleter().mapped;
  distance = round_up(distance, mapped == 0 ? cache_line : huge_page);
  PageBlock wider{std::max(size, distance + std::max(size_, mapped))};
  std::byte* const content = wider.data_.get() + distance;
  if (mapped == 0) std::memcpy(content, data(), size_);
  // Earlier moves leave a block in several mappings, and one call can move only one.
  for (std::size_t page = 0; page < mapped; page += huge_page)
    if (mremap(data_.get() + page, huge_page, huge_page, MREMAP_MAYMOVE | MREMAP_FIXED, content + page) == MAP_FAILED)
      throw std::bad_alloc{};
  if (mapped != 0) std::ignore = data_.release();  // Its pages have all moved.
  *this = std::move(wider);
  return content;
}

void PageBlock::truncate(std::size_t size) {
  size_ = size;
  std::size_t& mapped = data_.get_deleter().mapped;
  const std::size_t kept = std::min(mapped, round_up(size, huge_page));
  if (kept < mapped) munmap(data_.get() + kept, std::exchange(mapped, kept) - kept);
}

}  // namespace evictsim::sim
