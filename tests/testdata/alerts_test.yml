# SPDX-License-Identifier: GPL-2.0-or-later
# For `promtool test rules`.
rule_files:
  - ../../packaging/monitoring/alerts.yml
tests:
  - interval: 1m
    input_series:
      - {series: 'pvslice_wait_seconds_total{vm="starved",vcpu="0"}', values: 0+30x30}
      - {series: 'pvslice_cpu_seconds_total{vm="starved",vcpu="0"}', values: 0+30x30}
      - {series: 'pvslice_intended_wait_ratio{vm="starved"}', values: 0.2x30}
      - {series: 'pvslice_wait_seconds_total{vm="capped",vcpu="0"}', values: 0+30x30}
      - {series: 'pvslice_cpu_seconds_total{vm="capped",vcpu="0"}', values: 0+30x30}
      - {series: 'pvslice_intended_wait_ratio{vm="capped"}', values: 0.9x30}
      - {series: 'pvslice_wait_seconds_total{vm="idle",vcpu="0"}', values: 0+1x30}
      - {series: 'pvslice_cpu_seconds_total{vm="idle",vcpu="0"}', values: 0+1x30}
      - {series: 'pvslice_wait_seconds_total{vm="busy",vcpu="0"}', values: 0+4x30}
      - {series: 'pvslice_cpu_seconds_total{vm="busy",vcpu="0"}', values: 0+56x30}
      - {series: 'pvslice_finding{instance="a",vm="starved",check="crowded-cpuset",level="problem"}', values: 1x30}
      - {series: 'pvslice_finding{instance="b",vm="db",check="cpu-quota",level="problem"}', values: 1x30}
      - {series: 'pvslice_finding{instance="b",vm="db",check="smt-siblings",level="advice"}', values: 1x30}
      - {series: 'pvslice_longest_stall_seconds{vm="long ago"}', values: 21x30}
      - {series: 'pvslice_longest_stall_seconds{vm="just now"}', values: 0.01x15 3x15}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="starved",le="0.004"}', values: 0+5880x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="starved",le="0.03"}', values: 0+5880x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="starved",le="0.04"}', values: 0+6000x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="starved",le="+Inf"}', values: 0+6000x30}
      - {series: 'pvslice_wait_duration_seconds_count{vm="starved"}', values: 0+6000x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="capped",le="0.004"}', values: 0+5880x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="capped",le="0.03"}', values: 0+5880x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="capped",le="0.04"}', values: 0+6000x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="capped",le="+Inf"}', values: 0+6000x30}
      - {series: 'pvslice_wait_duration_seconds_count{vm="capped"}', values: 0+6000x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="busy",le="0.004"}', values: 0+5970x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="busy",le="0.03"}', values: 0+5970x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="busy",le="0.04"}', values: 0+6000x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="busy",le="+Inf"}', values: 0+6000x30}
      - {series: 'pvslice_wait_duration_seconds_count{vm="busy"}', values: 0+6000x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="idle",le="0.004"}', values: 0+5x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="idle",le="0.03"}', values: 0+5x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="idle",le="0.04"}', values: 0+10x30}
      - {series: 'pvslice_wait_duration_seconds_bucket{vm="idle",le="+Inf"}', values: 0+10x30}
      - {series: 'pvslice_wait_duration_seconds_count{vm="idle"}', values: 0+10x30}
      - {series: 'pvslice_scheduler_ejected{instance="a"}', values: 0x30}
      - {series: 'pvslice_scheduler_ejected{instance="b"}', values: 1x25 0x5}
      - {series: 'pvslice_finding{instance="b",check="scheduler-ejected",level="problem"}', values: 1x25}
      - {series: 'up{job="pvslice",instance="c"}', values: 1x10 0x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: VmWaitsForCpus}
      - eval_time: 20m
        alertname: VmWaitsForCpus
        exp_alerts:
          - exp_labels: {vm: starved, severity: warning}
            exp_annotations: {summary: starved waits for a CPU 50% of the time that it wants one.}
      - {eval_time: 5m, alertname: VmHasALongTail}
      - eval_time: 20m
        alertname: VmHasALongTail
        exp_alerts:
          - exp_labels: {vm: starved, severity: warning}
            exp_annotations: {summary: One in a hundred of starved's waits for a CPU lasts 35ms or more.}
      - eval_time: 20m
        alertname: SchedulerWasEjected
        exp_alerts:
          - exp_labels: {instance: b, severity: critical}
            exp_annotations: {summary: "The kernel of b ejected pvslice's scheduler. `pvslice check` says why."}
      - {eval_time: 30m, alertname: SchedulerWasEjected}
      - eval_time: 20m
        alertname: HostIsCrowded
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations: {summary: "1 VMs on a share too few CPUs. `pvslice check` says what to do."}
      - eval_time: 20m
        alertname: VmHasAProblem
        exp_alerts:
          - exp_labels: {instance: b, vm: db, check: cpu-quota, severity: warning}
            exp_annotations: {summary: "`pvslice check` on b reports cpu-quota."}
      - eval_time: 20m
        alertname: VcpuStalled
        exp_alerts:
          - exp_labels: {vm: just now, severity: critical}
            exp_annotations: {summary: A vCPU of just now went 3s without a CPU.}
      - {eval_time: 30m, alertname: VcpuStalled}
      - eval_time: 20m
        alertname: PvsliceIsDown
        exp_alerts:
          - exp_labels: {job: pvslice, instance: c, severity: warning}
            exp_annotations: {summary: pvslice on c does not answer.}
