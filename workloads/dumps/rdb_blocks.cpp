#include "workloads/dumps/rdb_blocks.hpp"

#include <array>
#include <utility>

namespace evictsim::workloads {
namespace {

constexpr std::uint64_t largest_walked_block = 64 << 20;
constexpr std::string_view damaged_block = "a packed collection is damaged";

std::uint8_t byte_at(const RdbInput& input, std::string_view block, std::size_t at) {
  if (at >= block.size()) input.fail(damaged_block);
  return static_cast<std::uint8_t>(block[at]);
}

std::size_t ziplist_entry_end(const RdbInput& input, std::string_view block, std::size_t at) {
  at += byte_at(input, block, at) < 254 ? 1 : 5;
  const std::uint8_t form = byte_at(input, block, at);
  if (form < 0x40) return at + 1 + form;
  if (form < 0x80) return at + 2 + (big_endian_number(block.substr(at, 2)) & 0x3FFF);
  if (form < 0xC0) return at + 5 + big_endian_number(block.substr(at + 1, 4));
  constexpr std::array integer_bytes{2, 4, 8, 3};
  return at + 1 + (form <= 0xF0 ? integer_bytes[(form >> 4) & 3] : form == 0xFE ? 1 : 0);
}

std::size_t listpack_entry_end(const RdbInput& input, std::string_view block, std::size_t at) {
  const std::uint8_t form = byte_at(input, block, at);
  const std::size_t size = form < 0x80    ? 1
                           : form < 0xC0  ? 1 + (form & 0x3F)
                           : form < 0xE0  ? 2
                           : form < 0xF0  ? 2 + (big_endian_number(block.substr(at, 2)) & 0xFFF)
                           : form == 0xF0 ? 5 + little_endian_number(block.substr(at + 1, 4))
                           : form < 0xF4  ? form - 0xF0 + 2
                                          : 9;
  return at + size + (size <= 127 ? 1 : size < 16383 ? 2 : size < 2097151 ? 3 : 4);
}

}  // namespace

Packed read_packed(RdbInput& input, PackedForm form) {
  constexpr std::uint64_t uncounted = 65535;
  const std::size_t header_bytes = form == PackedForm::ziplist ? 10 : 6;  // Its last two count the entries.
  const RdbString head = input.open_string();
  if (head.length <= header_bytes) input.fail(damaged_block);
  const bool may_be_uncounted = head.length > 2 * uncounted && head.length <= largest_walked_block;
  const std::string_view bytes = input.text(head, may_be_uncounted ? head.length : header_bytes);
  Packed packed{little_endian_number(bytes.substr(header_bytes - 2, 2)), head.length - header_bytes - 1};
  if (packed.entries != uncounted) return packed;

  if (head.length > largest_walked_block) input.fail("a packed collection is larger than the limit of 64 MB");
  const auto entry_end = form == PackedForm::ziplist ? ziplist_entry_end : listpack_entry_end;
  packed.entries = 0;
  for (std::size_t at = header_bytes; byte_at(input, bytes, at) != 0xFF; ++packed.entries)
    at = entry_end(input, bytes, at);
  return packed;
}

sim::ValueShape read_integer_set(RdbInput& input) {
  constexpr std::size_t header_bytes = 8;
  const RdbString head = input.open_string();
  if (head.length < header_bytes) input.fail(damaged_block);
  const std::string_view header = input.text(head, header_bytes);
  const auto width = static_cast<std::uint32_t>(little_endian_number(header.substr(0, 4)));
  const auto count = static_cast<std::uint32_t>(little_endian_number(header.substr(4, 4)));
  if ((width != 2 && width != 4 && width != 8) || header_bytes + std::uint64_t{width} * count != head.length)
    input.fail(damaged_block);
  return {.value_bytes = width, .elements = count, .type = sim::ValueType::integer_set};
}

std::uint64_t read_zipmap(RdbInput& input, ShapeFitter& shapes) {
  const RdbString head = input.open_string();
  if (head.length > largest_walked_block) input.fail(damaged_block);
  const std::string_view bytes = input.text(head, head.length);
  std::size_t at = 1;
  const auto next_length = [&] -> std::uint64_t {
    const std::uint8_t lead = byte_at(input, bytes, at++);
    return lead < 254 ? lead : little_endian_number(bytes.substr(std::exchange(at, at + 4), 4));
  };
  std::uint64_t count = 0;
  for (; byte_at(input, bytes, at) != 0xFF; ++count) {
    const std::uint64_t field = next_length();
    at += field;
    const std::uint64_t value = next_length();
    at += 1 + value + byte_at(input, bytes, at);  // That byte counts the unused ones after the value.
    shapes.add_field(field);
    shapes.add_value(value);
  }
  return count;
}

}  // namespace evictsim::workloads
