#include "workloads/dumps/value_shapes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/allocator.hpp"

namespace evictsim::workloads {
namespace {

/// From here on, a count is fine enough to make up what the length cannot, and far above any limit on compact forms.
constexpr std::uint64_t many_elements = 2000;
constexpr std::uint64_t listpack_frame = 7;

template <class Number>
Number saturated(std::uint64_t number) {
  return static_cast<Number>(std::min<std::uint64_t>(number, std::numeric_limits<Number>::max()));
}

std::uint64_t string_header(std::uint64_t length) { return sim::sds_size(saturated<std::uint32_t>(length)) - length; }
std::uint64_t string_block(std::uint64_t length) { return block_bytes(length + string_header(length)); }

std::uint64_t packed_length(std::uint64_t entry_bytes) {
  const std::uint64_t overhead = entry_bytes <= 66 ? 2 : entry_bytes <= 128 ? 3 : 4;
  return entry_bytes - std::min(entry_bytes, overhead);
}

/// Whether to take `other` in place of `first`, so as to give `truth` on average.
bool lot_falls_on_other(double first, double other, double truth, double lot) {
  return first != other && lot < (truth - first) / (other - first);
}

std::uint32_t element_length(std::uint64_t length) {
  return std::min(saturated<std::uint32_t>(length), sim::max_element_bytes);
}

}  // namespace

std::uint64_t block_bytes(std::uint64_t size) {
  return sim::allocated(sim::Allocator::jemalloc, {saturated<std::uint32_t>(size)}).count;
}

void ElementLengths::add(std::uint64_t length) {
  ++count;
  total += length;
  longest = std::max(longest, length);
  allocated += string_block(length);
}

sim::ValueShape listed_shape(sim::ValueType type, const ElementLengths& values, const ElementLengths& fields,
                             double lot) {
  std::uint64_t count = std::max<std::uint64_t>(values.count, 1);
  const auto field = saturated<std::uint8_t>((fields.total + count / 2) / count);
  std::uint64_t length = (values.total + count / 2) / count;

  const auto block = static_cast<double>(string_block(length));
  const double field_block = fields.count == 0 ? 0 : static_cast<double>(string_block(field));
  const double truth =
      static_cast<double>(values.allocated + fields.allocated) / static_cast<double>(count) - field_block;
  if (count >= many_elements) {
    constexpr double node_and_bucket = 32;
    const double rest = field_block + node_and_bucket;
    count = std::llround(static_cast<double>(count) * (truth + rest) / (block + rest));
  } else if (truth != block) {
    std::uint64_t other = string_block(length) - string_header(length) + 1;
    if (truth < block)
      for (other = length; other > 0 && string_block(other) == string_block(length);) other -= 1 + other / 16;
    if (lot_falls_on_other(block, static_cast<double>(string_block(other)), truth, lot)) length = other;
  }
  const std::uint64_t longest = std::max(values.longest, fields.longest);
  return {.value_bytes = element_length(std::min(length, longest)),
          .elements = saturated<std::uint32_t>(count),
          .field_bytes = field,
          .type = type,
          .longest_bytes = saturated<std::uint16_t>(longest)};
}

sim::ValueShape packed_shape(sim::ValueType type, std::uint64_t elements, std::uint64_t content_bytes, double lot) {
  elements = std::max<std::uint64_t>(elements, 1);
  std::uint64_t each = std::max<std::uint64_t>(content_bytes / elements, 1);
  const auto block = [](std::uint64_t content) { return static_cast<double>(block_bytes(listpack_frame + content)); };
  if (elements >= many_elements && type == sim::ValueType::list)
    elements = content_bytes / each;
  else if (lot_falls_on_other(block(elements * each), block(elements * (each + 1)), block(content_bytes), lot))
    ++each;

  // Only the sum counts while the value stays packed, so the block is not searched for how it divides.
  constexpr std::uint64_t modelled_score = 4;
  const std::uint8_t field = type == sim::ValueType::hash ? saturated<std::uint8_t>(packed_length(each / 2)) : 0;
  if (type == sim::ValueType::hash) each -= std::min<std::uint64_t>(each, field + 2);
  if (type == sim::ValueType::sorted_set) each -= std::min(each, modelled_score);
  return {.value_bytes = element_length(packed_length(each)),
          .elements = saturated<std::uint32_t>(std::max<std::uint64_t>(elements, 1)),
          .field_bytes = field,
          .type = type};
}

sim::ValueShape opaque_shape(std::uint64_t bytes) {
  constexpr std::uint32_t entry_bytes = 32;
  return {.value_bytes = entry_bytes - 2,
          .elements = saturated<std::uint32_t>(bytes / entry_bytes + 1),
          .type = sim::ValueType::list};
}

}  // namespace evictsim::workloads
