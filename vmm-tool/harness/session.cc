// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/session.h"

#include <sched.h>

#include "absl/cleanup/cleanup.h"
#include "base/interrupt.h"

namespace pvslice {
namespace {

class HostWindow : public Window {
 public:
  HostWindow(HostLink* host, const Job& job)
      : host_(host),
        until_stopped_(job.until_stopped),
        time_(CaseSettings(job.settings).time) {}

  absl::Status Begin() override { return host_->Send(event::Begin()); }
  absl::Status Hold() override {
    return until_stopped_ ? host_->Receive().status() : Sleep(time_);
  }
  absl::Status End() override { return host_->Send(event::End()); }
  int stop_fd() const override { return until_stopped_ ? host_->fd() : -1; }

 private:
  HostLink* host_;
  bool until_stopped_;
  absl::Duration time_;
};

}  // namespace

absl::StatusOr<Driver*> Session::Prepared(const Job& job) {
  if (!prepared_.contains(job.workload)) {
    const auto maker = table_.find(job.workload);
    if (maker == table_.end())
      return Failed("it has no workload \"", job.workload, "\"");
    std::unique_ptr<Driver> driver = maker->second();
    RETURN_IF_ERROR(driver->Prepare(job));
    prepared_[job.workload] = std::move(driver);
  }
  return prepared_.at(job.workload).get();
}

absl::Status Session::Run(const Job& job) {
  ASSIGN_OR_RETURN(Driver* const driver, Prepared(job));
  // This thread keeps the time, so it must not queue behind the workload, whose
  // threads do not inherit the priority.
  sched_param priority = {.sched_priority = 1};
  sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority);
  const absl::Cleanup demote = [&] {
    priority.sched_priority = 0;
    sched_setscheduler(0, SCHED_OTHER, &priority);
  };
  HostWindow window(host_, job);
  ASSIGN_OR_RETURN(Measurement measured, driver->Run(job, &window));
  return host_->Send(std::move(measured));
}

absl::Status Session::Handle(const Request& request) {
  if (const auto* run = std::get_if<request::Run>(&request))
    return Run(run->job);
  if (const auto* prepare = std::get_if<request::Prepare>(&request)) {
    RETURN_IF_ERROR(Prepared(prepare->job).status());
    return host_->Send(event::Done());
  }
  return Failed("the request \"", NameOf(request), "\" is out of place");
}

}  // namespace pvslice
