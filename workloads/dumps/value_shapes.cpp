#include "workloads/dumps/value_shapes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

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

std::uint64_t string_block(std::uint64_t length) {
  return block_bytes(sim::sds_size(saturated<std::uint32_t>(length)));
}

std::uint64_t packed_length(std::uint64_t entry_bytes) {
  const std::uint64_t overhead = entry_bytes <= 66 ? 2 : entry_bytes <= 128 ? 3 : 4;
  return entry_bytes - std::min(entry_bytes, overhead);
}

std::uint32_t element_length(std::uint64_t length) {
  return std::min(saturated<std::uint32_t>(length), sim::max_element_bytes);
}

}  // namespace

std::uint64_t block_bytes(std::uint64_t size) {
  return sim::allocated(sim::Allocator::jemalloc, {saturated<std::uint32_t>(size)}).count;
}

ShapeFitter::ShapeFitter(const sim::Version& version)
    : model_{version, sim::Allocator::jemalloc, default_config(version)} {}

bool ShapeFitter::lot_falls_on_other(double first, double other, double truth) {
  if (first == other) return false;
  lot_ += 0x9E3779B9;  // Steps of the golden ratio spread evenly over any run of keys.
  return lot_ * 0x1p-32 < (truth - first) / (other - first);
}

void ShapeFitter::add_field(std::uint64_t length) {
  fields_ = {fields_.count + 1, fields_.total + length};
  field_blocks_ += string_block(length);
  longest_ = std::max(longest_, length);
}

void ShapeFitter::add_value(std::uint64_t length) {
  const std::uint64_t last_byte = sim::sds_size(element_length(length)) - 1;
  const int dropped = std::max(3, static_cast<int>(std::bit_width(last_byte)) - 4);
  const std::size_t size_class = 8 * (dropped - 3) + (last_byte >> dropped);
  Lengths& lengths = values_[size_class];
  if (lengths.count == 0) classes_used_.push_back(size_class);
  lengths = {lengths.count + 1, lengths.total + length};
  longest_ = std::max(longest_, length);
}

sim::ValueShape ShapeFitter::listed(sim::ValueType type) {
  Lengths all;
  for (const std::size_t used : classes_used_) all = {all.count + values_[used].count, all.total + values_[used].total};
  sim::ValueShape shape{.elements = saturated<std::uint32_t>(std::max<std::uint64_t>(all.count, 1)),
                        .field_bytes = saturated<std::uint8_t>(fields_.mean()),
                        .type = type,
                        .longest_bytes = saturated<std::uint16_t>(longest_)};
  const auto bytes_at = [&](std::uint64_t length) {
    shape.value_bytes = element_length(length);
    return static_cast<double>(model_.key_bytes(0, shape, false).count);
  };
  double truth =
      static_cast<double>(field_blocks_) - static_cast<double>(fields_.count * string_block(shape.field_bytes));
  for (const std::size_t used : classes_used_) {
    const Lengths lengths = std::exchange(values_[used], {});
    truth += bytes_at(lengths.mean()) * static_cast<double>(lengths.count) / static_cast<double>(all.count);
  }
  const std::uint64_t mean = all.mean();
  const double at_mean = bytes_at(mean);
  if (all.count >= many_elements) {
    shape.elements = saturated<std::uint32_t>(std::llround(shape.elements * truth / at_mean));
  } else if (std::abs(truth - at_mean) > 0.002 * truth) {
    const std::uint64_t step = std::max<std::uint64_t>(8, std::bit_floor(mean) / 2);
    const std::uint64_t other = truth > at_mean ? std::min(mean + step, longest_) : mean - std::min(mean, step);
    const bool takes_other = lot_falls_on_other(at_mean, bytes_at(other), truth);
    shape.value_bytes = element_length(takes_other ? other : mean);
  }
  classes_used_.clear();
  fields_ = {};
  field_blocks_ = longest_ = 0;
  return shape;
}

sim::ValueShape ShapeFitter::packed(sim::ValueType type, std::uint64_t elements, std::uint64_t content_bytes) {
  elements = std::max<std::uint64_t>(elements, 1);
  std::uint64_t each = std::max<std::uint64_t>(content_bytes / elements, 1);
  const auto block = [](std::uint64_t content) { return static_cast<double>(block_bytes(listpack_frame + content)); };
  if (elements >= many_elements && type == sim::ValueType::list)
    elements = content_bytes / each;
  else if (lot_falls_on_other(block(elements * each), block(elements * (each + 1)), block(content_bytes)))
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
