#include "workloads/traces/key_words.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "sim/spelling.hpp"

namespace evictsim::workloads {
namespace {

// Each list has a space on both sides of every word.
constexpr std::string_view named_kinds =
    " account author buyer client company customer domain email employee follower group host login member merchant "
    "name org owner patient player project seller session site team tenant token user username vendor workspace ";

constexpr std::string_view other_kinds =
    " access acl activity ad address agent alert analytic api app article asset attempt auction auth avatar badge "
    "balance banner basket billing blob block board booking brand broker bucket by cache campaign captcha card cart "
    "catalog catalogue categories category celery channel chat checkout city click code cold comment config "
    "connection contact content context count counter country coupon course credit csrf currency dashboard data deal "
    "dedup delivery detail dev device digest discount doc document draft entitlement entity entry error event "
    "experiment favorite feature feed file filter flag following form fragment friend game geo graph hash history hot "
    "html id idempotency idx image img inbox index info inventory invite invoice ip item job key label last layout "
    "leaderboard lease level like limit link list listing lobby locale location lock log lookup mail map match media "
    "menu message meta metadata metric model movie msg mutex news node nonce notice notification object offer online "
    "option order otp outbox page password path payment permission photo place plan playlist policy poll post pref "
    "preference presence preview price pricing prod product profile promo quantity queries query queue quota quote "
    "rank ranking rate ratelimit rating rec receipt recent recommendation record refresh region render report request "
    "reservation reset resource response result retry review role room route row rule schedule schema score search "
    "seen segment sess set setting shipment sidekiq sku snapshot staging stat state status stock store story stream "
    "subscription summary tag task template test thread throttle thumb thumbnail ticket tile timeline tmp top topic "
    "track transaction translation trend tweet upload url usage value variant verification video view visit vote "
    "wallet weather web webhook widget wishlist worker ";

/// Common given names and surnames, but for those that are everyday words too.
constexpr std::string_view personal_names =
    " aaron abdul adam adams ahmad ahmed aisha akira alan albert alejandro alex alexander alexey ali alice alicia "
    "allen amanda amelia amir amit amy ana anderson andre andrea andreas andrew andy angela anita anjali ann anna anne "
    "anthony antonio arjun arthur ashley barbara ben benjamin beth betty bob brandon brenda brian bruce bruno carl "
    "carla carlos carmen carol caroline catherine charles charlie charlotte chen chloe chris christian christina "
    "christine christopher claire clark claudia craig cynthia dan dana daniel dave david davis deborah deepak dennis "
    "diana diane diego dmitry donald donna dorothy douglas dylan ed eduardo edward elena elizabeth ella ellen emily "
    "emma eric erik erin ethan eva evans eve fatima felix fernando fiona francesco francisco frank fred gabriel garcia "
    "gary george giovanni giulia giuseppe gonzalez grace greg gregory gupta hana hannah hans harris harry hassan "
    "heather heidi helen henry hernandez hiroshi huang hugo ian ibrahim igor irene irina isaac isabel isabella ivan "
    "ivanov jack jackson jacob james jamie jan jane janet jason javier jdoe jean jeff jeffrey jennifer jenny jeremy "
    "jerry jessica jill jim jing joan joao joe john johnson jon jonathan jones jordan jorge jose joseph josh joshua "
    "jsmith juan judy julia julie justin karen karl kate katherine kathleen keith kelly ken kenji kenneth kevin khan "
    "kim kimberly kumar kyle larry lars laura lauren lee lei leo lewis li liam linda lisa liu lopez louis luca lucas "
    "lucy luis lukas luke mallory manuel marco margaret maria marie mario mark marta martin martinez mary mateo matt "
    "matthew maya megan mehmet mei melissa mia michael michelle miguel mike miller ming mohamed mohammed moore "
    "muhammad muller nancy natalia natasha nathan neha nguyen nicholas nick nicole nina noah nora olga oliver olivia "
    "omar oscar pablo pamela patel patricia patrick paul paula pedro peggy perez peter philip pierre pooja priya "
    "rachel rafael rahul raj rajesh ravi raymond rebecca ricardo richard rob robert roberto robinson rodriguez roger "
    "ronald rosa ruth ryan sakura sam samantha samuel sanchez sandra sanjay sara sarah sato schmidt scott sean "
    "sebastian sergey sharma sharon silva simon singh smith sofia sophia sophie stefan stephanie stephen steve steven "
    "sue susan suzuki sven sybil takashi tanaka tatiana taylor ted teresa thomas thompson tim timothy tina todd tom "
    "tony trent tyler ursula valentina vera victor victoria vijay vikram vincent vladimir walter wang wei wendy "
    "william williams wilson wu xavier xiao yan yang yuki yusuf yvonne zhang zhao zhou zoe ";

bool is_listed(std::string_view list, std::string_view part) {
  return list.contains(' ' + sim::lower_case(part) + ' ');
}

bool is_listed_noun(std::string_view list, std::string_view part) {
  return is_listed(list, part) || (part.ends_with('s') && is_listed(list, part.substr(0, part.size() - 1)));
}

std::string_view first_part(std::string_view word) { return {word.begin(), std::ranges::find_if(word, joins_words)}; }

}  // namespace

bool is_kind_of_thing(std::string_view word) {
  const std::string_view part = first_part(word);
  return (is_listed_noun(named_kinds, part) || is_listed_noun(other_kinds, part)) &&
         (part.size() == word.size() || is_kind_of_thing(word.substr(part.size() + 1)));
}

bool introduces_name(std::string_view word) {
  return is_listed_noun(named_kinds, word.substr(word.find_last_of("_-.") + 1));
}

bool looks_like_identifier(std::string_view word) {
  const std::string lower = sim::lower_case(word);
  if (is_listed(personal_names, first_part(word))) return true;
  if (std::ranges::any_of(std::array{".com", ".org", ".net", ".io"},
                          [&](const char* end) { return lower.ends_with(end); }))
    return true;
  if (lower.size() >= 6 && lower.find_first_not_of("abcdef-") == std::string::npos) return true;
  std::size_t consonants = 0;
  std::size_t humps = 0;
  for (std::size_t i = 0; i < word.size(); ++i) {
    consonants = std::string_view{"aeiouy_-."}.contains(lower[i]) ? 0 : consonants + 1;
    if (consonants > 6) return true;
    if (i > 0 && word[i] >= 'A' && word[i] <= 'Z' && word[i - 1] >= 'a') ++humps;
  }
  return humps * 4 > word.size();
}

std::string_view without_names(std::string_view word) {
  std::size_t end = first_part(word).size();
  while (end < word.size()) {
    const std::string_view next = first_part(word.substr(end + 1));
    if (!is_kind_of_thing(next) && (introduces_name(word.substr(0, end)) || looks_like_identifier(next))) break;
    end += 1 + next.size();
  }
  return word.substr(0, end);
}

}  // namespace evictsim::workloads
