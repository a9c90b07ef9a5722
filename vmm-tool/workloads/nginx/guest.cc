// SPDX-License-Identifier: GPL-2.0-or-later
// nginx serving static pages from tmpfs, with a worker for each vCPU.
#include "absl/strings/substitute.h"
#include "harness/open_loop.h"
#include "harness/server.h"
#include "workloads/nginx/settings.h"

namespace pvslice::workloads::nginx {
namespace {

// As Debian's, without logs. Connections outlast the guest's pauses.
constexpr const char* kConfiguration = R"(
daemon off;
user root;
worker_processes auto;
pid $0/pid;
events { worker_connections 768; }
http {
  sendfile on;
  tcp_nopush on;
  access_log off;
  keepalive_timeout 7d;
  keepalive_requests 1000000000;
  server { listen $1:$2; root $0/pages; }
}
)";

absl::StatusOr<Process> Start(const Job& job) {
  ASSIGN_OR_RETURN(const auto settings, SettingsOf<WebSettings>(job));
  const Path home = "/tmp/nginx";
  RETURN_IF_ERROR(MakeDirectories(home / "pages"));
  RETURN_IF_ERROR(MakeDirectories("/var/lib/nginx"));
  for (int page = 0; page < kPages; ++page)
    RETURN_IF_ERROR(WriteFile(home / "pages" / absl::StrCat(page),
                              Payload(page, settings.size)));
  RETURN_IF_ERROR(WriteFile(
      home / "nginx.conf",
      absl::Substitute(kConfiguration, home.string(), ServerAddress(), kPort)));
  return StartServer(
      {.argv = {"nginx", "-e", "stderr", "-c", home / "nginx.conf"}}, kPort);
}

}  // namespace

std::unique_ptr<Driver> MakeGuest() { return ServerDriver(Start); }

}  // namespace pvslice::workloads::nginx
