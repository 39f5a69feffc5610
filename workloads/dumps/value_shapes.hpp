#pragma once

#include <cstdint>

#include "sim/request.hpp"

// The model knows a collection by one count and one length. These pick the pair that takes the memory of the real one.
namespace evictsim::workloads {

/// The lengths of a collection's fields, or of its values.
struct ElementLengths {
  std::uint64_t count = 0;
  std::uint64_t total = 0;
  std::uint64_t longest = 0;
  std::uint64_t allocated = 0;  ///< If each has a block of its own.

  void add(std::uint64_t length);
};

/// A collection that the dump lists element by element. `lot`, from 0 to 1, decides between two lengths where the
/// truth lies between them; over many keys with evenly spread lots, the errors cancel.
[[nodiscard]] sim::ValueShape listed_shape(sim::ValueType type, const ElementLengths& values,
                                           const ElementLengths& fields, double lot);

/// A collection whose elements take `content_bytes` of ziplists or listpacks.
[[nodiscard]] sim::ValueShape packed_shape(sim::ValueType type, std::uint64_t elements, std::uint64_t content_bytes,
                                           double lot);

/// Stands in for a type that the model lacks.
[[nodiscard]] sim::ValueShape opaque_shape(std::uint64_t bytes);

/// What the upstream allocator hands out.
[[nodiscard]] std::uint64_t block_bytes(std::uint64_t size);

}  // namespace evictsim::workloads
