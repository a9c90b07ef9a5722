// SPDX-License-Identifier: GPL-2.0-or-later
// The subcommands of pvslice-lab, each declared in the file of its name.
#ifndef PVSLICE_CLI_LAB_COMMANDS_H_
#define PVSLICE_CLI_LAB_COMMANDS_H_

#include <array>

#include "cli/command.h"

namespace pvslice {

// All that pvslice itself knows of them: enough to list them in its help, and
// to hand them over.
inline constexpr Command::Title kBuildCommand = {
    "build", "Build kernels, QEMU, libvirt, guest images and packages"};
inline constexpr Command::Title kQueueCommand = {
    "queue", "Edit, check and mail the patch queues"};
inline constexpr Command::Title kBootCommand = {"boot",
                                                "Run a command in one guest"};
inline constexpr Command::Title kLabCommand = {
    "lab", "Run a command on the emulated host"};
inline constexpr Command::Title kRunCommand = {"run", "Measure an experiment"};
inline constexpr Command::Title kCapacityCommand = {
    "capacity",
    "Find the highest load at which each variant meets an objective"};
inline constexpr Command::Title kSuiteCommand = {
    "suite", "Run every benchmark, and write one report"};
inline constexpr Command::Title kSweepCommand = {
    "sweep", "Search random shapes of host for one on which a variant loses"};
inline constexpr Command::Title kSoakCommand = {
    "soak", "Torture locks in debug kernels, and watch for warnings"};
inline constexpr std::array kLabCommands = {
    kBuildCommand,    kQueueCommand, kBootCommand,  kLabCommand, kRunCommand,
    kCapacityCommand, kSuiteCommand, kSweepCommand, kSoakCommand};

void AddBuild(Command root);
void AddQueue(Command root);
void AddBoot(Command root);
void AddLab(Command root);
void AddRun(Command root);
void AddCapacity(Command root);
void AddSuite(Command root);
void AddSweep(Command root);
void AddSoak(Command root);

}  // namespace pvslice

#endif  // PVSLICE_CLI_LAB_COMMANDS_H_
