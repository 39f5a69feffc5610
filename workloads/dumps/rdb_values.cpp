#include "workloads/dumps/rdb_values.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/dumps/rdb_blocks.hpp"
#include "workloads/dumps/rdb_codes.hpp"
#include "workloads/plain_numbers.hpp"

namespace evictsim::workloads {
namespace {

using sim::ValueType;

constexpr std::size_t timestamp_bytes = 8;
constexpr std::size_t stream_id_bytes = 16;

class ValueReader {
 public:
  ValueReader(RdbInput& input, ShapeFitter& shapes, DumpEntry& entry) : input_{input}, shapes_{shapes}, entry_{entry} {}

  void string() {
    constexpr std::uint64_t longest_integer = 20;
    const RdbString head = input_.open_string();
    ValueType type = string_type(head.integer);
    if (!head.integer && !head.compressed && head.length <= longest_integer)
      type = string_type(server_integer(input_.take(head.stored)));
    else
      input_.skip(head.stored);
    // A server can be set to take longer strings than the model does.
    if (head.length > sim::max_value_bytes) return opaque(DumpType::string, 1, head.length);
    finish(DumpType::string, 1, {.value_bytes = static_cast<std::uint32_t>(head.length), .type = type});
  }

  /// A count, then that many elements, each with what `before` and `after` step over.
  void listed(ValueType type, auto before, auto after) {
    const std::uint64_t count = input_.length();
    for (std::uint64_t left = count; left > 0; --left) {
      before();
      if (type == ValueType::hash) shapes_.add_field(input_.skip_string());
      shapes_.add_value(input_.skip_string());
      after();
    }
    finish(dump_type_of(type), count, shapes_.listed(type));
  }

  void packed(ValueType type, Packed content, std::uint64_t entries_per_element = 1) {
    const std::uint64_t elements = content.entries / entries_per_element;
    finish(dump_type_of(type), elements, shapes_.packed(type, elements, content.content_bytes));
  }

  void list_of_blocks(PackedForm form, bool has_containers) {
    constexpr std::uint64_t plain_container = 1;
    Packed all;
    for (std::uint64_t left = input_.length(); left > 0; --left) {
      const bool is_plain = has_containers && input_.length() == plain_container;
      const Packed node = is_plain ? Packed{1, input_.skip_string()} : read_packed(input_, form);
      all = {all.entries + node.entries, all.content_bytes + node.content_bytes};
    }
    packed(ValueType::list, all);
  }

  void integer_set() {
    const sim::ValueShape shape = read_integer_set(input_);
    finish(DumpType::set, shape.elements, shape);
  }

  void zipmap() {
    const std::uint64_t count = read_zipmap(input_, shapes_);
    finish(DumpType::hash, count, shapes_.listed(ValueType::hash));
  }

  void stream(RdbType form) {
    // In memory: the stream and its tree; a tree node for each block; a pending entry in two trees.
    constexpr std::uint64_t fixed_bytes = 160;
    constexpr std::uint64_t node_bytes = 48;
    constexpr std::uint64_t pending_bytes = 88;
    const bool has_counts = form >= RdbType::stream_with_counts;
    std::uint64_t bytes = fixed_bytes;
    for (std::uint64_t blocks = input_.length(); blocks > 0; --blocks) {
      input_.skip_string();
      bytes += node_bytes + block_bytes(input_.skip_string());
    }
    const std::uint64_t entries = input_.length();
    input_.skip_lengths(has_counts ? 7 : 2);
    for (std::uint64_t groups = input_.length(); groups > 0; --groups) {
      bytes += fixed_bytes + input_.skip_string();
      input_.skip_lengths(has_counts ? 3 : 2);
      for (std::uint64_t pending = input_.length(); pending > 0; --pending, bytes += pending_bytes) {
        input_.skip(stream_id_bytes + timestamp_bytes);
        input_.length();
      }
      for (std::uint64_t consumers = input_.length(); consumers > 0; --consumers) {
        bytes += fixed_bytes + input_.skip_string();
        input_.skip(timestamp_bytes * (form >= RdbType::stream_with_active_times ? 2 : 1));
        skip_stream_ids();
      }
      if (form >= RdbType::stream_with_released_entries) skip_stream_ids();
    }
    if (form >= RdbType::stream_with_producers) {
      input_.skip_lengths(2);
      for (std::uint64_t producers = input_.length(); producers > 0; --producers) {
        bytes += fixed_bytes + input_.skip_string();
        for (std::uint64_t ids = input_.length(); ids > 0; --ids) {
          bytes += node_bytes + input_.skip_string();
          input_.skip_lengths(2);
        }
      }
      input_.skip_lengths(2);
    }
    opaque(DumpType::stream, entries, bytes);
  }

  void array() {
    enum class Tag : std::uint8_t { text, integer, real, short_text };
    constexpr std::uint64_t fixed_bytes = 128;
    constexpr std::uint64_t slot_bytes = 8;  // Holds anything but a long text.
    const std::uint64_t count = input_.length();
    if (const bool has_cursor = input_.length() != 0; has_cursor) input_.length();
    std::uint64_t bytes = fixed_bytes;
    for (std::uint64_t left = count; left > 0; --left, bytes += slot_bytes) {
      input_.length();
      switch (Tag{input_.byte()}) {
        case Tag::text: bytes += block_bytes(input_.skip_string() + 2); break;
        case Tag::short_text: input_.skip_string(); break;
        case Tag::integer:
        case Tag::real: input_.skip(8); break;
        default: input_.fail("an array has an element of an unknown kind, so the dump is damaged");
      }
    }
    opaque(DumpType::array, count, bytes);
  }

  void opaque(DumpType type, std::uint64_t elements, std::uint64_t bytes) {
    finish(type, elements, opaque_shape(bytes, elements));
  }

 private:
  static DumpType dump_type_of(ValueType type) {
    return type == ValueType::hash   ? DumpType::hash
           : type == ValueType::list ? DumpType::list
           : type == ValueType::set  ? DumpType::set
                                     : DumpType::sorted_set;
  }

  void skip_stream_ids() {
    for (std::uint64_t ids = input_.length(); ids > 0; --ids) input_.skip(stream_id_bytes);
  }

  void finish(DumpType type, std::uint64_t elements, const sim::ValueShape& value) {
    entry_.type = type;
    entry_.elements = static_cast<std::int64_t>(std::min<std::uint64_t>(elements, UINT32_MAX));
    entry_.value = value;
  }

  RdbInput& input_;
  ShapeFitter& shapes_;
  DumpEntry& entry_;
};

}  // namespace

std::uint64_t skip_module_items(RdbInput& input) {
  enum class Item : std::uint8_t { end, signed_integer, unsigned_integer, single, real, text };
  for (std::uint64_t bytes = 0;; bytes += 8) {
    switch (Item{input.byte()}) {
      case Item::end: return bytes;
      case Item::signed_integer:
      case Item::unsigned_integer: input.length(); break;
      case Item::single: input.skip(4); break;
      case Item::real: input.skip(8); break;
      case Item::text: bytes += input.skip_string(); break;
      default: input.fail("a module's data has an item of an unknown kind, so the dump is damaged");
    }
  }
}

void read_rdb_value(RdbInput& input, std::uint8_t code, bool is_valkey, ShapeFitter& shapes, DumpEntry& entry) {
  using enum PackedForm;
  ValueReader read{input, shapes, entry};
  const auto nothing = [] {};
  const auto eight_bytes = [&] { input.skip(8); };
  const auto field_ttl = [&] { input.length(); };
  const auto text_score = [&] {
    constexpr std::uint8_t first_without_text = 253;  // Not a number, and the infinities.
    if (const std::uint8_t length = input.byte(); length < first_without_text) input.skip(length);
  };
  const RdbType type{code};
  if (is_valkey && type == RdbType::early_hash_with_ttls) return read.listed(ValueType::hash, nothing, eight_bytes);
  if (!is_valkey || type < RdbType::early_hash_with_ttls) {
    switch (type) {
      case RdbType::string: return read.string();
      case RdbType::list: return read.listed(ValueType::list, nothing, nothing);
      case RdbType::set: return read.listed(ValueType::set, nothing, nothing);
      case RdbType::sorted_set_with_text_scores: return read.listed(ValueType::sorted_set, nothing, text_score);
      case RdbType::sorted_set: return read.listed(ValueType::sorted_set, nothing, eight_bytes);
      case RdbType::hash: return read.listed(ValueType::hash, nothing, nothing);
      case RdbType::hash_with_ttls: input.skip(timestamp_bytes); [[fallthrough]];
      case RdbType::early_hash_with_ttls: return read.listed(ValueType::hash, field_ttl, nothing);
      case RdbType::hash_zipmap: return read.zipmap();
      case RdbType::hash_ziplist: return read.packed(ValueType::hash, read_packed(input, ziplist), 2);
      case RdbType::hash_listpack: return read.packed(ValueType::hash, read_packed(input, listpack), 2);
      case RdbType::hash_listpack_with_ttls: input.skip(timestamp_bytes); [[fallthrough]];
      case RdbType::early_hash_listpack_with_ttls: return read.packed(ValueType::hash, read_packed(input, listpack), 3);
      case RdbType::list_ziplist: return read.packed(ValueType::list, read_packed(input, ziplist));
      case RdbType::list_of_ziplists: return read.list_of_blocks(ziplist, false);
      case RdbType::list_of_listpacks: return read.list_of_blocks(listpack, true);
      case RdbType::integer_set: return read.integer_set();
      case RdbType::set_listpack: return read.packed(ValueType::set, read_packed(input, listpack));
      case RdbType::sorted_set_ziplist: return read.packed(ValueType::sorted_set, read_packed(input, ziplist), 2);
      case RdbType::sorted_set_listpack: return read.packed(ValueType::sorted_set, read_packed(input, listpack), 2);
      case RdbType::stream:
      case RdbType::stream_with_counts:
      case RdbType::stream_with_active_times:
      case RdbType::stream_with_producers:
      case RdbType::stream_with_released_entries: return read.stream(type);
      case RdbType::array: return read.array();
      case RdbType::module: input.length(); return read.opaque(DumpType::module, 1, skip_module_items(input));
      case RdbType::first_module_form:
        input.fail("a value is in the module format of Redis 4.0's release candidates, which only its module can read");
    }
  }
  input.fail(fmt::format(
      "a value has the unknown type {}; the dump is damaged, or from a server that extends the format", code));
}

}  // namespace evictsim::workloads
