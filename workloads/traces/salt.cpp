#include "workloads/traces/salt.hpp"

#include <sodium.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <stdexcept>

namespace evictsim::workloads {
namespace {

void start_sodium() {
  if (sodium_init() < 0) throw std::runtime_error{"the system has no source of random numbers"};
}

}  // namespace

Salt::Salt() {
  start_sodium();
  crypto_shorthash_keygen(key_.data());
  shuffle_slots();
}

Salt::Salt(std::string_view secret) {
  start_sodium();
  crypto_generichash(key_.data(), key_.size(), reinterpret_cast<const unsigned char*>(secret.data()), secret.size(),
                     nullptr, 0);
  shuffle_slots();
}

sim::KeyId Salt::hide(sim::KeyId key) const {
  static_assert(sizeof key_ == crypto_shorthash_KEYBYTES);
  std::array<unsigned char, crypto_shorthash_BYTES> hidden{};
  crypto_shorthash(hidden.data(), reinterpret_cast<const unsigned char*>(&key), sizeof key, key_.data());
  return std::bit_cast<sim::KeyId>(hidden);
}

void Salt::shuffle_slots() {
  std::vector<sim::KeyId> ranks(sim::cluster_slots);
  for (std::size_t slot = 0; slot < ranks.size(); ++slot) ranks[slot] = hide(sim::KeyId{~slot});
  slots_.resize(sim::cluster_slots);
  std::ranges::iota(slots_, 0);
  std::ranges::sort(slots_, {}, [&](std::uint16_t slot) { return ranks[slot]; });
}

}  // namespace evictsim::workloads
