#include "sim/page_block.hpp"

#include <sys/mman.h>

#include <cstring>
#include <new>

namespace evictsim::sim {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t cache_line = 64;

}  // namespace

PageBlock::PageBlock(std::size_t size) : size_{size} {
  const std::size_t alignment = size >= huge_page ? huge_page : cache_line;
  data_.reset(std::aligned_alloc(alignment, (size / alignment + 1) * alignment));
  if (!data_) throw std::bad_alloc{};
  if (alignment == huge_page) madvise(data(), size / huge_page * huge_page, MADV_HUGEPAGE);
}

PageBlock::PageBlock(const PageBlock& other) : PageBlock{other.size_} { std::memcpy(data(), other.data(), size_); }

void PageBlock::discard_before(std::size_t offset) const {
  if (offset >= huge_page) madvise(data(), offset / huge_page * huge_page, MADV_DONTNEED);
}

}  // namespace evictsim::sim
