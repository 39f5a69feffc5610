#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "sim/request.hpp"

namespace evictsim::workloads {

/// Where a command has its keys, values and times. KEY comes first unless said otherwise.
enum class Syntax : std::uint8_t {
  none,            ///< It touches no key.
  flush,           ///< It touches every key.
  key,             ///< KEY ...
  keys,            ///< KEY...
  keys_timeout,    ///< KEY... TIMEOUT
  counted_keys,    ///< N KEY... ...
  value,           ///< KEY VALUE
  set,             ///< KEY VALUE [NX|XX] [GET] [EX|PX|EXAT|PXAT TIME|KEEPTTL]
  time_value,      ///< KEY TIME VALUE
  key_values,      ///< (KEY VALUE)...
  get_set,         ///< KEY VALUE, read first.
  get_del,         ///< KEY, read first.
  get_expire,      ///< KEY [EX|PX|EXAT|PXAT TIME|PERSIST]
  time,            ///< KEY TIME
  offset_value,    ///< KEY OFFSET VALUE
  bit_offset,      ///< KEY OFFSET BIT
  bit_fields,      ///< KEY (GET|SET|INCRBY TYPE [#]OFFSET ...)...
  members,         ///< KEY MEMBER...
  field_values,    ///< KEY (FIELD VALUE)...
  scored_members,  ///< KEY [OPTION...] (SCORE MEMBER)...
  last_member,     ///< KEY ... MEMBER
  count,           ///< KEY [COUNT]
  range,           ///< KEY START STOP
  rank_range,      ///< KEY START STOP, of those to remove.
  score_range,     ///< KEY MIN MAX, of those to remove.
  move,            ///< SOURCE DESTINATION ...
  rename,          ///< SOURCE DESTINATION
  copy,            ///< SOURCE DESTINATION [REPLACE]
  store,           ///< DESTINATION SOURCE...
  counted_store,   ///< DESTINATION N SOURCE... ...
  range_store,     ///< DESTINATION SOURCE ...
  stream_add,      ///< KEY [NOMKSTREAM] [MAXLEN|MINID [=|~] BOUND [LIMIT N]] ID (FIELD VALUE)...
  stream_trim,     ///< KEY MAXLEN [=|~] N ...
  stream_read,     ///< ... STREAMS KEY... ID...
};

/// A command that a trace may name: Redis's, memcached's, or a word for what the model does.
struct RecordedCommand {
  std::string_view name;
  Syntax syntax = Syntax::none;
  sim::Command command = sim::Command::get;
  sim::ValueType type = sim::ValueType::string;
  sim::Condition condition = sim::Condition::always;
  bool keeps_ttl = false;
  bool in_milliseconds = false;
  bool is_deadline = false;
};

/// Whether `text` is the lower-case `word` in any letter case.
[[nodiscard]] inline bool is_spelling_of(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, [](char a, char b) { return (a | ' ') == (b | ' '); });
}

/// In any letter case; null if unknown. Loads eight bytes from the start of `name`, however short it is.
[[nodiscard]] const RecordedCommand* find_command(std::string_view name);

}  // namespace evictsim::workloads
