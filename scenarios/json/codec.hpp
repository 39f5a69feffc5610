#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "scenarios/json/node.hpp"
#include "sim/units.hpp"

// A codec says once how a value is read, written, validated by a schema and described. Small ones combine into large.
namespace evictsim::scenarios::json {

/// A field of an object, for the reference.
struct FieldDescription {
  std::string object;  ///< "scenario", "family", "event", "burst"...
  std::string name;
  std::string type;           ///< In words: "duration", "number from 0 to 1", "list of family".
  std::string default_value;  ///< As JSON; empty if it has none.
  std::string help;
};

/// The values that a codec accepts.
struct Form {
  std::string words;
  Members schema;
  std::vector<FieldDescription> fields;  ///< Of the objects within.
  bool has_free_members = false;         ///< An object, of which one member may change without the others.
};

template <class Value>
struct Codec {
  Form form;
  std::function<Value(const Node&)> read;
  std::function<std::string(const Value&)> write;  ///< Empty for no value.
};

[[nodiscard]] Codec<bool> truth();
[[nodiscard]] Codec<std::string> words(std::size_t longest);
[[nodiscard]] Codec<double> number(double min, double max);
[[nodiscard]] Codec<std::int64_t> count(std::int64_t min, std::int64_t max);
[[nodiscard]] Codec<Duration> duration(Duration shortest = {});
[[nodiscard]] Codec<Instant> instant();
[[nodiscard]] Codec<Bytes> size();
/// The position of a name in the list.
[[nodiscard]] Codec<std::size_t> choice(const std::vector<std::string_view>& names);

[[nodiscard]] Form list_form(const Form& item, std::size_t most);
[[nodiscard]] Form any_form(const std::vector<Form>& forms);
/// The same for names that differ only in letter case, '-', '_' and ' '.
[[nodiscard]] std::string folded(std::string_view name);
/// Finds a field or a choice by that. Fails at `node`, with the nearest name.
[[nodiscard]] std::size_t position_of(std::string_view name, const std::vector<std::string_view>& names,
                                      std::string_view kind, const Node& node);

/// The same JSON for another type, by static_cast.
template <class To, class From>
Codec<To> as(const Codec<From>& codec) {
  return {codec.form, [read = codec.read](const Node& node) { return static_cast<To>(read(node)); },
          [write = codec.write](const To& value) { return write(static_cast<From>(value)); }};
}

template <class Value>
Codec<std::optional<Value>> maybe(const Codec<Value>& codec) {
  return {codec.form, [read = codec.read](const Node& node) -> std::optional<Value> { return read(node); },
          [write = codec.write](const std::optional<Value>& value) { return value ? write(*value) : ""; }};
}

template <class Value>
Codec<std::vector<Value>> list_of(const Codec<Value>& codec, std::size_t most) {
  return {list_form(codec.form, most),
          [read = codec.read, most](const Node& node) {
            std::vector<Value> values;
            for (const Node& item : node.items()) {
              if (values.size() == most) node.fail("too many; the limit is " + std::to_string(most));
              values.push_back(read(item));
            }
            return values;
          },
          [write = codec.write](const std::vector<Value>& values) {
            std::vector<std::string> items;
            items.reserve(values.size());
            for (const Value& value : values) items.push_back(write(value));
            std::erase(items, "");
            return list_text(items);
          }};
}

enum class Need : std::uint8_t { optional, required };

struct FieldHeading {
  std::string_view name;
  std::string_view help;
  Form form;
  Need need = Need::optional;
};

template <class Owner>
struct Field : FieldHeading {
  std::function<void(Owner&, const Node&)> read;
  std::function<std::string(const Owner&)> write;
};

template <class Owner, class Value>
Field<Owner> field(std::string_view name, Value Owner::* member, const Codec<Value>& codec, std::string_view help,
                   Need need = Need::optional) {
  return {{name, help, codec.form, need},
          [member, read = codec.read](Owner& owner, const Node& node) { owner.*member = read(node); },
          [member, write = codec.write](const Owner& owner) { return write(owner.*member); }};
}

/// What an object's codec needs to know that does not depend on its C++ type.
struct Layout {
  std::vector<FieldHeading> fields;
  std::vector<std::string> defaults;  ///< As JSON, by field.

  [[nodiscard]] Form form(std::string_view name) const;
  /// Calls `take` with the position and the value of each member. `true` stands for an object with none.
  void read(const Node& node, const std::function<void(std::size_t, const Node&)>& take) const;
  /// Leaves out the values that are the defaults.
  [[nodiscard]] std::string write(const std::vector<std::string>& values) const;
};

template <class Owner>
Codec<Owner> object(std::string_view name, const std::vector<Field<Owner>>& fields) {
  const auto values_of = [fields](const Owner& owner) {
    std::vector<std::string> values;
    values.reserve(fields.size());
    for (const Field<Owner>& row : fields) values.push_back(row.write(owner));
    return values;
  };
  const Layout layout{.fields = {std::from_range, fields}, .defaults = values_of(Owner{})};
  return {layout.form(name),
          [layout, fields](const Node& node) {
            Owner owner{};
            layout.read(node, [&](std::size_t index, const Node& value) { fields[index].read(owner, value); });
            return owner;
          },
          [layout, values_of](const Owner& owner) { return layout.write(values_of(owner)); }};
}

/// A field that is present when `variant_of(owner)` holds its type of value.
template <class Owner, class Value>
Field<Owner> alternative(std::string_view name, auto variant_of, const Codec<Value>& codec, std::string_view help) {
  return {
      {name, help, codec.form},
      [variant_of, read = codec.read](Owner& owner, const Node& node) { std::invoke(variant_of, owner) = read(node); },
      [variant_of, write = codec.write](const Owner& owner) {
        const auto* value = std::get_if<Value>(&std::invoke(variant_of, owner));
        return value != nullptr ? write(*value) : "";
      }};
}

}  // namespace evictsim::scenarios::json
