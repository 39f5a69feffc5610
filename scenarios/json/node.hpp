#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "workloads/input_error.hpp"

namespace evictsim::scenarios::json {

inline constexpr std::size_t max_depth = 32;

/// A value in a parsed document that knows its place, so that any refusal can name it.
class Node {
 public:
  /// Allows comments and trailing commas. Refuses a repeated member, which would otherwise be lost in silence.
  [[nodiscard]] static Node parse(std::string_view edited, const std::string& file);
  /// A flag's value: JSON if it is that, else a string.
  [[nodiscard]] static Node from_flag(std::string_view text, const std::string& flag);

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_list() const;

  /// A string's content, or a number or a truth value as written.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json_text() const;
  /// A lone value counts as a list of one.
  [[nodiscard]] std::vector<Node> items() const;
  [[nodiscard]] std::vector<std::pair<std::string, Node>> members() const;

  /// What `parser` makes of text(). The std::invalid_argument that it may throw is given this place.
  [[nodiscard]] auto parsed(auto parser) const {
    return workloads::blaming(place_, [&] { return parser(text()); });
  }

  /// "shop.json: /settings/hz"
  [[nodiscard]] const std::string& place() const { return place_; }
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  Node(std::shared_ptr<const nlohmann::json> value, std::string place, bool is_root)
      : value_{std::move(value)}, place_{std::move(place)}, is_root_{is_root} {}
  [[nodiscard]] Node child(const nlohmann::json& value, std::string_view name) const;

  std::shared_ptr<const nlohmann::json> value_;
  std::string place_;
  bool is_root_;
};

// JSON is written as text, from the inside out. What does not fit on a line goes on indented lines.
using Members = std::vector<std::pair<std::string, std::string>>;
[[nodiscard]] std::string string_text(std::string_view text);
[[nodiscard]] std::string list_text(const std::vector<std::string>& items);
[[nodiscard]] std::string object_text(const Members& members);

}  // namespace evictsim::scenarios::json
