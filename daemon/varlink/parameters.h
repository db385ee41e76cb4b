// From a parsed request to a method's struct.
#pragma once

#include "daemon/varlink/request.h"
#include "protocol/method.h"

namespace qeep::varlink {

// Refuses a parameter that is not among `known`, or that comes twice.
protocol::Served<Ok> check_names(const Request& request, std::span<const std::string_view> known);

// For a parameter that is missing, or is not `type`.
protocol::Refusal misfit_parameter(std::string_view name, bool is_given, std::string_view type);

// Completes "it must be".
template <typename T>
std::string parameter_type() {
  if constexpr (json::Optional<T>) {
    return parameter_type<typename T::value_type>();
  } else if constexpr (json::List<T>) {
    return fmt::format("a list of at most {} items, each {}", kMaxListItems,
                       parameter_type<typename T::value_type>());
  } else if constexpr (std::same_as<T, bool>) {
    return "true or false";
  } else if constexpr (std::same_as<T, std::int64_t>) {
    return "a signed 64-bit integer";
  } else {
    return "a string";
  }
}

// False if the value is absent or of another type. A parameter is a bool, a std::int64_t, a
// std::string or a std::vector of one of these, and may be optional.
template <typename Given, typename T>
bool move_parameter(Given* given, T& out) {
  if constexpr (json::Optional<T>) {
    return given == nullptr || move_parameter(given, out.emplace());
  } else if constexpr (json::List<T>) {
    List* list = std::get_if<List>(given);
    bool fits = list != nullptr;
    for (std::size_t i = 0; fits && i < list->size(); ++i) {
      typename T::value_type item{};
      fits = move_parameter(&(*list)[i], item);
      out.push_back(std::move(item));
    }
    return fits;
  } else {
    T* typed = std::get_if<T>(given);
    if (typed) out = std::move(*typed);
    return typed != nullptr;
  }
}

template <json::Record M>
protocol::Served<M> take_parameters(Request& request) {
  M call{};
  static const auto names = [&call] {
    std::vector<std::string_view> all;
    call.each_field([&](std::string_view name, const auto& /*field*/) { all.push_back(name); });
    return all;
  }();
  QEEP_TRY(check_names(request, names));
  std::optional<protocol::Refusal> misfit;
  call.each_field([&]<typename T>(std::string_view name, T& field) {
    Value* given = request.find(name);
    if (misfit || move_parameter(given, field)) return;
    misfit = misfit_parameter(name, given != nullptr, parameter_type<T>());
  });
  if (misfit) return *std::move(misfit);
  return call;
}

}  // namespace qeep::varlink
