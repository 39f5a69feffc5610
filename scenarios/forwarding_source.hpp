#pragma once

#include <memory>

#include "workloads/request_source.hpp"

namespace evictsim::scenarios {

/// A source that is another one, but for what a subclass overrides.
class ForwardingSource : public workloads::RequestSource {
 public:
  explicit ForwardingSource(std::unique_ptr<workloads::RequestSource> inner) : inner_{std::move(inner)} {}

  std::span<const sim::Request> next_batch() override { return inner_->next_batch(); }
  std::span<const sim::StoredKey> next_stored_keys() override { return inner_->next_stored_keys(); }
  [[nodiscard]] std::vector<std::string> family_names() const override { return inner_->family_names(); }
  [[nodiscard]] Duration unix_time_at_zero() const override { return inner_->unix_time_at_zero(); }
  [[nodiscard]] std::optional<double> progress() const override { return inner_->progress(); }
  [[nodiscard]] std::vector<std::string> notes() const override { return inner_->notes(); }

 private:
  std::unique_ptr<workloads::RequestSource> inner_;
};

}  // namespace evictsim::scenarios
