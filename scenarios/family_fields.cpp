#include "scenarios/family_fields.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "sim/setup.hpp"
#include "sim/spelling.hpp"
#include "workloads/generators/arrivals.hpp"
#include "workloads/quantities.hpp"
#include "workloads/request_names.hpp"

namespace evictsim::scenarios {
namespace {

using json::Codec;
using json::field;
using json::Need;
using json::Node;
using workloads::Distribution;
using workloads::Family;

constexpr double largest_weight = 1e15;
constexpr std::size_t most_choices = 10'000;

Codec<double> bytes_amount(std::int64_t min, std::int64_t max) {
  return {json::size().form,
          [=](const Node& node) {
            const Bytes size = node.parsed(workloads::parse_size);
            if (size.count < min || size.count > max)
              node.fail(fmt::format("expected a size from {} to {}", min, workloads::size_text({max})));
            return static_cast<double>(size.count);
          },
          [](double bytes) { return fmt::format("{:.0f}", bytes); }};
}

Codec<double> ttl_amount() {
  return {json::duration().form,
          [](const Node& node) {
            return sim::lower_case(node.text()) == "none" ? 0 : to_seconds(node.parsed(workloads::parse_duration));
          },
          [](double seconds) {
            return json::string_text(seconds == 0 ? "none" : workloads::duration_text(from_seconds(seconds)));
          }};
}

/// A word or a number, or an object with the one member that names a shape.
template <class Value>
Codec<Value> plain_or_shaped(const Codec<Value>& plain, std::string_view name,
                             const std::vector<json::Field<Value>>& shapes) {
  const Codec<Value> shaped = json::object(name, shapes);
  return {json::any_form({plain.form, shaped.form}),
          [plain = plain.read, shaped = shaped.read, names = sim::names_of(shapes)](const Node& node) {
            if (!node.is_object() && !node.is_list()) return plain(node);
            if (node.is_list() || node.members().size() != 1 || node.members().front().second.is_null())
              node.fail(fmt::format("expected an object with one of: {}", fmt::join(names, ", ")));
            return shaped(node);
          },
          [plain = plain.write, shaped = shaped.write](const Value& value) {
            const std::string text = plain(value);
            return text.empty() ? shaped(value) : text;
          }};
}

Codec<Distribution> distribution(Codec<double> amount) {
  using workloads::Between;
  using workloads::Choice;
  using workloads::LogNormal;
  const Codec<Distribution> fixed{amount.form, amount.read, [write = amount.write](const Distribution& value) {
                                    return value.index() == 0 ? write(std::get<double>(value)) : "";
                                  }};
  amount.form.words = "amount";
  const Codec<Between> range{
      json::list_form(amount.form, 2),
      [read = amount.read](const Node& node) {
        const std::vector<Node> ends = node.items();
        if (ends.size() != 2 || read(ends[0]) > read(ends[1])) node.fail("expected [LEAST, MOST]");
        return Between{read(ends[0]), read(ends[1])};
      },
      [write = amount.write](const Between& ends) { return json::list_text({write(ends.min), write(ends.max)}); }};
  const auto log_normal = json::object<LogNormal>(
      "lognormal", {field("median", &LogNormal::median, amount, "Half of the keys have less", Need::required),
                    field("sigma", &LogNormal::sigma, json::number(0, 5), "The standard deviation of the logarithm")});
  auto weighted =
      json::list_of(json::object<Choice>(
                        "choice", {field("value", &Choice::value, amount, "A size, a count or a TTL", Need::required),
                                   field("weight", &Choice::weight, json::number(0, largest_weight),
                                         "Its share of the keys, relative to the other weights")}),
                    most_choices);
  weighted.read = [read = weighted.read](const Node& node) {
    std::vector<Choice> choices = read(node);
    if (std::ranges::none_of(choices, &Choice::weight)) node.fail("expected a choice with a weight above 0");
    return choices;
  };
  const std::identity self;
  return plain_or_shaped<Distribution>(
      fixed, "distribution",
      {json::alternative<Distribution>("uniform", self, range, "Evenly between two amounts"),
       json::alternative<Distribution>("lognormal", self, log_normal, "Mostly small, with a long tail"),
       json::alternative<Distribution>("weighted", self, weighted, "One of a list of amounts")});
}

Codec<workloads::Popularity> popularity() {
  using workloads::Popularity;
  using workloads::Tier;
  using workloads::Zipf;
  const auto names = json::choice({"uniform", "unique", "sequential"});
  const Codec<Popularity> named{
      names.form,
      [read = names.read](const Node& node) {
        if (node.text().starts_with("zipf")) node.fail(R"(expected Zipf with its exponent, as in {"zipf": 0.9})");
        return std::array<Popularity, 3>{Zipf{}, workloads::Unique{}, workloads::Sequential{}}[read(node)];
      },
      [write = names.write](const Popularity& value) {
        if (const auto* zipf = std::get_if<Zipf>(&value)) return zipf->exponent == 0 ? write(0) : "";
        return std::holds_alternative<workloads::Tiers>(value) ? "" : write(value.index() - 1);
      }};
  const auto exponent = json::number(0, 10);
  const Codec<Zipf> zipf{exponent.form, [read = exponent.read](const Node& node) { return Zipf{read(node)}; },
                         [write = exponent.write](const Zipf& law) { return write(law.exponent); }};
  const auto tier = json::object<Tier>(
      "tier",
      {field("keys", &Tier::keys, json::number(0, 1), "This share of the keys", Need::required),
       field("requests", &Tier::requests, json::number(0, 1), "Takes this share of the requests", Need::required)});
  auto tiers = json::list_of(tier, most_choices);
  tiers.form = json::any_form({tier.form, tiers.form});
  tiers.read = [read = tiers.read](const Node& node) {
    constexpr double whole = 1.0001;
    Tier total;
    for (const Tier& each : read(node)) total = {total.keys + each.keys, total.requests + each.requests};
    if (total.keys > whole || total.requests > whole) node.fail("the shares add up to more than 1");
    return read(node);
  };
  const std::identity self;
  return plain_or_shaped<Popularity>(
      named, "popularity",
      {json::alternative<Popularity>("zipf", self, zipf, "Rank r is asked for in proportion to 1 / r^exponent"),
       json::alternative<Popularity>("hot", self, tiers, "A hot set, or several from the hottest down")});
}

Codec<std::vector<workloads::MixShare>> mix() {
  using Mix = std::vector<workloads::MixShare>;
  const std::vector<std::string_view> names = sim::names_of(workloads::operations);
  const auto weight = json::number(0, largest_weight);
  return {{fmt::format("weights of {}", fmt::join(names, ", ")),
           {{"type", R"("object")"},
            {"propertyNames", json::object_text(json::choice(names).form.schema)},
            {"additionalProperties", json::object_text(weight.form.schema)}},
           {},
           true},
          [names, read = weight.read](const Node& node) {
            Mix shares;
            for (const auto& [name, value] : node.members()) {
              const std::string_view operation = names[json::position_of(name, names, "operation", value)];
              if (read(value) > 0) shares.push_back({std::string{operation}, read(value)});
            }
            if (shares.empty()) node.fail("expected an operation with a weight above 0");
            return shares;
          },
          [write = weight.write](const Mix& shares) {
            json::Members members;
            for (const auto& share : shares) members.emplace_back(share.operation, write(share.weight));
            return json::object_text(members);
          }};
}

Codec<workloads::Jitter> jitter() {
  return {json::any_form({json::number(0, 1).form, json::duration().form}),
          [](const Node& node) { return node.parsed(workloads::parse_jitter); },
          [](const workloads::Jitter& spread) {
            const auto* time = std::get_if<Duration>(&spread);
            return time != nullptr ? json::duration().write(*time) : fmt::to_string(std::get<double>(spread));
          }};
}

Codec<workloads::Burst> burst() {
  using workloads::Burst;
  return json::object<Burst>(
      "burst", {field("at", &Burst::at, json::instant(), "When it first starts"),
                field("lasts", &Burst::lasts, json::duration(1ms), "How long it lasts", Need::required),
                field("factor", &Burst::factor, json::number(0, 1e6), "What multiplies the rate", Need::required),
                field("every", &Burst::every, json::maybe(json::duration(10ms)), "From one start to the next")});
}

Codec<workloads::DailyCycle> daily_cycle() {
  using workloads::DailyCycle;
  return json::object<DailyCycle>("cycle",
                                  {field("swing", &DailyCycle::swing, json::number(0, 1),
                                         "0.5 ranges from half the rate to one and a half times it", Need::required),
                                   field("peak_at", &DailyCycle::peak_at, json::instant(), "When the rate is highest"),
                                   field("period", &DailyCycle::period, json::duration(10s), "The length of a day")});
}

}  // namespace

const std::vector<json::Field<Family>>& family_fields() {
  using json::as;
  using json::count;
  using json::maybe;
  using json::number;
  using json::truth;
  constexpr std::size_t most_bursts = 1000;
  static const std::vector<json::Field<Family>> fields{
      field("name", &Family::name, json::words(longest_family_name), "Its name in results and in --vary",
            Need::required),
      field("keys", &Family::keys, count(0, workloads::max_family_keys),
            "How many keys there are to ask for; in a unique family, how many to preload"),
      field("popularity", &Family::popularity, popularity(), "Which keys are asked for"),
      field("drift", &Family::drift, number(0, workloads::max_rate),
            "New keys a second that enter at the hottest rank and push the others down"),
      field("same_keys_as", &Family::same_keys_as, json::words(longest_family_name),
            "A family whose keys this traffic uses, and under which it is counted"),
      field("rate", &Family::rate, number(0, workloads::max_rate), "Requests a second", Need::required),
      field("arrivals", &Family::arrivals, as<workloads::Arrivals>(json::choice({"poisson", "even"})),
            "Whether requests come at random or at a fixed pace"),
      field("start", &Family::start, json::instant(), "When its requests begin"),
      field("end", &Family::end, maybe(json::instant()), "When they stop"),
      field("bursts", &Family::bursts, json::list_of(burst(), most_bursts), "Stretches at another rate"),
      field("daily", &Family::daily, maybe(daily_cycle()), "A rate that rises and falls through the day"),
      field("mix", &Family::mix, mix(), "Which commands are sent"),
      field("fill", &Family::fill, truth(), "Whether the client writes the key after a get misses"),
      field("fill_delay", &Family::fill_delay, json::duration(), "From a miss to that write"),
      field("preload", &Family::preload, truth(), "Whether every key is written at time zero"),
      field("key_size", &Family::key_size, distribution(bytes_amount(1, sim::max_key_bytes)), "The length of a key"),
      field("value_size", &Family::value_size, distribution(bytes_amount(0, sim::max_value_bytes)),
            "The length of a string, or of one element of a collection"),
      field("type", &Family::type, as<sim::ValueType>(json::choice({std::from_range, workloads::value_type_names})),
            "What the keys hold; a small integer is 0 to 9,999"),
      field("elements", &Family::elements, distribution(number(1, workloads::max_elements)),
            "The elements of a collection when it is written whole, and what trim keeps"),
      field("field_size", &Family::field_size, count(0, 255), "The length of a hash's fields"),
      field("push_elements", &Family::push_elements, count(1, workloads::max_elements),
            "The elements that a push adds and a pop removes"),
      field("ttl", &Family::ttl, distribution(ttl_amount()), "The TTL that a write gives a key"),
      field("no_ttl_share", &Family::no_ttl_share, number(0, 1), "The share of keys that get no TTL"),
      field("ttl_jitter", &Family::ttl_jitter, jitter(), "How far each write's TTL strays, as a share of it or a time"),
      field("jitter_direction", &Family::jitter_direction,
            as<workloads::JitterDirection>(json::choice({std::from_range, workloads::jitter_direction_names})),
            "Which way it strays"),
      field("expire_at", &Family::expire_at, maybe(json::instant()),
            "The one deadline of all keys written before it; later ones take ttl"),
      field("database", &Family::database, count(0, sim::max_databases - 1), "The database that holds the keys"),
      field("hash_tags", &Family::hash_tags, count(0, workloads::max_family_keys),
            "In a cluster, how many {hash tags} the keys share; 0 for none"),
      field("hash_tag", &Family::hash_tag, json::words(sim::max_key_bytes), "The one hash tag of all the keys"),
      field("protect", &Family::protect, truth(), "Whether an eviction or a refused write here fails the verdict"),
  };
  return fields;
}

}  // namespace evictsim::scenarios
