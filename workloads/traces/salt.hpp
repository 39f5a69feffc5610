#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/request.hpp"

namespace evictsim::workloads {

/// Hides which keys a trace holds. Ids go through SipHash, so knowing some keys does not help to guess others.
class Salt {
 public:
  /// A random one.
  Salt();
  /// The same secret gives the same ids.
  explicit Salt(std::string_view secret);

  [[nodiscard]] sim::KeyId hide(sim::KeyId key) const;
  /// A slot is 14 bits of an unsalted hash, enough to confirm a guessed key. Slots are shuffled, so keys that share one
  /// still do.
  [[nodiscard]] std::uint16_t hide_slot(std::uint16_t slot) const { return slots_[slot]; }

 private:
  void shuffle_slots();

  std::array<unsigned char, 16> key_{};
  std::vector<std::uint16_t> slots_;
};

}  // namespace evictsim::workloads
