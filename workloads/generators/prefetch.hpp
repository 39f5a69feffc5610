#pragma once

#include <cstddef>
#include <span>

namespace evictsim::workloads {

/// Has the processor fetch a small table all at once, which is much faster than missing its lines one by one.
[[gnu::always_inline]] inline void prefetch_whole(const auto& table) {
  constexpr std::size_t cache_line = 64;
  const std::span bytes = std::as_bytes(std::span{table});
  for (std::size_t offset = 0; offset < bytes.size(); offset += cache_line) __builtin_prefetch(&bytes[offset]);
}

}  // namespace evictsim::workloads
