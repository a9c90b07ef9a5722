// SPDX-License-Identifier: GPL-2.0-or-later
#include "monitoring/exporter.h"

#include <microhttpd.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <memory>
#include <mutex>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/interrupt.h"
#include "base/parse.h"
#include "base/status.h"
#include "monitoring/prometheus.h"

namespace pvslice::host {
namespace {

// Far enough below the usual limit on descriptors to leave us some for /proc.
constexpr unsigned kMostConnections = 512;
constexpr unsigned kIdleSeconds = 10;
constexpr size_t kLargestRequest = 16 << 10;
// However often it is scraped, /proc is read no more often than this.
constexpr absl::Duration kFreshFor = absl::Milliseconds(500);

absl::StatusOr<Fd> Listen(const std::string& address) {
  const size_t colon = address.rfind(':');
  const std::string port = address.substr(colon + 1);
  const std::string named =
      colon == std::string::npos ? "" : address.substr(0, colon);
  const std::string host(absl::StripSuffix(absl::StripPrefix(named, "["), "]"));
  if (!ParseInteger(port, 0, 65535).ok()) {
    return BadInput("\"", address,
                    "\" is not PORT, HOST:PORT or [IPV6]:PORT, with a port up "
                    "to 65535");
  }
  const addrinfo wanted = {.ai_flags = AI_NUMERICSERV,
                           .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.empty() ? "127.0.0.1" : host.c_str(),
                                    port.c_str(), &wanted, &found)) {
    return BadInput("cannot listen on ", address, ": ", gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> first(found,
                                                                 freeaddrinfo);
  Fd fd(
      socket(first->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  if (!fd.valid() ||
      setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(fd.get(), first->ai_addr, first->ai_addrlen) != 0 ||
      listen(fd.get(), SOMAXCONN) != 0) {
    return CannotRunHere(ErrnoFailed("cannot listen on " + address).message());
  }
  return fd;
}

std::string UrlOf(const Fd& listener) {
  sockaddr_storage bound = {};
  socklen_t size = sizeof bound;
  auto* address = reinterpret_cast<sockaddr*>(&bound);
  std::array<char, NI_MAXHOST> host = {};
  std::array<char, NI_MAXSERV> port = {};
  getsockname(listener.get(), address, &size);
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  const bool six = bound.ss_family == AF_INET6;
  return absl::StrCat("http://", six ? "[" : "", host.data(), six ? "]" : "",
                      ":", port.data(), "/metrics");
}

using Response = std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)>;

Response TextResponse(std::string text) {
  Response response(MHD_create_response_from_buffer(text.size(), text.data(),
                                                    MHD_RESPMEM_MUST_COPY),
                    MHD_destroy_response);
  MHD_add_response_header(response.get(), MHD_HTTP_HEADER_CONTENT_TYPE,
                          "text/plain; version=0.0.4; charset=utf-8");
  return response;
}

// All but SetDiagnosis() runs in the server's one thread.
class MetricsPage {
 public:
  MetricsPage(const SystemFiles& files, WaitTracer* tracer)
      : files_(files), top_(files, TopDetail::kEverything, tracer) {}

  void SetDiagnosis(std::string text) {
    const std::lock_guard lock(mutex_);
    diagnosis_ = std::move(text);
  }

  // Answering before a request's body has come makes the library drop it.
  static MHD_Result Answer(void* self, MHD_Connection* connection,
                           const char* url, const char* method, const char*,
                           const char*, size_t*, void**) {
    const absl::string_view verb = method;
    if (verb != "GET" && verb != "HEAD") {
      const Response refusal = TextResponse("Use GET.\n");
      MHD_add_response_header(refusal.get(), MHD_HTTP_HEADER_ALLOW,
                              "GET, HEAD");
      return MHD_queue_response(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
                                refusal.get());
    }
    if (absl::string_view(url) != "/metrics") {
      return MHD_queue_response(
          connection, MHD_HTTP_NOT_FOUND,
          TextResponse("The metrics are at /metrics.\n").get());
    }
    return MHD_queue_response(connection, MHD_HTTP_OK,
                              static_cast<MetricsPage*>(self)->Fresh());
  }

 private:
  MHD_Response* Fresh() {
    if (page_ == nullptr || MonotonicNow() - made_ > kFreshFor) {
      const std::string counters =
          BackEndAsPrometheus(files_) +
          TopAsPrometheus(top_.Refresh(MonotonicNow()));
      const std::lock_guard lock(mutex_);
      page_ = TextResponse(counters + diagnosis_);
      made_ = MonotonicNow();
    }
    return page_.get();
  }

  const SystemFiles& files_;
  Top top_;
  Response page_ = {nullptr, MHD_destroy_response};
  absl::Duration made_;
  std::mutex mutex_;
  std::string diagnosis_;  // Under mutex_.
};

absl::Status KeepDiagnosing(const SystemFiles& files, WaitTracer* tracer,
                            absl::Duration interval, MetricsPage& page) {
  for (absl::Duration watch = std::min(interval, absl::Seconds(1));;
       watch = interval) {
    const Surveyor surveyor(files, tracer);
    RETURN_IF_ERROR(Sleep(watch));
    page.SetDiagnosis(DiagnosisAsPrometheus(surveyor.SinceFirstReading(
        MonotonicNow() - surveyor.first_reading_at())));
  }
}

}  // namespace

absl::Status Export(const SystemFiles& files, WaitTracer* tracer,
                    const std::string& address, absl::Duration interval,
                    const std::function<void(const std::string&)>& listening) {
  ASSIGN_OR_RETURN(const Fd listener, Listen(address));
  MetricsPage page(files, tracer);
  // It never blocks on a client, so a slow one holds up no other.
  MHD_Daemon* server = MHD_start_daemon(
      MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, nullptr, nullptr,
      MetricsPage::Answer, &page, MHD_OPTION_LISTEN_SOCKET, listener.get(),
      MHD_OPTION_CONNECTION_LIMIT, kMostConnections,
      MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, kLargestRequest, MHD_OPTION_END);
  if (server == nullptr) return ErrnoFailed("cannot start the HTTP server");
  listening(UrlOf(listener));
  const absl::Status ended = KeepDiagnosing(files, tracer, interval, page);
  MHD_quiesce_daemon(server);  // The socket stays ours to close.
  MHD_stop_daemon(server);
  return absl::IsCancelled(ended) ? absl::OkStatus() : ended;
}

}  // namespace pvslice::host
