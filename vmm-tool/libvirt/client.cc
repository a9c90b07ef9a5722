// SPDX-License-Identifier: GPL-2.0-or-later
#include "libvirt/client.h"

#include <dlfcn.h>
#include <libvirt/libvirt.h>
#include <libvirt/virterror.h>

#include <cstdlib>

#include "base/status.h"

// A function of the library, with the type that its header gives it.
#define LIBVIRT(name) \
  reinterpret_cast<decltype(&name)>(dlsym(LibvirtLibrary(), #name))

namespace pvslice {
namespace {

void* LibvirtLibrary() {
  static void* const library = dlopen("libvirt.so.0", RTLD_LAZY);
  return library;
}

absl::Status LibvirtFailed() {
  return Failed("libvirt: ", LIBVIRT(virGetLastErrorMessage)());
}

absl::Status Checked(int result) {
  return result < 0 ? LibvirtFailed() : absl::OkStatus();
}

}  // namespace

LibvirtDomain::LibvirtDomain(virDomainPtr domain,
                             std::shared_ptr<_virConnect> connection)
    : connection_(std::move(connection)),
      domain_(domain, LIBVIRT(virDomainFree)) {}

absl::StatusOr<std::string> LibvirtDomain::Xml(bool live) const {
  const std::unique_ptr<char, decltype(&free)> xml(
      LIBVIRT(virDomainGetXMLDesc)(
          domain_.get(),
          VIR_DOMAIN_XML_SECURE | (live ? 0 : VIR_DOMAIN_XML_INACTIVE)),
      free);
  if (xml == nullptr) return LibvirtFailed();
  return xml.get();
}

bool LibvirtDomain::IsRunning() const {
  return LIBVIRT(virDomainIsActive)(domain_.get()) == 1;
}

bool LibvirtDomain::IsPersistent() const {
  return LIBVIRT(virDomainIsPersistent)(domain_.get()) == 1;
}

absl::Status LibvirtDomain::SetPaused(bool paused) const {
  return Checked((paused ? LIBVIRT(virDomainSuspend)
                         : LIBVIRT(virDomainResume))(domain_.get()));
}

absl::Status LibvirtDomain::Destroy() const {
  return Checked(LIBVIRT(virDomainDestroy)(domain_.get()));
}

absl::StatusOr<LibvirtClient> LibvirtClient::Connect(const std::string& uri) {
  if (LibvirtLibrary() == nullptr)
    return CannotRunHere(
        "this needs libvirt's library, libvirt.so.0, which is not installed");
  // Or it would print each error too.
  LIBVIRT(virSetErrorFunc)(nullptr, [](void*, virErrorPtr) {});
  virConnectPtr connection =
      LIBVIRT(virConnectOpen)(uri.empty() ? nullptr : uri.c_str());
  if (connection == nullptr) return CannotRunHere(LibvirtFailed().message());
  LibvirtClient client;
  client.connection_.reset(connection, LIBVIRT(virConnectClose));
  return client;
}

absl::StatusOr<LibvirtDomain> LibvirtClient::Find(
    const std::string& name) const {
  virDomainPtr domain =
      LIBVIRT(virDomainLookupByUUIDString)(connection_.get(), name.c_str());
  if (domain == nullptr)
    domain = LIBVIRT(virDomainLookupByName)(connection_.get(), name.c_str());
  if (domain != nullptr) return LibvirtDomain(domain, connection_);
  if (LIBVIRT(virGetLastErrorCode)() != VIR_ERR_NO_DOMAIN)
    return LibvirtFailed();
  const std::unique_ptr<char, decltype(&free)> uri(
      LIBVIRT(virConnectGetURI)(connection_.get()), free);
  return BadInput("\"", name, "\" is neither a file nor a domain of ",
                  uri == nullptr ? "libvirt" : uri.get());
}

absl::Status LibvirtClient::Define(const std::string& xml) const {
  virDomainPtr domain =
      LIBVIRT(virDomainDefineXML)(connection_.get(), xml.c_str());
  return domain == nullptr ? LibvirtFailed()
                           : Checked(LIBVIRT(virDomainFree)(domain));
}

absl::StatusOr<LibvirtDomain> LibvirtClient::Start(
    const std::string& xml) const {
  virDomainPtr domain = LIBVIRT(virDomainCreateXML)(
      connection_.get(), xml.c_str(),
      VIR_DOMAIN_START_PAUSED | VIR_DOMAIN_START_AUTODESTROY);
  if (domain == nullptr) return LibvirtFailed();
  return LibvirtDomain(domain, connection_);
}

std::string LibvirtClient::SecurityModel() const {
  virSecurityModel found = {};
  LIBVIRT(virNodeGetSecurityModel)(connection_.get(), &found);
  const std::string model = found.model;
  return model == "apparmor" || model == "selinux" ? model : "";
}

}  // namespace pvslice
