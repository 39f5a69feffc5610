#include "sim/collection_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace evictsim::sim {
namespace {

/// A member of an integer set that has outgrown its block is held as text; this is the longest for each width.
constexpr std::uint32_t digits_of_width(std::uint32_t width) { return width <= 2 ? 5 : width <= 4 ? 10 : 19; }

constexpr bool has_table(Encoding encoding) {
  return encoding == Encoding::hash || encoding == Encoding::set || encoding == Encoding::sorted_set;
}

constexpr Bytes longest_part(const ValueShape& value) {
  const std::int64_t field = value.type == ValueType::hash ? value.field_bytes : 0;
  return {std::max<std::int64_t>({value.value_bytes, field, value.longest_bytes})};
}

constexpr std::uint8_t field_or_score_bytes(const ValueShape& value) {
  return value.type == ValueType::sorted_set ? value.score_bytes() : value.field_bytes;
}

constexpr bool is_set(ValueType type) { return type == ValueType::set || type == ValueType::integer_set; }

Entry with_collection(Entry entry, const ValueShape& value, Encoding encoding) {
  const bool as_text = value.type == ValueType::integer_set && encoding != Encoding::integer_set;
  entry.set_encoding(encoding);
  entry.set_collection({.elements = std::max(value.elements, 1U),
                        .element_bytes = as_text ? digits_of_width(value.value_bytes) : value.value_bytes,
                        .field_bytes = field_or_score_bytes(value)});
  return entry;
}

}  // namespace

ValueShape shape_of(const Entry& entry) {
  using enum ValueType;
  constexpr std::array types{string, integer,     small_integer, string, hash,       hash,
                             list,   integer_set, set,           set,    sorted_set, sorted_set};
  const ValueType type = types[std::to_underlying(entry.encoding())];
  if (!is_collection(type)) return {.value_bytes = entry.size, .type = type};
  // The longest part is not kept. A large form may owe itself to one, so it stays large.
  const std::uint16_t longest = has_table(entry.encoding()) ? std::numeric_limits<std::uint16_t>::max() : 0;
  const Collection held = entry.collection();
  return {held.element_bytes, held.elements, static_cast<std::uint8_t>(held.field_bytes), type, longest};
}

CollectionModel::CollectionModel(const Version& version, Allocator allocator, const Config& config)
    : version_{&version}, allocator_{allocator}, config_{config}, round_{allocator} {}

Encoding CollectionModel::encoding_for(const ValueShape& value) const {
  const auto fits = [&](std::int64_t entries, Bytes length) {
    return value.elements <= entries && longest_part(value) <= length;
  };
  if (value.type == ValueType::list) return Encoding::list;
  if (value.type == ValueType::hash)
    return fits(config_.hash_max_listpack_entries, config_.hash_max_listpack_value) ? Encoding::compact_hash
                                                                                    : Encoding::hash;
  if (value.type == ValueType::sorted_set)
    return fits(config_.zset_max_listpack_entries, config_.zset_max_listpack_value) ? Encoding::compact_sorted_set
                                                                                    : Encoding::sorted_set;
  if (value.type == ValueType::integer_set && value.elements <= config_.set_max_intset_entries)
    return Encoding::integer_set;
  const bool compact = version_->compact_sets && fits(config_.set_max_listpack_entries, config_.set_max_listpack_value);
  return compact ? Encoding::compact_set : Encoding::set;
}

Entry CollectionModel::loaded(Entry entry, const ValueShape& value) const {
  return with_collection(entry, value, encoding_for(value));
}

Entry CollectionModel::written(Entry entry, const ValueShape& value) const {
  return with_rehash(loaded(entry, value), value);
}

std::int64_t CollectionModel::first_table_members(const ValueShape& value) const {
  // A part that is too long ends the compact form at the first member; otherwise one member too many does.
  const auto on_conversion = [&](std::int64_t entries, Bytes length, std::int64_t if_too_long) {
    return longest_part(value) > length ? if_too_long : entries + 1;
  };
  const MemberTables& tables = version_->member_tables;
  if (value.type == ValueType::integer_set) return config_.set_max_intset_entries + 1;
  if (value.type == ValueType::hash && tables.presizes_hashes)
    return on_conversion(config_.hash_max_listpack_entries, config_.hash_max_listpack_value, 0);
  if (value.type == ValueType::set && version_->compact_sets)
    return on_conversion(config_.set_max_listpack_entries, config_.set_max_listpack_value, 0);
  if (value.type == ValueType::sorted_set && tables.presizes_sorted_sets)
    return on_conversion(config_.zset_max_listpack_entries, config_.zset_max_listpack_value,
                         std::min(value.elements, elements_per_command));
  return 0;
}

Entry CollectionModel::with_rehash(Entry entry, const ValueShape& value) const {
  if (!has_table(entry.encoding())) return entry;
  Collection held = entry.collection();
  held.unmoved = table_of(entry).unmoved_after_filling(first_table_members(value), held.elements, scramble(entry.hash));
  entry.set_collection(held);
  return entry;
}

void CollectionModel::use_members(Entry& entry, std::uint32_t lookups, std::uint32_t removed,
                                  std::uint64_t luck) const {
  if (!is_collection(entry.encoding())) return;
  Collection held = entry.collection();
  held.unmoved = table_of(entry).unmoved_after(held, lookups, luck);
  held.elements -= removed;
  entry.set_collection(held);
}

bool CollectionModel::append(Entry& entry, const ValueShape& more, std::uint64_t luck) const {
  ValueShape value = shape_of(entry);
  if (value.type != more.type && !(is_set(value.type) && is_set(more.type))) return false;

  const auto as_text = [&](const ValueShape& part) {
    const bool converts = part.type == ValueType::integer_set && value.type != more.type;
    return converts ? digits_of_width(part.value_bytes) : part.value_bytes;
  };
  const double share = more.elements / (static_cast<double>(value.elements) + more.elements);
  const auto mean = [&](double held, double added) { return std::lround(std::lerp(held, added, share)); };
  const bool all_integers = value.type == ValueType::integer_set && more.type == ValueType::integer_set;
  const auto elements = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(std::uint64_t{value.elements} + more.elements, Collection::max_elements));
  const ValueShape longest{std::max(as_text(value), as_text(more)), elements,
                           std::max(value.field_bytes, more.field_bytes),
                           value.type == more.type ? value.type : ValueType::set, more.longest_bytes};
  value = {all_integers ? longest.value_bytes : static_cast<std::uint32_t>(mean(as_text(value), as_text(more))),
           elements, static_cast<std::uint8_t>(mean(value.field_bytes, field_or_score_bytes(more))), longest.type};
  const Entry before = entry;
  // A large form never packs again.
  entry = with_collection(entry, value, std::max(entry.encoding(), encoding_for(longest)));
  if (has_table(before.encoding())) {
    Collection held = entry.collection();
    held.unmoved = table_of(entry).unmoved_after_adding(before.collection(), elements, luck);
    entry.set_collection(held);
  } else {
    entry = with_rehash(entry, longest);
  }
  return true;
}

std::int64_t CollectionModel::packed_size(std::int64_t length) const {
  if (!version_->listpacks) return length + (length <= 63 ? 1 : length <= 16383 ? 2 : 5) + (length <= 250 ? 1 : 5);
  const std::int64_t encoded = length + (length <= 63 ? 1 : length <= 4095 ? 2 : 5);
  return encoded + (encoded <= 127 ? 1 : encoded <= 16383 ? 2 : 3);
}

Bytes CollectionModel::packed_block(std::int64_t content) const {
  return round_((version_->listpacks ? 7 : 11) + content);
}

std::int64_t CollectionModel::elements_per_list_block(const Collection& list) const {
  const std::int64_t setting = config_.list_max_listpack_size;
  const std::int64_t limit = setting < 0 ? std::int64_t{2048} << -setting : 8192;
  const std::int64_t fitting = (limit - 12) / packed_size(list.element_bytes);
  return std::max<std::int64_t>(1, setting < 0 ? fitting : std::min(setting, fitting));
}

Bytes CollectionModel::list_bytes(const Collection& list) const {
  const std::int64_t element = packed_size(list.element_bytes);
  const std::int64_t per_block = elements_per_list_block(list);
  if (version_->compact_sets && list.elements <= per_block) return packed_block(element * list.elements);
  const Bytes link = round_(version_->listpacks ? 40 : 32);
  const std::int64_t rest = list.elements % per_block;
  return round_(40) + (link + packed_block(element * per_block)) * (list.elements / per_block) +
         (rest == 0 ? Bytes{} : link + packed_block(element * rest));
}

Bytes CollectionModel::skip_list_bytes(const Collection& sorted_set) const {
  constexpr std::int64_t level_size = 16;
  const bool holds_member = version_->key_layout >= KeyLayout::in_object;
  const std::int64_t member = sds_size(sorted_set.element_bytes);
  const std::int64_t node = holds_member ? 17 + member : 24;
  // Three nodes in four have one level, three in four of the rest have two, and so on.
  double mean_node = 0;
  double share = 0.75;
  for (std::int64_t levels = 1; levels <= 8; ++levels, share /= 4)
    mean_node += share * static_cast<double>(round_(node + level_size * levels).count);
  const Bytes head = round_(16) + round_(32) + round_(24 + level_size * version_->member_tables.skip_list_levels);
  return head + Bytes{std::llround(mean_node * sorted_set.elements)} +
         (holds_member ? Bytes{} : round_(member) * sorted_set.elements);
}

Bytes CollectionModel::bytes_of(const Entry& entry) const {
  const Collection held = entry.collection();
  const std::int64_t count = held.elements;
  const std::int64_t element = held.element_bytes;
  const std::int64_t field = held.field_bytes;
  const TableKind kind = version_->table;
  switch (entry.encoding()) {
    case Encoding::compact_hash: return packed_block(count * (packed_size(field) + packed_size(element)));
    case Encoding::compact_set: return packed_block(count * packed_size(element));
    case Encoding::compact_sorted_set: return packed_block(count * (packed_size(element) + field));
    case Encoding::integer_set: return round_(8 + count * element);
    case Encoding::list: return list_bytes(held);
    case Encoding::sorted_set: return table_of(entry).bytes(held) + skip_list_bytes(held);
    case Encoding::set: return table_of(entry).bytes(held) + round_(sds_size(element)) * count;
    default: break;
  }
  // Servers without a node for each field keep a short value in the field's block.
  const std::int64_t joined = sds_size(field) + std::max(sds_size(element), element + embedded_string_overhead);
  const Bytes pair = kind == TableKind::chained ? round_(sds_size(field)) + round_(sds_size(element))
                     : joined <= 128            ? round_(joined)
                                                : round_(sds_size(field) + 10) + round_(sds_size(element));
  return table_of(entry).bytes(held) + pair * count;
}

std::int64_t CollectionModel::parts_to_free(const Entry& entry) const {
  const Collection held = entry.collection();
  if (entry.encoding() == Encoding::list) return (held.elements - 1) / elements_per_list_block(held) + 1;
  return has_table(entry.encoding()) ? held.elements : 1;
}

}  // namespace evictsim::sim
