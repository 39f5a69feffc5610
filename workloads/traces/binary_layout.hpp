#pragma once

#include <cstdint>
#include <string_view>

// The converted trace. docs/traces.md describes it byte by byte; all numbers are little-endian.
namespace evictsim::workloads {

inline constexpr std::string_view binary_trace_magic{
    "\x89"
    "EVT\r\n\x1A\n"};  // Damaged by any transfer as text.
inline constexpr std::uint32_t binary_trace_version = 1;

enum class BlockKind : std::uint8_t { start = 1, family, stored_keys, requests, note, end };

struct BlockHeader {
  std::uint32_t kind = 0;
  std::uint32_t size = 0;
  std::uint64_t checksum = 0;
};

inline constexpr std::size_t max_block_rows = 4096;
inline constexpr std::size_t max_block_bytes = 1 << 20;

/// Covers the block's kind and its place in the file too, so that a lost or repeated block shows.
[[nodiscard]] std::uint64_t block_checksum(std::string_view payload, std::uint32_t kind, std::uint64_t number);

/// A column holds, for each row, (value - base) / unit in as few whole bytes as `top` needs.
struct ColumnHeader {
  std::uint64_t base = 0;
  std::uint64_t unit = 1;
  std::uint64_t top = 0;
};

/// The bits of the flags column.
enum RequestFlag : std::uint8_t { fill_flag = 1, keep_ttl_flag = 2, fixed_deadline_flag = 4, untimed_flag = 8 };

}  // namespace evictsim::workloads
