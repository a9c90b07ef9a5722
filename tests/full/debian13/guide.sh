#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs on the emulated Debian 13 host at each boot, and follows the part of
# docs/deploy.md that the machine's serial number names.
set -euxo pipefail
export DEBIAN_FRONTEND=noninteractive
cd /root
images=/var/lib/libvirt/images
console=/var/log/libvirt/qemu/db1.console
switches=/sys/module/kvm/parameters

eventually() {
  for _ in {1..60}; do
    "$@" && return
    sleep 0.5
  done
  return 1
}

# What the exporter says of db1, or nothing.
metric() {
  curl -fsS http://127.0.0.1:9477/metrics | awk -v name="pvslice_$1{" \
    'index($0, name) == 1 && /vm="db1"/ { print $NF }'
}

moves() {
  local before
  before=$(metric "$1")
  sleep 0.5
  ((${before:-0} < $(metric "$1") + 0))
}

rule_is_in_force() {
  [[ $(pvslice policy db1 --json) == *'"in_force": true'* ]]
}

# The guest says whether it has slice extension, and then runs the argument.
make_guest() {
  mkdir -p guest/{bin,dev,sys}
  cp /usr/bin/busybox guest/bin
  cat >guest/init <<'END'
#!/bin/busybox sh
busybox mount -t sysfs sysfs /sys
busybox mount -t devtmpfs devtmpfs /dev
echo "active=$(busybox cat /sys/kernel/pvslice/active || echo absent)"
END
  printf '%s\nwait\n' "$1" >>guest/init
  chmod +x guest/init
  (cd guest && find . | cpio --quiet -o -H newc) >$images/initrd
  cp /boot/vmlinuz-*-cloud-amd64 $images/vmlinuz
  virsh define db1.xml
}

# The arguments are the emulator that must be running, and the guest's `active`.
start_guest() {
  rm -f $console
  virsh start db1
  local pid
  pid=$(</run/libvirt/qemu/db1.pid)
  [[ $(readlink "/proc/$pid/exe") == "$1" ]]
  grep -x 'libvirt-.* (enforce)' "/proc/$pid/attr/current"
  eventually grep active= $console
  grep "active=$2" $console
}

set_emulator() {
  virsh dumpxml --inactive db1 | sed "s|<emulator>.*<|<emulator>$1<|" >edited.xml
  virsh define edited.xml
}

install_bootloader() {
  cat >/etc/default/grub.d/lab.cfg <<END
GRUB_TIMEOUT=0
GRUB_TERMINAL=serial
GRUB_CMDLINE_LINUX="$(sed 's/root=[^ ]*//' /proc/cmdline)"
END
  grub-install /dev/vda
}

# The argument is the kernel's file.
boot_by_default() {
  echo "GRUB_DEFAULT='Advanced options for Debian GNU/Linux>Debian GNU/Linux, with Linux ${1#*-}'" \
    >/etc/default/grub.d/pvslice.cfg
  update-grub
}

step_install() {
  install_bootloader
  make_guest 'for _ in 1 2 3 4; do while :; do /bin/busybox true; done & done'
  apt-get install -qq --no-remove ./pvslice_*.deb
  systemctl enable --now pvslice-exporter pvslice-policy
  # An upgrade restarts the exporter.
  local exporter
  exporter=$(systemctl show -P MainPID pvslice-exporter)
  dpkg -i pvslice_*.deb
  systemctl is-active pvslice-exporter
  [[ $(systemctl show -P MainPID pvslice-exporter) != "$exporter" ]]
  apt-get install -qq --no-remove ./linux-headers-*-pvslice_*.deb ./linux-image-*-pvslice_*.deb
  boot_by_default /boot/vmlinuz-*-pvslice
}

step_use() {
  [[ $(uname -r) == *-pvslice ]]
  [[ $(</proc/sys/kernel/tainted) == 0 ]]

  # The host's kernel alone, with Debian's QEMU and guest.
  start_guest /usr/bin/qemu-system-x86_64 absent
  eventually moves ranked_yields_total
  [[ $(metric slice_grants_total) == 0 ]]
  pvslice policy db1 spread=off --keep
  virsh destroy db1

  apt-get install -qq --no-remove ./pvslice-qemu.deb
  cp /boot/vmlinuz-*-pvslice $images/vmlinuz
  set_emulator /usr/bin/qemu-system-x86_64-pvslice
  pvslice domain enable db1 --commandline

  # Without the package's rule, AppArmor refuses our QEMU.
  local rule=/etc/apparmor.d/abstractions/libvirt-qemu.d/pvslice
  mv $rule .
  virsh start db1 2>refusal && return 1
  grep 'Permission denied' refusal
  mv pvslice $rule

  start_guest /usr/bin/qemu-system-x86_64-pvslice 1
  [[ $(pvslice domain show db1) == 'on (qemu:commandline)' ]]
  eventually moves slice_grants_total
  eventually rule_is_in_force
  pvslice check --interval 1

  # Back, in the order of the guide's table.
  echo 0 >$switches/slice_ns
  echo N >$switches/ranked_yield
  sleep 0.1
  moves slice_grants_total && return 1
  moves ranked_yields_total && return 1
  moves pause_exits_total
  pvslice domain disable db1
  set_emulator /usr/bin/qemu-system-x86_64
  virsh destroy db1
  boot_by_default /boot/vmlinuz-*-cloud-amd64
}

step_remove() {
  [[ $(uname -r) == *-cloud-amd64 ]]
  systemctl is-active pvslice-exporter
  apt-get purge -qq 'pvslice*' 'linux-*-pvslice'
  systemctl is-active pvslice-exporter && return 1
  [[ -z $(find /boot /usr/bin /usr/lib/modules /etc/apparmor.d /etc/systemd -name '*pvslice*') ]]
  # The guest still has our kernel.
  start_guest /usr/bin/qemu-system-x86_64 0
  virsh destroy db1
}

# db1's mean wait for a CPU over the next second, in microseconds.
mean_wait() {
  local pid
  pid=$(</run/libvirt/qemu/db1.pid)
  {
    cat "/proc/$pid"/task/*/schedstat
    echo
    sleep 1
    cat "/proc/$pid"/task/*/schedstat
  } | awk 'BEGIN { sign = -1 } !NF { sign = 1 } { ns += sign * $2; turns += sign * $3 }
    END { print int(ns / turns / 1000) }'
}

# Its kernel goes on working for a while after it has started init.
is_mostly_idle() {
  local before after
  before=$(virsh domstats db1 --cpu-total | sed -n 's/.*cpu.time=//p')
  sleep 0.5
  after=$(virsh domstats db1 --cpu-total | sed -n 's/.*cpu.time=//p')
  ((after - before < 100000000))
}

scheduler_is() {
  [[ $(</sys/kernel/sched_ext/state) == "$1" ]]
}

has_counters_and_waits() {
  (($(metric wake_boosts_total) > 0 && $(metric wait_duration_seconds_count) > 0))
}

# One boot, on Debian's own kernel.
step_scheduler() {
  make_guest 'busybox mkfifo /f; while :; do read -t 0.005 <>/f; done &'
  apt-get install -qq --no-remove ./pvslice_*.deb
  scheduler_is disabled
  virsh setvcpus db1 1 --config --maximum
  virsh vcpupin db1 0 1 --config
  start_guest /usr/bin/qemu-system-x86_64 absent
  eventually is_mostly_idle
  systemd-run --unit hog --slice machine.slice taskset -c 1 sh -c 'while :; do :; done'
  local stock ours
  stock=$(mean_wait)

  systemctl enable --now pvslice-scheduler pvslice-policy pvslice-exporter
  eventually scheduler_is enabled
  ours=$(mean_wait)
  echo "db1's mean wait: $stock us, and $ours us under our scheduler"
  ((ours < stock / 4))
  eventually has_counters_and_waits
  pvslice check --interval 1
  pvslice trial db1 --runs 4 --time 200ms --warmup 50ms --out trial

  # A kept choice outlasts the scheduler, the unit and the VM's process. Restoring a
  # saved VM is an incoming migration.
  pvslice policy db1 spread=off --keep
  systemctl kill --signal KILL pvslice-scheduler
  eventually scheduler_is disabled
  systemctl restart pvslice-policy
  eventually scheduler_is enabled
  eventually rule_is_in_force
  systemctl stop hog
  virsh save db1 saved
  virsh restore saved
  eventually rule_is_in_force
  virsh destroy db1
  start_guest /usr/bin/qemu-system-x86_64 absent
  eventually rule_is_in_force

  systemctl stop pvslice-scheduler
  scheduler_is disabled
  [[ -z $(find /sys/fs/bpf -name 'pvslice*') && $(virsh domstate db1) == running ]]
  [[ $(</proc/sys/kernel/tainted) == 0 ]]
  systemd-run --unit hog --slice machine.slice taskset -c 1 sh -c 'while :; do :; done'
  (($(mean_wait) > ours * 4))
  virsh destroy db1
}

# After a failure, the host would wait five minutes for the guest to shut down.
trap 'virsh destroy db1 || true' EXIT
step=$(</sys/class/dmi/id/product_serial)
"step_$step"
echo "passed: $step"
