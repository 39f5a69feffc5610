#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>

#include "sim/units.hpp"

namespace evictsim::sim {

/// A key's identity. Any distinct numbers will do: the server mixes them with its seed to place them in buckets.
enum class KeyId : std::uint64_t {};

inline constexpr int max_families = 4096;
inline constexpr int max_databases = 256;
inline constexpr int cluster_slots = 16384;
inline constexpr std::uint32_t max_key_bytes = 16383;
inline constexpr std::uint32_t max_value_bytes = 512 << 20;        // The server's own limit for a string.
inline constexpr std::uint32_t max_element_bytes = (1 << 24) - 1;  // The mean over a collection's elements.

/// What a request does to its key. Real commands map onto these, some onto two (GETDEL is get, then del).
enum class Command : std::uint8_t {
  get,        ///< GET, TOUCH, HGET, LRANGE...: counts a hit or a miss, and touches.
  peek,       ///< EXISTS, TTL, TYPE: counts a hit or a miss, and does not touch.
  set,        ///< SET: replaces the value and the TTL.
  update,     ///< INCR, SETRANGE, or a collection write that adds nothing. A shorter string grows to `value_bytes`.
  append,     ///< APPEND grows a string by `value_bytes`; RPUSH, HSET, SADD and ZADD add `elements`. Keeps the TTL.
  pop,        ///< LPOP, HDEL, SREM: removes `elements`, and the key with the last of them.
  trim,       ///< LTRIM: keeps at most `elements`.
  del,        ///< DEL
  unlink,     ///< UNLINK
  expire,     ///< EXPIRE: a TTL of zero or less deletes the key.
  persist,    ///< PERSIST
  flush_db,   ///< FLUSHDB, on every primary. Its key means nothing.
  flush_all,  ///< FLUSHALL, likewise.
};

inline constexpr int command_count = static_cast<int>(Command::flush_all) + 1;

constexpr bool is_read(Command command) { return command <= Command::peek; }
/// Such commands are refused when memory is short.
constexpr bool brings_value(Command command) { return command >= Command::set && command <= Command::append; }
constexpr bool is_flush(Command command) { return command >= Command::flush_db; }

/// The existence test of a write: SET NX and SET XX, or memcached's add and replace.
enum class Condition : std::uint8_t { always, if_absent, if_present };

enum class ValueType : std::uint8_t {
  string,
  integer,        ///< The decimal form of a 64-bit number; `value_bytes` is its digits.
  small_integer,  ///< 0 to 9,999, which some servers share between keys.
  hash,
  list,
  set,
  integer_set,  ///< A set of integers; `value_bytes` is the width of the widest: 2, 4 or 8.
  sorted_set,
};

constexpr bool is_collection(ValueType type) { return type >= ValueType::hash; }

/// What a sorted set's score is taken to need in the compact form: that of an integer up to 32,767.
inline constexpr std::uint8_t unknown_score_bytes = 4;

/// A value's size, which is all that the model knows of it.
struct ValueShape {
  std::uint32_t value_bytes = 0;  ///< A string's length, or the mean length of a collection's values or members.
  std::uint32_t elements = 1;     ///< Collections only.
  std::uint8_t field_bytes = 0;   ///< The mean length of a hash's fields, or the bytes that a packed score takes.
  ValueType type = ValueType::string;
  std::uint16_t longest_bytes =
      0;  ///< A collection's longest part, if known and capped: it can rule out a compact form.

  [[nodiscard]] constexpr std::uint8_t score_bytes() const {
    return field_bytes == 0 ? unknown_score_bytes : field_bytes;
  }

  friend bool operator==(const ValueShape&, const ValueShape&) = default;
};

/// What was known of a request's key when a recording was sampled. The misses of each kind are counted apart, as they
/// stand for those of hot keys that the sample lacks.
enum class SampleTag : std::uint8_t {
  none,
  hot,           ///< A read of one of the few dozen keys that the sample has asked for most of late,
  hottest,       ///< or of the very few at their head.
  traced_read,   ///< Every write of its key has been counted since the key was last deleted.
  traced_other,  ///< Any other request for such a key.
};

/// First for keys with no TTL, then for those with one, which alone a volatile policy evicts.
template <class Item>
using ByTtl = std::array<Item, 2>;

template <class Number>
struct ByTag {
  std::array<Number, std::to_underlying(SampleTag::traced_other) + 1> numbers{};

  auto& operator[](this auto& self, SampleTag tag) { return self.numbers[std::to_underlying(tag)]; }
  void add(const auto& other, Number times) {
    for (std::size_t tag = 0; tag < numbers.size(); ++tag)
      numbers[tag] += static_cast<Number>(other.numbers[tag]) * times;
  }
};

struct Request {
  Instant at;
  KeyId key{};
  Duration ttl{};  ///< Zero for none. On `update` and `append` it applies only if they create the key.
  ValueShape value;
  std::uint16_t key_bytes = 0;
  std::uint16_t family = 0;
  std::uint16_t slot = 0;  ///< The cluster slot of the key; read only when there are several primaries.
  std::uint8_t database = 0;
  Command command = Command::get;
  Condition condition : 2 = Condition::always;
  bool fill : 1 = false;             ///< A cache-aside `get`: on a miss the client writes `value` with `ttl`.
  bool keep_ttl : 1 = false;         ///< SET KEEPTTL
  bool fixed_deadline : 1 = false;   ///< The deadline is `at + ttl`, however late the write runs (EXPIREAT, PXAT).
  bool untimed : 1 = false;          ///< Preloading: the request takes no virtual time or CPU.
  bool tagged_with_ttl : 1 = false;  ///< Whether the sample took its key to have one.
  SampleTag tag = SampleTag::none;

  friend bool operator==(const Request&, const Request&) = default;
};
static_assert(sizeof(Request) == 48);

/// In place of the position of a key's next read.
inline constexpr std::uint32_t never_used = ~std::uint32_t{0};

/// A key as a dump holds it, for a warm start.
struct StoredKey {
  KeyId key{};
  ValueShape value;
  std::uint16_t key_bytes = 0;
  std::uint16_t family = 0;
  std::uint16_t slot = 0;
  std::uint8_t database = 0;
  std::optional<Instant> deadline;  ///< Before time zero if the key is already dead.
  std::optional<Duration> idle;     ///< At time zero.
  std::optional<std::uint8_t> lfu_counter;
};

}  // namespace evictsim::sim
