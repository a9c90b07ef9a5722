// SPDX-License-Identifier: GPL-2.0-or-later
#include "protocol/peer.h"

namespace pvslice {

absl::Status Peer::Send(Request request) {
  const absl::Status status = lines_.Send(ToJson(std::move(request)));
  return status.ok() ? status : Explain(absl::AbortedError(status.message()));
}

absl::StatusOr<Event> Peer::Receive(absl::Duration timeout) {
  absl::StatusOr<Json> line = lines_.Receive(timeout);
  if (!line.ok()) return Explain(line.status());
  absl::StatusOr<Event> event = ParseEvent(*std::move(line));
  if (!event.ok()) return Explain(event.status());
  if (const auto* error = std::get_if<event::Error>(&*event))
    return Explain(Failed(error->message));
  return event;
}

absl::Status Peer::Ask(Request request, absl::Duration timeout) {
  RETURN_IF_ERROR(Send(std::move(request)));
  return Expect<event::Done>(timeout).status();
}

absl::StatusOr<Request> HostLink::Receive() {
  ASSIGN_OR_RETURN(Json line, lines_.Receive(absl::InfiniteDuration()));
  return ParseRequest(std::move(line));
}

absl::Status HostLink::Serve(
    const std::function<absl::Status(const Request&)>& handle) {
  while (true) {
    ASSIGN_OR_RETURN(const Request request, Receive());
    if (const absl::Status status = handle(request); !status.ok())
      RETURN_IF_ERROR(Send(event::Error{std::string(status.message())}));
  }
}

}  // namespace pvslice
