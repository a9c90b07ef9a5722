// SPDX-License-Identifier: GPL-2.0-or-later
// Structs to and from JSON, by one list of their fields.
//
// A struct takes part by having `Fields(T&, const auto& field)` in its
// namespace, which calls `field(key, member[, need])` for each member.
#ifndef PVSLICE_BASE_SCHEMA_H_
#define PVSLICE_BASE_SCHEMA_H_

#include <cmath>
#include <limits>
#include <set>
#include <string>
#include <type_traits>
#include <vector>

#include "base/json_lines.h"
#include "base/printable.h"
#include "base/status.h"

namespace pvslice {

enum class Need {
  kOptional,
  kRequired,
  kUnlessEmpty,  // Optional, and left out of the JSON if it is empty.
};

template <typename T>
concept JsonMap = requires { typename T::mapped_type; };
template <typename T>
concept JsonList = std::is_same_v<T, std::vector<typename T::value_type>>;

// Numbers that are not finite become null.
template <typename T>
Json Encode(T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return ValidUtf8(value);
  } else if constexpr (JsonList<T>) {
    Json list = Json::array();
    for (auto& item : value) list.push_back(Encode(item));
    return list;
  } else if constexpr (JsonMap<T>) {
    Json object = Json::object();
    for (auto& [key, item] : value) object[ValidUtf8(key)] = Encode(item);
    return object;
  } else {
    Json object = Json::object();
    Fields(value, [&](const char* key, auto& member, Need need = {}) {
      if constexpr (requires { member.empty(); }) {
        if (need == Need::kUnlessEmpty && member.empty()) return;
      }
      object[key] = Encode(member);
    });
    return object;
  }
}

// Fills typed values from JSON, and keeps the first mismatch. Null is absent.
class Decoder {
 public:
  enum class Mode {
    kLenient,  // For files, which other releases may have written.
    kExact,    // Any field that is missing or unknown is an error.
  };

  explicit Decoder(Mode mode = Mode::kLenient) : mode_(mode) {}

  const absl::Status& status() const { return status_; }

  template <typename T>
  void Member(const Json& object, const char* key, T& value, Need need) {
    const auto found = object.find(key);
    if (found != object.end() && !found->is_null()) {
      Decode(*found, key, value);
    } else {
      Expect(need != Need::kRequired && mode_ == Mode::kLenient, key,
             "present");
    }
  }

  template <typename T>
  void Decode(const Json& json, const std::string& name, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      if (Expect(json.is_boolean(), name, "true or false")) value = json;
    } else if constexpr (std::is_integral_v<T>) {
      if (Expect(Fits<T>(json), name,
                 "a whole number, neither negative nor huge")) {
        value = json.get<T>();
      }
    } else if constexpr (std::is_floating_point_v<T>) {
      if (Expect(json.is_number(), name, "a number")) value = json.get<T>();
    } else if constexpr (std::is_same_v<T, std::string>) {
      if (Expect(json.is_string(), name, "a string")) value = json.get<T>();
    } else if constexpr (JsonList<T>) {
      if (!Expect(json.is_array(), name, "a list")) return;
      for (const Json& item : json) Decode(item, name, value.emplace_back());
    } else if (!Expect(json.is_object(), name, "an object")) {
      return;
    } else if constexpr (JsonMap<T>) {
      for (auto item = json.begin(); item != json.end(); ++item) {
        if (!item->is_null()) Decode(*item, item.key(), value[item.key()]);
      }
    } else {
      std::set<std::string> known;
      Fields(value, [&](const char* key, auto& member, Need need = {}) {
        if (mode_ == Mode::kExact) known.insert(key);
        this->Member(json, key, member, need);
      });
      if (mode_ != Mode::kExact) return;
      for (auto item = json.begin(); item != json.end(); ++item)
        Expect(known.contains(item.key()), item.key(), "a known field");
    }
  }

 private:
  // Tools that hold every number as a double write 3 as 3.0.
  template <typename T>
  static bool Fits(const Json& json) {
    constexpr uint64_t kLargest = std::numeric_limits<T>::max();
    if (json.is_number_unsigned()) return json.get<uint64_t>() <= kLargest;
    if (!json.is_number()) return false;
    const auto number = json.get<double>();
    return number >= 0 && number < static_cast<double>(kLargest) &&
           number == std::floor(number);
  }

  bool Expect(bool met, const std::string& name, const char* wanted) {
    if (!met && status_.ok()) {
      status_ = BadInput("\"", Printable(name), "\" must be ", wanted);
    }
    return met;
  }

  Mode mode_;
  absl::Status status_;
};

}  // namespace pvslice

#endif  // PVSLICE_BASE_SCHEMA_H_
