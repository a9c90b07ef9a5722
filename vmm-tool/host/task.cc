// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/task.h"

#include <sched.h>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace pvslice::host {

std::string TaskFolder(int pid, int tid) {
  return absl::StrCat("proc/", pid, "/task/", tid);
}

bool TaskStat::realtime() const {
  return policy == SCHED_FIFO || policy == SCHED_RR || policy == SCHED_DEADLINE;
}

TaskStat ReadTaskStat(const SystemFiles& files, const std::string& task) {
  const std::string text = files.Line(task + "/stat");
  // The command may itself hold spaces and parentheses.
  const size_t open = text.find('(');
  const size_t close = text.rfind(')');
  if (close == std::string::npos || open > close) {
    return {.command = files.Text(task + "/comm")};
  }
  const std::vector<absl::string_view> words =
      Words(absl::string_view(text).substr(close + 1));
  // Numbered as in proc(5).
  const auto field = [&](size_t number) {
    return number - 3 < words.size() ? words[number - 3] : absl::string_view();
  };
  const auto count = [&](size_t number) {
    return ParseNumber(field(number)).value_or(0);
  };
  const auto small = [&](size_t number, int otherwise) {
    int value = 0;
    return absl::SimpleAtoi(field(number), &value) ? value : otherwise;
  };
  return {.command = text.substr(open + 1, close - open - 1),
          .runnable = field(3) == "R",
          .blocked = field(3) == "D",
          .major_faults = count(12),
          .run_ticks = count(14) + count(15),
          .nice = small(19, 0),
          .start_ticks = count(22),
          .last_cpu = small(39, -1),
          .policy = small(41, 0),
          .disk_ticks = count(42),
          .guest_ticks = count(43)};
}

std::optional<uint64_t> ReadStartTicks(const SystemFiles& files, int pid) {
  const TaskStat stat = ReadTaskStat(files, absl::StrCat("proc/", pid));
  return stat.command.empty() ? std::nullopt : std::optional(stat.start_ticks);
}

std::optional<TaskTimes> ReadTaskTimes(const SystemFiles& files,
                                       const std::string& task) {
  const std::string text = files.Line(task + "/schedstat");
  std::vector<absl::string_view> words = Words(text);
  words.resize(3);
  const auto run = ParseNumber(words[0]);
  const auto wait = ParseNumber(words[1]);
  if (!run || !wait) return std::nullopt;
  return TaskTimes{*run, *wait, ParseNumber(words[2]).value_or(0)};
}

std::optional<double> ReadLongestWait(const SystemFiles& files,
                                      const std::string& task) {
  const std::string text = files.Text(task + "/sched");
  // Before Linux 5.16 the name is se.statistics.wait_max.
  const size_t line = text.rfind("wait_max");
  double milliseconds = 0;
  if (line == std::string::npos ||
      !absl::SimpleAtod(Field(text.substr(line), "wait_max"), &milliseconds) ||
      !(milliseconds >= 0 && milliseconds < 1e15)) {
    return std::nullopt;
  }
  return milliseconds / 1000;
}

CpuMask ReadAffinity(const SystemFiles& files, const std::string& task) {
  return ParseCpuMask(Field(files.Text(task + "/status"), "Cpus_allowed_list"));
}

bool SleepsForSplitLock(const SystemFiles& files, const std::string& task) {
  const std::string where = files.Line(task + "/wchan");
  if (absl::StrContains(where, "split_lock")) return true;
  if (!absl::EndsWith(where, "_interruptible")) return false;
  // The stack needs CAP_SYS_ADMIN, which the exporter is better without. KVM
  // itself never calls msleep_interruptible(), so that name is nearly as good.
  const std::string stack = files.Text(task + "/stack");
  return stack.empty() ? where == "msleep_interruptible"
                       : absl::StrContains(stack, "split_lock");
}

}  // namespace pvslice::host
