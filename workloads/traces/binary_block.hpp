#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "workloads/traces/binary_layout.hpp"
#include "workloads/traces/trace_reader.hpp"

// The rows in one block of a converted trace. Whatever its bytes are, no value passes the model's limits.
namespace evictsim::workloads {

struct BlockPayload {
  std::string_view bytes;  ///< Eight more may be loaded after them.
  std::string_view file;
  std::uint64_t number = 0;
  std::size_t families = 0;  ///< Named before it.

  /// Throws InputError, for a damaged block, unless `holds`.
  void require(bool holds) const;
};

struct StoredColumn {
  std::uint64_t next() { return header.base + header.unit * std::min(next_stored(), header.top); }
  /// For a column in which any value will do.
  std::uint64_t next_unbounded() { return header.base + header.unit * next_stored(); }
  template <class Value>
  Value next_as() {
    return static_cast<Value>(next());
  }
  std::uint64_t next_stored() {
    bytes += width;
    return load_number<std::uint64_t>(bytes - width) & mask;
  }

  ColumnHeader header;
  const char* bytes = nullptr;
  std::size_t width = 0;
  std::uint64_t mask = 0;
};

void decode_stored_keys(const BlockPayload& payload, std::vector<sim::StoredKey>& keys);

/// Decodes a block of requests, a few at a time.
class RequestDecoder {
 public:
  explicit RequestDecoder(bool needs_slots) : needs_slots_{needs_slots} {}

  /// Blocks must come in the file's order. The payload's bytes must last until it is done.
  void open(const BlockPayload& payload);
  [[nodiscard]] bool is_done() const { return rows_left_ == 0; }
  /// Returns the start of `room`, as far as it was filled.
  std::span<sim::Request> decode(std::span<sim::Request> room);

 private:
  void lay_out(std::span<sim::Request> requests, auto next_kind, auto next_step);

  bool needs_slots_;
  BlockPayload payload_;
  std::vector<sim::Request> blanks_;  ///< One of each kind.
  std::size_t rows_left_ = 0;
  std::uint64_t time_ = 0;
  StoredColumn kinds_, steps_, keys_, sizes_, slots_, ttls_;
};

}  // namespace evictsim::workloads
