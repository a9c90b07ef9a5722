// SPDX-License-Identifier: GPL-2.0-or-later
#include "workloads/amqp/connection.h"

#if __has_include(<rabbitmq-c/amqp.h>)
#include <rabbitmq-c/amqp.h>
#include <rabbitmq-c/tcp_socket.h>
#else  // Debian 12.
#include <amqp.h>
#include <amqp_tcp_socket.h>
#endif

#include "base/status.h"

namespace pvslice::workloads::amqp {
namespace {

constexpr amqp_channel_t kChannel = 1;

amqp_bytes_t Bytes(std::string_view text) {
  return {.len = text.size(), .bytes = const_cast<char*>(text.data())};
}

absl::Status Check(const char* what, const amqp_rpc_reply_t& reply) {
  if (reply.reply_type == AMQP_RESPONSE_NORMAL) return absl::OkStatus();
  return Failed("AMQP ", what, ": ",
                reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION
                    ? amqp_method_name(reply.reply.id)
                    : amqp_error_string2(reply.library_error));
}

}  // namespace

void Connection::Closer::operator()(amqp_connection_state_t connection) const {
  if (amqp_get_sockfd(connection) >= 0)
    amqp_connection_close(connection, AMQP_REPLY_SUCCESS);
  amqp_destroy_connection(connection);
}

absl::StatusOr<Connection> Connection::Open(const std::string& address) {
  Connection client;
  client.connection_.reset(amqp_new_connection());
  amqp_connection_state_t connection = client.connection_.get();
  const int opened = amqp_socket_open(amqp_tcp_socket_new(connection),
                                      address.c_str(), AMQP_PROTOCOL_PORT);
  if (opened != AMQP_STATUS_OK)
    return Failed("AMQP connect: ", amqp_error_string2(opened));
  // No heartbeats: the guest is paused while another is measured.
  RETURN_IF_ERROR(
      Check("login", amqp_login(connection, "/", 0, AMQP_DEFAULT_FRAME_SIZE, 0,
                                AMQP_SASL_METHOD_PLAIN, "guest", "guest")));
  amqp_channel_open(connection, kChannel);
  RETURN_IF_ERROR(Check("channel.open", amqp_get_rpc_reply(connection)));
  return client;
}

int Connection::fd() const { return amqp_get_sockfd(connection_.get()); }

bool Connection::HasUnread() const {
  return amqp_frames_enqueued(connection_.get()) != 0 ||
         amqp_data_in_buffer(connection_.get()) != 0;
}

absl::Status Connection::Declare(const std::string& queue) {
  amqp_queue_declare(connection_.get(), kChannel, Bytes(queue), /*passive=*/0,
                     /*durable=*/0,
                     /*exclusive=*/0, /*auto_delete=*/1, amqp_empty_table);
  return Check("queue.declare", amqp_get_rpc_reply(connection_.get()));
}

absl::Status Connection::Subscribe(const std::string& queue) {
  amqp_basic_consume(connection_.get(), kChannel, Bytes(queue),
                     amqp_empty_bytes, /*no_local=*/0,
                     /*no_ack=*/1, /*exclusive=*/0, amqp_empty_table);
  return Check("basic.consume", amqp_get_rpc_reply(connection_.get()));
}

absl::Status Connection::Publish(const std::string& queue,
                                 std::string_view body) {
  const int result = amqp_basic_publish(
      connection_.get(), kChannel, amqp_empty_bytes, Bytes(queue),
      /*mandatory=*/0, /*immediate=*/0, nullptr, Bytes(body));
  if (result == AMQP_STATUS_OK) return absl::OkStatus();
  return Failed("AMQP basic.publish: ", amqp_error_string2(result));
}

absl::StatusOr<std::optional<std::string>> Connection::Receive(
    absl::Duration timeout) {
  amqp_maybe_release_buffers(connection_.get());
  timeval limit = absl::ToTimeval(timeout);
  amqp_envelope_t envelope;
  const amqp_rpc_reply_t reply =
      amqp_consume_message(connection_.get(), &envelope, &limit, 0);
  if (reply.reply_type == AMQP_RESPONSE_LIBRARY_EXCEPTION &&
      reply.library_error == AMQP_STATUS_TIMEOUT) {
    return std::nullopt;
  }
  RETURN_IF_ERROR(Check("delivery", reply));
  std::string body(static_cast<const char*>(envelope.message.body.bytes),
                   envelope.message.body.len);
  amqp_destroy_envelope(&envelope);
  return body;
}

}  // namespace pvslice::workloads::amqp
