// SPDX-License-Identifier: GPL-2.0-or-later
// A connection to libvirt. Its library is loaded only when this is used, so the
// other commands run on hosts without it.
#ifndef PVSLICE_LIBVIRT_CLIENT_H_
#define PVSLICE_LIBVIRT_CLIENT_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

struct _virConnect;
struct _virDomain;

namespace pvslice {

class LibvirtDomain {
 public:
  // With its secrets, so that it can be defined again. `live` is what is
  // running now, and otherwise it is what the next start uses.
  absl::StatusOr<std::string> Xml(bool live) const;
  bool IsRunning() const;
  bool IsPersistent() const;
  absl::Status SetPaused(bool paused) const;
  absl::Status Destroy() const;

 private:
  friend class LibvirtClient;
  LibvirtDomain(_virDomain* domain, std::shared_ptr<_virConnect> connection);

  std::shared_ptr<_virConnect> connection_;
  std::shared_ptr<_virDomain> domain_;
};

class LibvirtClient {
 public:
  // An empty `uri` is libvirt's default. Exit code 77 without libvirt.
  static absl::StatusOr<LibvirtClient> Connect(const std::string& uri);

  // By its name or UUID.
  absl::StatusOr<LibvirtDomain> Find(const std::string& name) const;
  absl::Status Define(const std::string& xml) const;
  // Transient and paused. libvirt ends it if this process dies.
  absl::StatusOr<LibvirtDomain> Start(const std::string& xml) const;
  // "apparmor" or "selinux" if guests are confined by one; otherwise empty.
  std::string SecurityModel() const;

 private:
  std::shared_ptr<_virConnect> connection_;
};

}  // namespace pvslice

#endif  // PVSLICE_LIBVIRT_CLIENT_H_
