// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice top --listen as a child, and a bare HTTP client for loopback.
#ifndef PVSLICE_SUPPORT_EXPORTER_H_
#define PVSLICE_SUPPORT_EXPORTER_H_

#include <arpa/inet.h>
#include <unistd.h>

#include <array>

#include "support/testing.h"

namespace pvslice {

struct RunningExporter {
  Process process;
  std::string url;
  int port = 0;
};

inline absl::StatusOr<RunningExporter> StartExporter(const Path& root) {
  ASSIGN_OR_RETURN(auto ends, SocketPair());
  ASSIGN_OR_RETURN(Process process,
                   Process::Start({.argv = {ToolPath(), "top", "--root", root,
                                            "--listen", "0", "--interval", "1"},
                                   .output = ends.second.get()}));
  ends.second.Close();
  std::string line;
  for (char c = 0; read(ends.first.get(), &c, 1) == 1 && c != '\n';) line += c;
  if (!line.starts_with("serving ")) return Failed("it did not start");
  return RunningExporter{std::move(process), line.substr(8),
                         std::stoi(line.substr(line.rfind(':') + 1))};
}

inline Fd ConnectToLoopback(int port) {
  const sockaddr_in to = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connect(fd.get(), reinterpret_cast<const sockaddr*>(&to), sizeof to) != 0)
    fd.Close();
  return fd;
}

// All that comes back until the server closes the connection.
inline std::string AskLoopback(int port, const std::string& request) {
  const Fd fd = ConnectToLoopback(port);
  send(fd.get(), request.data(), request.size(), MSG_NOSIGNAL);
  std::string answer;
  std::array<char, 4096> chunk;
  for (ssize_t got = 0; (got = read(fd.get(), chunk.data(), chunk.size())) > 0;)
    answer.append(chunk.data(), got);
  return answer;
}

}  // namespace pvslice

#endif  // PVSLICE_SUPPORT_EXPORTER_H_
