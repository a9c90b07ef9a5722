# SPDX-License-Identifier: GPL-2.0-or-later
# For Prometheus's rule_files. The job that scrapes pvslice must be called "pvslice".
groups:
  - name: pvslice
    rules:
      - alert: VmWaitsForCpus
        # The thresholds of `pvslice check` for a busy VM: a tenth of its runnable time, and 5% of a CPU.
        # A VM is left out if a limit that is intended explains most of its wait.
        expr: |
          sum without (vcpu) (rate(pvslice_wait_seconds_total[5m]))
            / sum without (vcpu) (rate(pvslice_wait_seconds_total[5m]) + rate(pvslice_cpu_seconds_total[5m]))
            > 0.1
          and sum without (vcpu) (rate(pvslice_wait_seconds_total[5m])) > 0.05
          unless max_over_time(pvslice_intended_wait_ratio[5m]) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.vm }} waits for a CPU {{ $value | humanizePercentage }} of the time that it wants one."
      - alert: VmHasALongTail
        # A VM that always wants its CPUs waits for whole turns, so the threshold is several of those.
        # Under one wait a second, a p99 is merely the longest of a few.
        expr: |
          histogram_quantile(0.99, rate(pvslice_wait_duration_seconds_bucket[5m])) > 0.02
          and rate(pvslice_wait_duration_seconds_count[5m]) > 1
          unless max_over_time(pvslice_intended_wait_ratio[5m]) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "One in a hundred of {{ $labels.vm }}'s waits for a CPU lasts {{ $value | humanizeDuration }} or more."
      - alert: HostIsCrowded
        # A VM's pid and the finding's other labels may come and go; the host stays crowded.
        expr: count by (job, instance) (pvslice_finding{check="crowded-cpuset"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} VMs on {{ $labels.instance }} share too few CPUs. `pvslice check` says what to do."
      - alert: VmHasAProblem
        expr: max by (job, instance, vm, id, uuid, check) (pvslice_finding{level="problem", check!~"crowded-cpuset|scheduler-ejected"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "`pvslice check` on {{ $labels.instance }} reports {{ $labels.check }}."
      - alert: VcpuStalled
        # The longest stall is since the VM started, so only a new record is news.
        expr: pvslice_longest_stall_seconds > 1 and delta(pvslice_longest_stall_seconds[10m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "A vCPU of {{ $labels.vm }} went {{ $value | humanizeDuration }} without a CPU."
      - alert: SchedulerWasEjected
        expr: pvslice_scheduler_ejected == 1
        labels:
          severity: critical
        annotations:
          summary: "The kernel of {{ $labels.instance }} ejected pvslice's scheduler. `pvslice check` says why."
      - alert: PvsliceIsDown
        expr: up{job="pvslice"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "pvslice on {{ $labels.instance }} does not answer."
