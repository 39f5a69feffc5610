#pragma once

#include <chrono>
#include <cstdint>

#include "sim/ordered_table.hpp"
#include "sim/request.hpp"
#include "sim/units.hpp"

namespace evictsim::sim {

/// The server keeps deadlines in whole milliseconds.
using Deadline = std::chrono::time_point<VirtualClock, std::chrono::milliseconds>;
/// Some 69 years on: past every run, and within the 42 bits that hold a deadline.
inline constexpr Deadline no_deadline{std::chrono::milliseconds{(std::int64_t{1} << 41) - 1}};
inline constexpr Deadline first_deadline{-no_deadline.time_since_epoch()};

/// A key is still alive during the millisecond of its deadline.
constexpr Instant moment_of_death(Deadline deadline) { return deadline + 1ms; }

constexpr Deadline to_deadline(Instant time) {
  return std::clamp(std::chrono::floor<std::chrono::milliseconds>(time), first_deadline, no_deadline - 1ms);
}

enum class Encoding : std::uint8_t {
  string,
  integer,
  shared_integer,
  grown_string,  ///< Has room to spare, after an APPEND.
  compact_hash,
  hash,
  list,
  integer_set,
  compact_set,
  set,
  compact_sorted_set,
  sorted_set,
};

constexpr bool is_collection(Encoding encoding) { return encoding >= Encoding::compact_hash; }

/// Arrivals in a table are numbered, coarsely and with wrap-around, to tell which key of a chain is at its head.
inline constexpr std::uint32_t arrival_mask = (1U << 21) - 1;

/// A key in the main table.
struct Entry {
  Hash hash = no_hash;
  std::uint32_t stamp : 30 = 0;  ///< See Stamps.
  bool has_ttl : 1 = false;
  bool has_node : 1 = false;
  /// A string's length. For a collection, the element length in the low 24 bits and the field length above them.
  std::uint32_t size = 0;
  /// A collection's elements, a grown string's capacity, or any other string's arrival.
  std::uint32_t count = 0;
  std::uint32_t key_bytes : 15 = 0;
  std::uint32_t family : 12 = 0;
  Encoding encoding : 4 = Encoding::string;

  [[nodiscard]] std::uint32_t element_bytes() const { return size & max_element_bytes; }
  [[nodiscard]] std::uint32_t field_bytes() const { return size >> 24; }
  /// What a read copies out.
  [[nodiscard]] std::uint32_t reply_bytes() const { return is_collection(encoding) ? element_bytes() : size; }

  [[nodiscard]] bool knows_arrival() const { return encoding < Encoding::grown_string; }
  [[nodiscard]] std::uint32_t arrival() const { return knows_arrival() ? count : 0; }
  void set_arrival(std::uint32_t arrival) { count = knows_arrival() ? arrival : count; }
};
static_assert(sizeof(Entry) == 24);

/// A key in the TTL table.
struct TtlEntry {
  Hash hash = no_hash;
  std::uint64_t deadline_bits : 42 = 0;  ///< Milliseconds from the earliest deadline.
  std::uint32_t arrived : 21 = 0;
  bool has_node : 1 = false;

  [[nodiscard]] Deadline deadline() const {
    return first_deadline + std::chrono::milliseconds{std::uint64_t{deadline_bits}};
  }
  void set_deadline(Deadline deadline) {
    deadline_bits = static_cast<std::uint64_t>((deadline - first_deadline).count()) & ((std::uint64_t{1} << 42) - 1);
  }
  [[nodiscard]] std::uint32_t arrival() const { return arrived; }
  void set_arrival(std::uint32_t arrival) { arrived = arrival & arrival_mask; }
};
static_assert(sizeof(TtlEntry) == 16);

}  // namespace evictsim::sim
