#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "api/aws/input.h"
#include "api/aws/protocols.h"
#include "auth/sigv4.h"
#include "base/text.h"
#include "model/characters.h"

namespace sluice::aws {
namespace {

json::object to_input(const Service& service, json::object& fields);

json::value to_element(const Service& service, json::value& given) {
  if (given.is_object()) return to_input(service, given.get_object());
  return std::move(given);
}

json::value& unwrap(const Numbered& numbered, json::value& parameter) {
  json::object* wrappers = parameter.if_object();
  if (wrappers && wrappers->size() == 1 && wrappers->contains(numbered.wrapper)) return wrappers->at(numbered.wrapper);
  throw Error(errors::malformed_input, "Give the elements of {0} as {0}.{1}.N.", numbered.parameter, numbered.wrapper);
}

// Returns the elements sorted by number. Old clients omit the number of a single element, and send an empty list as "".
std::vector<json::value*> numbered_elements(const Numbered& numbered, json::value& parameter) {
  if (parameter == "") return {};
  json::value& given = numbered.wrapper.empty() ? parameter : unwrap(numbered, parameter);
  if (given == "") return {};
  if (given.is_string() || given.get_object().contains(numbered.key)) return {&given};
  std::multimap<std::uint32_t, json::value*> by_number;
  for (auto& element : given.get_object()) {
    const auto number = parse_number<std::uint32_t>(element.key());
    if (!number) {
      throw Error(errors::malformed_input, "A number must follow {}, not '{}'.", numbered.parameter,
                  excerpt(element.key()));
    }
    by_number.emplace(*number, &element.value());
  }
  std::vector<json::value*> elements;
  for (const auto& [number, element] : by_number) elements.push_back(element);
  return elements;
}

json::value to_list(const Service& service, const Numbered& numbered, json::value& given) {
  json::array list(given.storage());
  for (json::value* element : numbered_elements(numbered, given)) list.push_back(to_element(service, *element));
  return list;
}

json::value to_map(const Service& service, const Numbered& numbered, json::value& given) {
  json::object map(given.storage());
  for (json::value* element : numbered_elements(numbered, given)) {
    const json::value* key = element->is_object() ? element->get_object().if_contains(numbered.key) : nullptr;
    if (!key || !key->is_string()) throw missing_parameter(fmt::format("{}.N.{}", numbered.parameter, numbered.key));
    json::value* value = element->get_object().if_contains(numbered.value);
    if (!map.emplace(text_of(*key), value ? to_element(service, *value) : json::value("")).second) {
      throw invalid_parameter(numbered.parameter, text_of(*key), "It is repeated.");
    }
  }
  return map;
}

std::int64_t to_integer(std::string_view name, std::string_view text) {
  const auto number = parse_number<std::int64_t>(text);
  if (!number) throw Error(errors::malformed_input, "{} must be an integer, not '{}'.", name, excerpt(text));
  return *number;
}

json::object to_input(const Service& service, json::object& fields) {
  json::object input(fields.storage());
  for (auto& field : fields) {
    const std::string_view name = field.key();
    json::value& given = field.value();
    const auto numbered = std::ranges::find(service.numbered, name, &Numbered::parameter);
    const json::kind kind = kind_of_member(service, name);
    if (numbered != service.numbered.end()) {
      input[numbered->member] =
          numbered->key.empty() ? to_list(service, *numbered, given) : to_map(service, *numbered, given);
    } else if (kind == json::kind::int64 && given.is_string()) {
      input[name] = to_integer(name, text_of(given));
    } else if (kind == json::kind::string || given != "") {
      input[name] = std::move(given);
    }
  }
  return input;
}

std::optional<std::string_view> text_in_form(const json::object& form, std::string_view name) {
  const json::value* given = form.if_contains(name);
  return given && given->is_string() ? std::optional(text_of(*given)) : std::nullopt;
}

std::string_view action_name(const http::Request& request, const json::object& form) {
  const std::optional<std::string_view> given = text_in_form(form, "Action");
  if (!given || (request.method != "POST" && request.method != "GET")) {
    throw Error(errors::missing_action, "The request names no action.");
  }
  return *given;
}

}  // namespace

const Service* find_signed_service(Services services, const http::Request& request) {
  const std::string scope = auth::claimed_service(request).value_or("");
  const auto found = std::ranges::find_if(services, [&](auto each) { return equal_ignoring_case(each->name, scope); });
  return found == services.end() ? nullptr : *found;
}

const Service& choose_service(Services services, const http::Request& request, const json::object& form) {
  const auto by_version = std::ranges::find(services, text_in_form(form, "Version").value_or(""), &Service::version);
  if (by_version != services.end()) return **by_version;
  if (const Service* by_scope = find_signed_service(services, request)) return *by_scope;
  const std::string_view action = text_in_form(form, "Action").value_or("");
  const Service* chosen = nullptr;
  for (const Service* each : services) {
    if (each->knows(action) && (!chosen || form.contains(each->own_parameter))) chosen = each;
  }
  return chosen ? *chosen : *services.front();
}

ActionRequest parse_query_request(const Service& service, const http::Request& request, json::object form) {
  const std::string_view name = action_name(request, form);
  const Service& asked = sts.knows(name) || text_in_form(form, "Version") == sts.version ? sts : service;
  const Action& action = asked.action(name);
  json::object input = to_input(asked, form);
  if (asked.adapt_query) asked.adapt_query(request, action, input);
  return {asked, action, std::move(input)};
}

}  // namespace sluice::aws
