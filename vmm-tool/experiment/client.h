// SPDX-License-Identifier: GPL-2.0-or-later
// The process that drives a served guest from the other end of its link.
#ifndef PVSLICE_EXPERIMENT_CLIENT_H_
#define PVSLICE_EXPERIMENT_CLIENT_H_

#include <memory>

#include "base/process.h"
#include "protocol/peer.h"
#include "vm/link.h"

namespace pvslice {

class Client : public Peer {
 public:
  // `guest` is the name of the one that it drives, and `console` its log.
  static absl::StatusOr<std::unique_ptr<Client>> Start(
      const Path& program, const Link& link, const std::vector<int>& cpus,
      const std::string& guest, const Path& console);

 private:
  Client(Fd fd, Process process, std::string guest, Path console)
      : Peer(std::move(fd)),
        process_(std::move(process)),
        guest_(std::move(guest)),
        console_(std::move(console)) {}

  absl::Status Explain(const absl::Status& status) override;

  Process process_;
  std::string guest_;
  Path console_;
};

}  // namespace pvslice

#endif  // PVSLICE_EXPERIMENT_CLIENT_H_
