// SPDX-License-Identifier: GPL-2.0-or-later
#include "protocol/messages.h"

#include "base/schema.h"
#include "base/status.h"

namespace pvslice {

void Fields(WaitLoop& loop, const auto& field) {
  field("start", loop.start);
  field("end", loop.end);
  field("for_ipi", loop.for_ipi);
}

void Fields(SlowRequest& request, const auto& field) {
  field("due_us", request.due_us);
  field("sent_us", request.sent_us);
  field("answered_us", request.answered_us);
}

void Fields(Histogram::Bucket& bucket, const auto& field) {
  field("upper_ns", bucket.upper_ns);
  field("count", bucket.count);
}

// Only the buckets that hold something travel.
void Fields(Histogram& histogram, const auto& field) {
  std::vector<Histogram::Bucket> buckets = histogram.Buckets();
  int64_t max_ns = histogram.max_ns();
  field("buckets", buckets);
  field("max_ns", max_ns);
  histogram = Histogram::FromBuckets(buckets, max_ns);
}

namespace request {

template <typename T>
  requires std::is_empty_v<T>
void Fields(T&, const auto&) {}

void Fields(Exec& exec, const auto& field) {
  field("argv", exec.argv);
  field("root", exec.root);
  field("directory", exec.directory);
  field("environment", exec.environment);
  field("on_console", exec.on_console);
}

void Fields(Prepare& prepare, const auto& field) { field("job", prepare.job); }
void Fields(Run& run, const auto& field) { field("job", run.job); }

}  // namespace request

namespace event {

using request::Fields;

void Fields(Ready& ready, const auto& field) {
  field("kernel", ready.kernel);
  field("command_line", ready.command_line);
  field("pv_slice", ready.pv_slice);
  field("cpus", ready.cpus);
}

void Fields(Output& output, const auto& field) {
  field("stderr", output.is_stderr);
  field("base64", output.base64);
}

void Fields(Exit& exit, const auto& field) { field("status", exit.status); }
void Fields(WaitLoops& found, const auto& field) {
  field("loops", found.loops);
}

void Fields(Result& result, const auto& field) {
  field("seconds", result.seconds);
  field("operations", result.operations);
  field("by_thread", result.by_thread);
  field("latency", result.latency);
  field("metrics", result.metrics);
  field("output", result.output);
  field("slowest", result.slowest);
}

void Fields(Error& error, const auto& field) {
  field("message", error.message);
}

}  // namespace event

namespace {

constexpr const char* kKind = "kind";

template <typename Message>
Json EncodeMessage(Message& message) {
  Json json = std::visit([](auto& one) { return Encode(one); }, message);
  json[kKind] = NameOf(message);
  return json;
}

template <typename Message, size_t kIndex = 0>
absl::StatusOr<Message> DecodeMessage(Json& json) {
  const auto kind = Field<std::string>(json, kKind);
  if constexpr (kIndex == std::variant_size_v<Message>) {
    return Failed("there is no message \"", Printable(kind.substr(0, 100)),
                  "\"");
  } else {
    using One = std::variant_alternative_t<kIndex, Message>;
    if (kind != One::kName) return DecodeMessage<Message, kIndex + 1>(json);
    json.erase(kKind);
    One one;
    Decoder decoder(Decoder::Mode::kExact);
    decoder.Decode(json, kind, one);
    if (decoder.status().ok()) return Message(std::move(one));
    return Failed("in the message \"", kind, "\", ",
                  decoder.status().message());
  }
}

}  // namespace

Json ToJson(Request message) { return EncodeMessage(message); }
Json ToJson(Event message) { return EncodeMessage(message); }

absl::StatusOr<Request> ParseRequest(Json json) {
  return DecodeMessage<Request>(json);
}

absl::StatusOr<Event> ParseEvent(Json json) {
  return DecodeMessage<Event>(json);
}

}  // namespace pvslice
