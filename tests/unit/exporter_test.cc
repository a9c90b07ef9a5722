// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice top --listen, and its clients on loopback.
#include "support/exporter.h"

#include <csignal>

#include "support/made_up_host.h"

namespace pvslice::host {
namespace {

using ExporterTest = HostTest;

TEST_F(ExporterTest, SlowAndOversizedRequestsHoldUpNoScrape) {
  Add({});
  ASSERT_OK_AND_ASSIGN(RunningExporter exporter, StartExporter(scratch()));
  EXPECT_THAT(exporter.url, testing::StartsWith("http://127.0.0.1:"));
  std::vector<Fd> slow(50);
  for (Fd& client : slow) {
    client = ConnectToLoopback(exporter.port);
    ASSERT_OK(WriteAll(client.get(), "GET /metrics HTTP/1.1\r\nHost: "));
  }
  const auto ask = [&](const std::string& request) {
    return AskLoopback(exporter.port, request);
  };
  EXPECT_THAT(ask("GET /metrics HTTP/1.0\r\nA: " + std::string(20000, 'a') +
                  "\r\n\r\n"),
              testing::Not(testing::HasSubstr("pvslice_")));
  EXPECT_THAT(
      ask("POST /metrics HTTP/1.0\r\nContent-Length: 999999999\r\n\r\n"),
      testing::HasSubstr(" 405 "));
  EXPECT_THAT(ask("GET /other HTTP/1.0\r\n\r\n"), testing::HasSubstr(" 404 "));
  EXPECT_THAT(ask("GET /metrics HTTP/1.0\r\n\r\n"),
              testing::HasSubstr("\npvslice_vms 1\n"));

  EXPECT_EQ(RunTool({"top", "--root", scratch(), "--listen",
                     absl::StrCat(exporter.port)})
                .exit_status,
            77);
  kill(exporter.process.pid(), SIGTERM);
  EXPECT_EQ(exporter.process.Wait().value(), 0);
}

TEST_F(ExporterTest, BadAddressIsBadInput) {
  for (const char* address : {"localhost", "65536", "127.0.0.1:", "[::1]"}) {
    const ProcessResult result =
        RunTool({"top", "--root", scratch(), "--listen", address});
    EXPECT_EQ(result.exit_status, 2) << address;
    EXPECT_THAT(result.error, testing::HasSubstr("HOST:PORT"));
  }
}

}  // namespace
}  // namespace pvslice::host
