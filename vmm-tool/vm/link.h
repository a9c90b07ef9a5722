// SPDX-License-Identifier: GPL-2.0-or-later
// The private network of one guest: a tap device in a network namespace of its
// own, from which nothing else can be reached.
#ifndef PVSLICE_VM_LINK_H_
#define PVSLICE_VM_LINK_H_

#include "base/file.h"

namespace pvslice {

// What to call the next guest's tap device, until it is isolated.
std::string LinkDevice();

class Link {
 public:
  // Takes the device of a QEMU that has not run its guest yet, and gives it
  // kClientAddress. The device ends with QEMU, and the namespace with its last
  // user, so even SIGKILL leaves nothing behind.
  static absl::StatusOr<Link> Isolate(const std::string& device);

  // For ProcessSpec::prepare.
  bool Enter() const;

 private:
  Fd namespace_;
};

// Exit code 77 unless this host can give guests a link.
absl::Status CheckLinks();

}  // namespace pvslice

#endif  // PVSLICE_VM_LINK_H_
