#pragma once

#include <chrono>
#include <cstdint>
#include <utility>

#include "sim/ordered_table.hpp"
#include "sim/request.hpp"
#include "sim/units.hpp"

namespace evictsim::sim {

struct KeyAddress {
  Hash hash = no_hash;
  std::size_t database = 0;  ///< A whole word: with padding, GCC passes the pair through memory, and stalls on it.
};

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

/// `Width` bits of a word, from bit `Shift`. With the language's own bit-fields, GCC builds a slot in memory piece by
/// piece and stalls on reading it back; whole words stay in registers.
template <class Word, int Shift, int Width>
struct Bits {
  static constexpr Word mask = (Word{1} << Width) - 1;
  static constexpr Word get(Word word) { return word >> Shift & mask; }
  static constexpr void set(Word& word, Word value) { word = (word & ~(mask << Shift)) | (value & mask) << Shift; }
};

/// Arrivals in a table are numbered, coarsely and with wrap-around, to tell which key of a chain is at its head.
inline constexpr std::uint32_t arrival_mask = (1U << 21) - 1;

constexpr bool arrived_later(std::uint32_t arrival, std::uint32_t than) {
  return ((than - arrival) & arrival_mask) > arrival_mask / 2;
}

/// A key's place in a bucketed table's chain is kept up to this. Longer chains are rarer than one in 100,000.
inline constexpr std::uint32_t last_place = 63;

/// All that is kept of a collection.
struct Collection {
  static constexpr std::uint32_t max_elements = (1U << 31) - 1;
  static constexpr std::uint32_t none_moved = 7;

  std::uint32_t elements = 0;
  std::uint32_t element_bytes = 0;  ///< From 32 KB on it is kept in steps of 512.
  std::uint32_t field_bytes = 0;
  std::uint32_t unmoved = 0;  ///< The sevenths of its own table that an unfinished rehash has yet to move.
};

/// A key in the main table.
struct Entry {
  Hash hash = no_hash;
  std::uint32_t stamp = 0;  ///< See Stamps.
  std::uint32_t size = 0;   ///< A string's length, or most of a Collection.
  /// The key's place, above a collection's elements, a grown string's spare room, or any other string's arrival.
  std::uint32_t details = 0;
  std::uint32_t traits = 0;

  static Entry of(Hash hash, std::uint32_t key_bytes, std::uint32_t family) {
    std::uint32_t traits = 0;
    KeyBytes::set(traits, key_bytes);
    Family::set(traits, family);
    return {.hash = hash, .traits = traits};
  }

  [[nodiscard]] std::uint32_t key_bytes() const { return KeyBytes::get(traits); }
  [[nodiscard]] std::uint16_t family() const { return static_cast<std::uint16_t>(Family::get(traits)); }
  [[nodiscard]] Encoding encoding() const { return static_cast<Encoding>(ValueEncoding::get(traits)); }
  [[nodiscard]] bool has_ttl() const { return HasTtl::get(traits) != 0; }
  /// The table's own note: in a compact one, that the key has a node; in a bucketed one, that it came during a rehash.
  [[nodiscard]] bool mark() const { return Mark::get(traits) != 0; }
  void set_encoding(Encoding encoding) { ValueEncoding::set(traits, std::to_underlying(encoding)); }
  void set_has_ttl(bool has) { HasTtl::set(traits, has); }
  void set_mark(bool mark) { Mark::set(traits, mark); }

  [[nodiscard]] Collection collection() const {
    const std::uint32_t length = ElementBytes::get(size);
    return {.elements = HighElements::get(size) * (Count::mask + 1) + Count::get(details),
            .element_bytes = length < exact_lengths ? length : (length - exact_lengths) * length_step,
            .field_bytes = FieldBytes::get(size),
            .unmoved = Unmoved::get(size)};
  }
  void set_collection(const Collection& collection) {
    const std::uint32_t elements = std::min(collection.elements, Collection::max_elements);
    const std::uint32_t length = std::min(collection.element_bytes, max_element_bytes);
    Count::set(details, elements);
    HighElements::set(size, elements / (Count::mask + 1));
    ElementBytes::set(size, length < exact_lengths ? length : exact_lengths + length / length_step);
    FieldBytes::set(size, collection.field_bytes);
    Unmoved::set(size, collection.unmoved);
  }
  /// What a read copies out.
  [[nodiscard]] std::uint32_t reply_bytes() const {
    return is_collection(encoding()) ? collection().element_bytes : size;
  }

  [[nodiscard]] std::uint32_t spare_room() const {
    return encoding() == Encoding::grown_string ? Count::get(details) : 0;
  }
  /// Room past the 64 MB that fit lies in the same size class.
  void set_spare_room(std::uint32_t bytes) { Count::set(details, std::min(bytes, Count::mask)); }

  [[nodiscard]] bool knows_arrival() const { return encoding() < Encoding::grown_string; }
  [[nodiscard]] std::uint32_t arrival() const { return knows_arrival() ? Count::get(details) : 0; }
  void set_arrival(std::uint32_t arrival) { Count::set(details, knows_arrival() ? arrival : details); }
  [[nodiscard]] std::uint32_t place() const { return Place::get(details); }
  void set_place(std::uint32_t place) { Place::set(details, std::min(place, last_place)); }

 private:
  static constexpr std::uint32_t exact_lengths = 1 << 15;
  static constexpr std::uint32_t length_step = 512;
  using ElementBytes = Bits<std::uint32_t, 0, 16>;
  using FieldBytes = Bits<std::uint32_t, 16, 8>;
  using HighElements = Bits<std::uint32_t, 24, 5>;
  using Unmoved = Bits<std::uint32_t, 29, 3>;
  using Count = Bits<std::uint32_t, 0, 26>;
  using Place = Bits<std::uint32_t, 26, 6>;
  using KeyBytes = Bits<std::uint32_t, 0, 14>;
  using Family = Bits<std::uint32_t, 14, 12>;
  using HasTtl = Bits<std::uint32_t, 26, 1>;
  using Mark = Bits<std::uint32_t, 27, 1>;
  using ValueEncoding = Bits<std::uint32_t, 28, 4>;
  static_assert(KeyBytes::mask == max_key_bytes && Family::mask + 1 == max_families);
};
static_assert(sizeof(Entry) == 24);

/// A key in the TTL table.
struct TtlEntry {
  Hash hash = no_hash;
  std::uint64_t traits = 0;

  [[nodiscard]] Deadline deadline() const { return first_deadline + std::chrono::milliseconds{Due::get(traits)}; }
  [[nodiscard]] std::uint32_t arrival() const { return static_cast<std::uint32_t>(Arrival::get(traits)); }
  [[nodiscard]] bool mark() const { return Mark::get(traits) != 0; }
  void set_deadline(Deadline deadline) { Due::set(traits, (deadline - first_deadline).count()); }
  void set_arrival(std::uint32_t arrival) { Arrival::set(traits, arrival); }
  void set_mark(bool mark) { Mark::set(traits, mark); }
  // No table needs both an arrival and a place.
  [[nodiscard]] std::uint32_t place() const { return arrival(); }
  void set_place(std::uint32_t place) { set_arrival(std::min(place, last_place)); }

 private:
  using Mark = Bits<std::uint64_t, 0, 1>;
  using Arrival = Bits<std::uint64_t, 1, 21>;
  using Due = Bits<std::uint64_t, 22, 42>;
};

}  // namespace evictsim::sim
