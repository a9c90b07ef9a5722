// SPDX-License-Identifier: GPL-2.0-or-later
#include "vm/link.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <thread>

#include "base/process.h"
#include "base/status.h"
#include "protocol/job.h"

namespace pvslice {

std::string LinkDevice() { return absl::StrCat("pvslice", getpid()); }

absl::StatusOr<Link> Link::Isolate(const std::string& device) {
  absl::StatusOr<Fd> made;
  std::thread([&] {
    made = unshare(CLONE_NEWNET) == 0
               ? Open("/proc/thread-self/ns/net", O_RDONLY)
               : ErrnoFailed("cannot make a network namespace");
  }).join();
  Link link;
  ASSIGN_OR_RETURN(link.namespace_, std::move(made));
  const int fd = link.namespace_.get();
  RETURN_IF_ERROR(
      OutputOf({.argv = {"ip", "link", "set", "dev", device, "netns",
                         absl::StrCat("/proc/self/fd/", fd)},
                .keep_fds = {fd}})
          .status());
  for (const std::vector<std::string>& argv :
       std::vector<std::vector<std::string>>{
           {"ip", "address", "add", absl::StrCat(kClientAddress, kLinkPrefix),
            "dev", device},
           {"ip", "link", "set", "dev", device, "up"},
           {"ip", "link", "set", "dev", "lo", "up"}}) {
    RETURN_IF_ERROR(
        OutputOf({.argv = argv, .prepare = [&] { return link.Enter(); }})
            .status());
  }
  return link;
}

bool Link::Enter() const { return setns(namespace_.get(), CLONE_NEWNET) == 0; }

absl::Status CheckLinks() {
  absl::Status status = OutputOf({.argv = {"ip", "-V"}}).status();
  for (const char* device : {"/dev/net/tun", "/dev/vhost-net"})
    status.Update(Open(device, O_RDWR).status());
  if (status.ok()) return status;
  return CannotRunHere(status.message(),
                       "; a guest's network needs root, iproute2 and the "
                       "modules tun and vhost_net");
}

}  // namespace pvslice
