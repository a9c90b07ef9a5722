// SPDX-License-Identifier: GPL-2.0-or-later
// Threads create and unlink files in one tmpfs folder. They contend mostly on
// its semaphore, whose waiters spin while the owner runs and otherwise sleep.
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/status.h"
#include "harness/crew.h"

namespace pvslice::workloads::files {

std::unique_ptr<Driver> MakeGuest() {
  return CrewDriver([](Worker& worker) {
    const std::string path = absl::StrCat("/tmp/file-", worker.index());
    return worker.Repeat("creating and unlinking a file", [&] {
      return Fd(creat(path.c_str(), 0600)).valid() && unlink(path.c_str()) == 0;
    });
  });
}

}  // namespace pvslice::workloads::files
