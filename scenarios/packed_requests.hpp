#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/request.hpp"

namespace evictsim::scenarios {

/// A stretch of requests, held without the parts that are the same in all of them. In most traces that is two thirds.
class PackedRequests {
 public:
  /// There must be at least one.
  explicit PackedRequests(std::span<const sim::Request> requests);

  void unpack(std::vector<sim::Request>& requests) const;
  [[nodiscard]] Bytes bytes() const;

 private:
  using Word = std::uint32_t;

  sim::Request first_;
  std::size_t count_;
  std::vector<std::uint8_t> varying_;  // Which of a request's words are kept.
  std::vector<Word> columns_;          // One for each of those, end to end.
};

}  // namespace evictsim::scenarios
