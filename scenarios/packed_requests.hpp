#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sim/page_block.hpp"
#include "sim/request.hpp"

namespace evictsim::scenarios {

/// Cuts small pieces from huge pages, which the system supplies several times faster than small ones. A page is freed
/// with the last of its pieces.
class PieceStore {
 public:
  using Word = std::uint32_t;

  /// Uninitialised.
  [[nodiscard]] std::shared_ptr<Word> take(std::size_t words);

 private:
  std::shared_ptr<sim::PageBlock> page_;
  std::span<Word> unused_;
};

/// A stretch of requests, held without the parts that are the same in all of them. In most traces that is two thirds.
class PackedRequests {
 public:
  /// There must be at least one.
  PackedRequests(std::span<const sim::Request> requests, PieceStore& store);

  void unpack(std::vector<sim::Request>& requests) const;
  [[nodiscard]] Bytes bytes() const;

 private:
  using Word = PieceStore::Word;

  sim::Request first_;
  std::size_t count_;
  std::vector<std::uint8_t> varying_;  // Which of a request's words are kept.
  std::shared_ptr<Word> columns_;      // One for each of those, end to end.
};

}  // namespace evictsim::scenarios
