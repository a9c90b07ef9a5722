// SPDX-License-Identifier: GPL-2.0-or-later
// A profile as metrics, as a table, and as timelines.
#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "tracing/profile.h"

namespace pvslice {
namespace {

constexpr std::array kActivities = {"useful",           "spinning", "ipi_wait",
                                    "halted_on_holder", "runnable", "idle"};

// Of one vCPU, or of all if `vcpu` is negative.
std::map<std::string, double> Percentages(const Profile& profile, int vcpu) {
  std::map<std::string, double> split;
  double total = 0;
  for (const Activity& activity : profile.activities) {
    if (vcpu >= 0 && activity.vcpu != vcpu) continue;
    split[activity.what] += activity.end_us - activity.start_us;
    total += activity.end_us - activity.start_us;
  }
  for (auto& [what, part] : split) part *= 100 / total;
  return split;
}

// The middle one of the most telling kind, so that it is typical and not
// chosen.
double Focus(const Timeline& whole) {
  for (const char* what : {"grant", "holder preempted"}) {
    std::vector<double> times;
    for (const TimelineMark& mark : whole.marks) {
      if (mark.what == what) times.push_back(mark.at_us);
    }
    if (!times.empty()) return times[times.size() / 2];
  }
  const auto middle = whole.spans.begin() + std::ssize(whole.spans) / 2;
  const auto spin = std::find_if(
      middle, whole.spans.end(),
      [](const TimelineSpan& span) { return span.state == "spinning"; });
  return whole.spans.empty()
             ? 0
             : (spin == whole.spans.end() ? middle : spin)->start_us;
}

}  // namespace

std::map<std::string, double> TimeSplit(const Profile& profile) {
  std::map<std::string, double> split = Percentages(profile, -1);
  std::map<std::string, double> metrics;
  for (const std::string what : kActivities)
    metrics["time_" + what] = split[what];
  return metrics;
}

Timeline Excerpt(const Profile& profile) {
  constexpr double kBeforeUs = 2000;
  constexpr double kLengthUs = 8000;
  const double start = std::max(0.0, Focus(profile.cpus) - kBeforeUs);
  Timeline excerpt;
  std::map<int, size_t> last_on_cpu;
  for (TimelineSpan span : profile.cpus.spans) {
    span.start_us = std::max(0.0, span.start_us - start);
    span.end_us = std::min(kLengthUs, span.end_us - start);
    if (span.end_us <= span.start_us) continue;
    if (last_on_cpu.contains(span.cpu)) {
      TimelineSpan& last = excerpt.spans[last_on_cpu[span.cpu]];
      if (last.vm == span.vm && last.vcpu == span.vcpu &&
          last.state == span.state && last.end_us == span.start_us) {
        last.end_us = span.end_us;
        continue;
      }
    }
    last_on_cpu[span.cpu] = excerpt.spans.size();
    excerpt.spans.push_back(span);
  }
  for (TimelineMark mark : profile.cpus.marks) {
    mark.at_us -= start;
    if (mark.at_us >= 0 && mark.at_us <= kLengthUs)
      excerpt.marks.push_back(mark);
  }
  return excerpt;
}

std::string ProfileAsText(const Profile& profile) {
  int vcpus = 0;
  for (const Activity& activity : profile.activities)
    vcpus = std::max(vcpus, activity.vcpu + 1);
  std::string text = "vCPU";
  for (const std::string what : kActivities) text += "  " + what;
  text += "  waited for (ms)\n";
  for (int vcpu = 0; vcpu < vcpus; ++vcpu) {
    std::map<std::string, double> split = Percentages(profile, vcpu);
    absl::StrAppendFormat(&text, "%4d", vcpu);
    for (const std::string what : kActivities)
      absl::StrAppendFormat(&text, " %*.0f%%", what.size(), split[what]);
    for (const auto& [pair, us] : profile.waits) {
      if (pair.first == vcpu && us >= 50)
        absl::StrAppendFormat(&text, "  vCPU %d: %.1f", pair.second, us / 1000);
    }
    text += "\n";
  }
  return text;
}

std::string ProfileAsPerfetto(const Profile& profile) {
  std::string text = R"({"traceEvents":[
{"ph":"M","name":"process_name","pid":1,"args":{"name":"host CPUs"}},
{"ph":"M","name":"process_name","pid":2,"args":{"name":"measured vCPUs"}})";
  // Every name is one of our own words, so none needs escaping.
  std::map<std::pair<int, int>, std::string> tracks;
  const auto add = [&](int group, int row, const std::string& name,
                       double start_us, double end_us) {
    // Track numbers are thread ids, which must be unique and above zero.
    const int track = 1000 * group + row;
    tracks[{group, track}] =
        absl::StrFormat("%s %d", group == 1 ? "CPU" : "vCPU", row);
    absl::StrAppendFormat(&text,
                          ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"name\":\"%"
                          "s\",\"ts\":%.0f,\"dur\":%.0f}",
                          group, track, name, start_us, end_us - start_us);
  };
  for (const TimelineSpan& span : profile.cpus.spans) {
    add(1, span.cpu,
        absl::StrFormat("%s %d %s", span.vm, span.vcpu, span.state),
        span.start_us, span.end_us);
  }
  for (const TimelineMark& mark : profile.cpus.marks)
    add(1, mark.cpu, mark.what, mark.at_us, mark.at_us);
  for (const Activity& activity : profile.activities)
    add(2, activity.vcpu, activity.what, activity.start_us, activity.end_us);
  for (const auto& [track, name] : tracks) {
    absl::StrAppendFormat(&text,
                          ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%"
                          "d,\"tid\":%d,\"args\":{\"name\":\"%s\"}}",
                          track.first, track.second, name);
  }
  return text + "\n]}\n";
}

}  // namespace pvslice
