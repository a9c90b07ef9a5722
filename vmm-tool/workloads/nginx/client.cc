// SPDX-License-Identifier: GPL-2.0-or-later
// HTTP/1.1 through libcurl, on connections that are kept alive. A request that
// finds them all busy waits for one, and that wait is part of its latency.
#include <curl/curl.h>

#include <array>
#include <deque>

#include "harness/open_loop.h"
#include "workloads/nginx/settings.h"

namespace pvslice::workloads::nginx {
namespace {

constexpr int kConnections = 32;

struct Transfer {
  std::unique_ptr<CURL, void (*)(CURL*)> handle{curl_easy_init(),
                                                curl_easy_cleanup};
  uint64_t number = 0;
  std::string body;
};

class Client : public Driver, public Service {
 public:
  absl::Status Prepare(const Job&) override {
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, OnSocket);
    curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
    curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS,
                      int64_t{kConnections});
    for (Transfer& transfer : transfers_) {
      CURL* const handle = transfer.handle.get();
      if (handle == nullptr) return Failed("libcurl did not start");
      curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, OnBody);
      curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer.body);
      curl_easy_setopt(handle, CURLOPT_PRIVATE, &transfer);
      curl_easy_setopt(handle, CURLOPT_PROXY, "");
      curl_easy_setopt(handle, CURLOPT_NOSIGNAL, int64_t{1});
      curl_easy_setopt(handle, CURLOPT_MAXAGE_CONN, int64_t{7 * 24 * 3600});
      idle_.push_back(&transfer);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    ASSIGN_OR_RETURN(const auto settings, SettingsOf<WebSettings>(job));
    size_ = settings.size;
    return RunOpenLoop(this, settings.rate, job, window);
  }

  absl::Status Send(uint64_t number, const Answered& answered) override {
    waiting_.push_back(number);
    return StartWaiting(answered);
  }

  std::vector<pollfd> Watch() override {
    std::vector<pollfd> watched;
    watched.reserve(sockets_.size());
    for (const auto& [fd, events] : sockets_) watched.push_back({fd, events});
    return watched;
  }

  absl::Status Advance(const pollfd& ready, const Answered& answered) override {
    RETURN_IF_ERROR(Act(
        ready.fd, ((ready.revents & POLLIN) != 0 ? CURL_CSELECT_IN : 0) |
                      ((ready.revents & POLLOUT) != 0 ? CURL_CSELECT_OUT : 0)));
    RETURN_IF_ERROR(Collect(answered));
    return StartWaiting(answered);
  }

 private:
  static int OnSocket(CURL*, curl_socket_t fd, int what, Client* self, void*) {
    if (what == CURL_POLL_REMOVE) {
      self->sockets_.erase(fd);
    } else {
      self->sockets_[fd] =
          static_cast<int16_t>(((what & CURL_POLL_IN) != 0 ? POLLIN : 0) |
                               ((what & CURL_POLL_OUT) != 0 ? POLLOUT : 0));
    }
    return 0;
  }

  // A server that sends without end ends the transfer.
  static size_t OnBody(const char* data, size_t, size_t size,
                       std::string* body) {
    body->append(data, size);
    return body->size() <= 1 << 20 ? size : 0;
  }

  absl::Status Act(curl_socket_t fd, int events) {
    int running = 0;
    const CURLMcode code =
        curl_multi_socket_action(multi_.get(), fd, events, &running);
    return code == CURLM_OK ? absl::OkStatus()
                            : Failed("libcurl: ", curl_multi_strerror(code));
  }

  absl::Status StartWaiting(const Answered& answered) {
    while (!waiting_.empty() && !idle_.empty()) {
      Transfer& transfer = *idle_.back();
      idle_.pop_back();
      transfer.number = waiting_.front();
      waiting_.pop_front();
      transfer.body.clear();
      curl_easy_setopt(transfer.handle.get(), CURLOPT_URL,
                       absl::StrCat("http://", kGuestAddress, ":", kPort, "/",
                                    transfer.number % kPages)
                           .c_str());
      curl_multi_add_handle(multi_.get(), transfer.handle.get());
      RETURN_IF_ERROR(Act(CURL_SOCKET_TIMEOUT, 0));
      RETURN_IF_ERROR(Collect(answered));
    }
    return absl::OkStatus();
  }

  absl::Status Collect(const Answered& answered) {
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &left)) {
      if (message->data.result != CURLE_OK)
        return Failed("a request to nginx: ",
                      curl_easy_strerror(message->data.result));
      Transfer* transfer = nullptr;
      int64_t code = 0;
      curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
      curl_easy_getinfo(message->easy_handle, CURLINFO_RESPONSE_CODE, &code);
      if (code != 200 ||
          transfer->body != Payload(transfer->number % kPages, size_))
        return Failed("nginx gave a wrong page, with status ", code);
      curl_multi_remove_handle(multi_.get(), transfer->handle.get());
      RETURN_IF_ERROR(answered(transfer->number));
      idle_.push_back(transfer);
    }
    return absl::OkStatus();
  }

  // In this order: libcurl calls back while it cleans up.
  std::map<int, int16_t> sockets_;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{curl_multi_init(),
                                                       curl_multi_cleanup};
  std::array<Transfer, kConnections> transfers_;
  std::vector<Transfer*> idle_;
  std::deque<uint64_t> waiting_;

  int size_ = 0;
};

}  // namespace

std::unique_ptr<Driver> MakeClient() { return std::make_unique<Client>(); }

}  // namespace pvslice::workloads::nginx
