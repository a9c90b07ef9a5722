// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/settings.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace pvslice {
namespace {

using Text = const std::string&;

struct Setting {
  std::string name;
  std::function<absl::Status(Text, Settings*)> set;
  std::function<std::string(const Settings&)> get;
};

size_t EditDistance(Text a, Text b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

absl::StatusOr<double> ParseNumber(absl::string_view text, double least,
                                   double most) {
  double value = 0;
  if (absl::SimpleAtod(text, &value) && value >= least && value <= most)
    return value;
  return BadInput("\"", text, "\" is not a number from ", least, " to ", most);
}

absl::StatusOr<int> ParseMemory(Text text) {
  const std::string lower = absl::AsciiStrToLower(text);
  absl::string_view number = lower;
  const bool gibibytes = absl::ConsumeSuffix(&number, "g") ||
                         absl::ConsumeSuffix(&number, "gib") ||
                         absl::ConsumeSuffix(&number, "gb");
  for (const char* unit : {"mib", "mb", "m"}) {
    if (!gibibytes && absl::ConsumeSuffix(&number, unit)) break;
  }
  double value = 0;
  if (absl::SimpleAtod(number, &value) &&
      (value *= gibibytes ? 1024 : 1) >= 128 && value <= 1 << 20) {
    return static_cast<int>(value);
  }
  return BadInput("\"", text, "\" is not a size from 128M to 1024G");
}

template <typename T, typename Parse>
Setting Make(Text name, T Settings::*field, Parse parse,
             const char* suffix = "") {
  return {name,
          [=](Text text, Settings* settings) {
            ASSIGN_OR_RETURN(settings->*field, parse(text));
            return absl::OkStatus();
          },
          [=](const Settings& settings) {
            if constexpr (std::is_same_v<T, absl::Duration>) {
              return absl::FormatDuration(settings.*field) + suffix;
            } else {
              return absl::StrCat(settings.*field, suffix);
            }
          }};
}

std::vector<Setting> Table() {
  const auto integer = [](int least, int most) {
    return [=](Text text) { return ParseInteger(text, least, most); };
  };
  const auto number = [](double most) {
    return [=](Text text) { return ParseNumber(text, 0, most); };
  };
  const auto time = [](absl::Duration least) {
    return [=](Text text) { return ParseTime(text, least); };
  };
  const auto one_of = [](const std::vector<std::string>& choices) {
    return [=](Text text) { return Choose("value", text, choices); };
  };
  const auto line = [](Text text) -> absl::StatusOr<std::string> {
    if (text.size() <= 1024 &&
        std::none_of(text.begin(), text.end(), absl::ascii_iscntrl))
      return text;
    return BadInput("it must be one line of at most 1024 bytes");
  };
  const auto load = [](Text text) {
    return ParseNumber(absl::StripSuffix(absl::AsciiStrToLower(text), "x"),
                       0.01, 16);
  };
  return {
      Make("load", &Settings::load, load, "x"),
      Make("cpus", &Settings::cpus, integer(1, 64)),
      Make("memory", &Settings::memory, ParseMemory),
      Make("placement", &Settings::placement, one_of({"pinned", "pooled"})),
      Make("append", &Settings::append, line),
      Make("cpu_flags", &Settings::cpu_flags, line),
      Make("weight", &Settings::weight, integer(1, 10000)),
      Make("quota", &Settings::quota, number(1024)),
      Make("neighbour", &Settings::neighbour, one_of({"busy", "wake", "copy"})),
      Make("neighbour_weight", &Settings::neighbour_weight, integer(1, 10000)),
      Make("realtime", &Settings::realtime, one_of({"off", "on"})),
      Make("warmup", &Settings::warmup, time(absl::ZeroDuration())),
      Make("time", &Settings::time, time(absl::Milliseconds(10))),
      Make("threads", &Settings::threads, integer(1, 256)),
      Make("producers", &Settings::producers, integer(1, 128)),
      Make("consumers", &Settings::consumers, integer(1, 128)),
      Make("size", &Settings::size, integer(16, 1 << 20)),
      Make("in_flight", &Settings::in_flight, integer(1, 10000)),
      Make("rate", &Settings::rate, number(1e6)),
      Make("busy_wait", &Settings::busy_wait,
           one_of(
               {"none", "very_short", "short", "medium", "long", "very_long"})),
      Make("abuse", &Settings::abuse,
           one_of({"all", "hold", "late", "boost", "sleep", "noise"})),
  };
}

}  // namespace

std::vector<std::string> SettingNames() {
  std::vector<std::string> names;
  for (const Setting& setting : Table()) names.push_back(setting.name);
  return names;
}

absl::StatusOr<std::string> SetSetting(Text key, Text value,
                                       Settings* settings) {
  ASSIGN_OR_RETURN(const std::string name,
                   Choose("setting", key, SettingNames()));
  const std::vector<Setting> table = Table();
  const Setting& setting =
      *std::find_if(table.begin(), table.end(),
                    [&](const Setting& row) { return row.name == name; });
  RETURN_IF_ERROR(WithContext(
      setting.set(std::string(absl::StripAsciiWhitespace(value)), settings),
      name));
  return setting.get(*settings);
}

std::map<std::string, std::string> Describe(const Settings& settings) {
  std::map<std::string, std::string> text;
  for (const Setting& setting : Table())
    text[setting.name] = setting.get(settings);
  return text;
}

absl::StatusOr<std::string> Choose(Text what, Text word,
                                   const std::vector<std::string>& choices) {
  const std::string lower =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(word)).substr(0, 100);
  std::string nearest;
  size_t distance = SIZE_MAX;
  for (Text choice : choices) {
    if (const size_t here = EditDistance(lower, absl::AsciiStrToLower(choice));
        here < distance) {
      nearest = choice;
      distance = here;
    }
  }
  if (distance == 0) return nearest;
  return BadInput("unknown ", what, " \"", word.substr(0, 100), "\"; ",
                  distance <= 1 + nearest.size() / 3
                      ? "did you mean \"" + nearest + "\"?"
                      : "it can be " + absl::StrJoin(choices, ", "));
}

absl::StatusOr<int> ParseInteger(Text text, int least, int most) {
  int value = 0;
  if (absl::SimpleAtoi(text, &value) && value >= least && value <= most)
    return value;
  return BadInput("\"", text, "\" is not a whole number from ", least, " to ",
                  most);
}

absl::StatusOr<absl::Duration> ParseTime(Text text, absl::Duration least) {
  std::string compact = absl::AsciiStrToLower(text);
  std::erase(compact, ' ');
  absl::Duration value;
  if ((absl::ParseDuration(compact, &value) ||
       absl::ParseDuration(compact + "s", &value)) &&
      value >= least && value <= absl::Hours(24)) {
    return value;
  }
  return BadInput("\"", text, "\" is not a time from ",
                  absl::FormatDuration(least),
                  " to 24h, such as \"500ms\" or \"2s\"");
}

}  // namespace pvslice
