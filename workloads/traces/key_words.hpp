#pragma once

#include <string_view>

// What can be told of a word in a key from the word alone. Letter case does not matter.
namespace evictsim::workloads {

/// Between the parts of a word: page_view, page-view, page.view.
constexpr bool joins_words(char c) { return c == '_' || c == '-' || c == '.'; }

/// Every part of it is a common name for a kind of thing: "cart", "user_profiles".
[[nodiscard]] bool is_kind_of_thing(std::string_view word);

/// Its last part is a kind of thing that has names, so what follows is one, however much it looks like a word.
[[nodiscard]] bool introduces_name(std::string_view word);

/// Letters can be an identifier too: a person's name, a domain, hexadecimal, unpronounceable, or in random case.
[[nodiscard]] bool looks_like_identifier(std::string_view word);

/// The start of a word, up to any part that names somebody: "tenant_acme" is tenant, and "user_profile" stays whole.
[[nodiscard]] std::string_view without_names(std::string_view word);

}  // namespace evictsim::workloads
