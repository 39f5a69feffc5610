#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/memory_model.hpp"

namespace evictsim::workloads {

/// The model knows a collection by one count and one length. This picks the pair that takes the memory of the real one.
/// Where that lies between two lengths, keys take each in turn, so that the errors cancel.
class ShapeFitter {
 public:
  explicit ShapeFitter(const sim::Version& version);

  void add_field(std::uint64_t length);
  void add_value(std::uint64_t length);
  /// The collection of what was added since the last call.
  [[nodiscard]] sim::ValueShape listed(sim::ValueType type);

  /// A collection whose elements take `content_bytes` of ziplists or listpacks.
  [[nodiscard]] sim::ValueShape packed(sim::ValueType type, std::uint64_t elements, std::uint64_t content_bytes);

 private:
  struct Lengths {
    std::uint64_t count = 0;
    std::uint64_t total = 0;

    [[nodiscard]] std::uint64_t mean() const { return count == 0 ? 0 : (total + count / 2) / count; }
  };

  /// Under the upstream allocator, and under a system's, whose smallest classes are twice as far apart.
  using Weights = std::array<double, 2>;

  [[nodiscard]] Weights weigh(sim::ValueShape shape, std::uint64_t length) const;
  /// The length to give the elements of `shape`, whose mean is `mean`.
  std::uint64_t draw_length(const sim::ValueShape& shape, std::uint64_t mean, Weights truth);
  /// From 0 up to 1.
  double next_lot();
  /// Whether to take `other` in place of `first`, so as to give `truth` on average.
  bool lot_falls_on_other(double first, double other, double truth);

  std::array<sim::MemoryModel, 2> models_;
  std::uint32_t lot_ = 0;
  Lengths fields_;
  std::uint64_t field_blocks_ = 0;
  std::uint64_t longest_ = 0;
  std::array<Lengths, 256> values_{};  ///< By the allocator's class.
  std::vector<std::size_t> classes_used_;
};

/// Stands in for a type that the model lacks: a list of as many bytes and about as many entries, so that trims agree.
[[nodiscard]] sim::ValueShape opaque_shape(std::uint64_t bytes, std::uint64_t entries);

/// What the upstream allocator hands out.
[[nodiscard]] std::uint64_t block_bytes(std::uint64_t size);

}  // namespace evictsim::workloads
