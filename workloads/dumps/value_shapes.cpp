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
    : models_{sim::MemoryModel{version, sim::Allocator::jemalloc, default_config(version)},
              sim::MemoryModel{version, sim::Allocator::jemalloc_system, default_config(version)}} {}

double ShapeFitter::next_lot() {
  lot_ += 0x9E3779B9;  // Steps of the golden ratio spread evenly over any run of keys.
  return lot_ * 0x1p-32;
}

bool ShapeFitter::lot_falls_on_other(double first, double other, double truth) {
  return first != other && next_lot() < (truth - first) / (other - first);
}

ShapeFitter::Weights ShapeFitter::weigh(sim::ValueShape shape, std::uint64_t length) const {
  shape.value_bytes = element_length(length);
  return {static_cast<double>(models_[0].key_bytes(0, shape, false).count),
          static_cast<double>(models_[1].key_bytes(0, shape, false).count)};
}

std::uint64_t ShapeFitter::draw_length(const sim::ValueShape& shape, std::uint64_t mean, Weights truth) {
  const Weights at_mean = weigh(shape, mean);
  const auto beyond_mean = [&](Weights weights) { return Weights{weights[0] - at_mean[0], weights[1] - at_mean[1]}; };
  const Weights gap = beyond_mean(truth);
  const std::uint64_t step = std::max<std::uint64_t>(8, std::bit_floor(mean) / 2);
  const std::uint64_t shorter = mean - std::min(mean, step);
  const std::uint64_t longer = std::min(mean + step, longest_);

  // A dump does not name its allocator. Where the two would disagree, a lot among three lengths can suit both.
  if (std::abs(gap[1] - gap[0]) > 0.01 * truth[0]) {
    const auto cross = [](Weights a, Weights b) { return a[0] * b[1] - a[1] * b[0]; };
    const Weights down = beyond_mean(weigh(shape, shorter));
    const Weights up = beyond_mean(weigh(shape, longer));
    if (const double area = cross(down, up); area != 0) {
      const double downs = cross(gap, up) / area;
      const double ups = cross(down, gap) / area;
      if (downs >= 0 && ups >= 0 && downs + ups <= 1) {
        const double lot = next_lot();
        return lot < downs ? shorter : lot < downs + ups ? longer : mean;
      }
    }
  }
  if (std::abs(gap[0]) <= 0.002 * truth[0]) return mean;
  const std::uint64_t other = gap[0] > 0 ? longer : shorter;
  return lot_falls_on_other(at_mean[0], weigh(shape, other)[0], truth[0]) ? other : mean;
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
  const double uneven_fields =
      static_cast<double>(field_blocks_) - static_cast<double>(fields_.count * string_block(shape.field_bytes));
  Weights truth{uneven_fields, uneven_fields};
  for (const std::size_t used : classes_used_) {
    const Lengths lengths = std::exchange(values_[used], {});
    const Weights weights = weigh(shape, lengths.mean());
    for (std::size_t i = 0; i < truth.size(); ++i)
      truth[i] += weights[i] * static_cast<double>(lengths.count) / static_cast<double>(all.count);
  }
  const bool has_many = all.count >= many_elements;
  shape.value_bytes = element_length(has_many ? all.mean() : draw_length(shape, all.mean(), truth));
  if (has_many)
    shape.elements = saturated<std::uint32_t>(std::llround(shape.elements * truth[0] / weigh(shape, all.mean())[0]));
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
  const std::uint8_t field = type == sim::ValueType::hash ? saturated<std::uint8_t>(packed_length(each / 2)) : 0;
  if (type == sim::ValueType::hash) each -= std::min<std::uint64_t>(each, field + 2);
  if (type == sim::ValueType::sorted_set) each -= std::min<std::uint64_t>(each, sim::unknown_score_bytes);
  return {.value_bytes = element_length(packed_length(each)),
          .elements = saturated<std::uint32_t>(std::max<std::uint64_t>(elements, 1)),
          .field_bytes = field,
          .type = type};
}

sim::ValueShape opaque_shape(std::uint64_t bytes, std::uint64_t entries) {
  constexpr std::uint64_t usual_entry = 32;
  constexpr std::uint64_t largest_entry = 1024;  // Larger ones would leave the list's blocks part empty.
  const std::uint64_t each = entries < 16 ? usual_entry : std::clamp<std::uint64_t>(bytes / entries, 8, largest_entry);
  return {.value_bytes = element_length(packed_length(each)),
          .elements = saturated<std::uint32_t>(bytes / each + 1),
          .type = sim::ValueType::list};
}

}  // namespace evictsim::workloads
