# Prometheus alert rules for millrace workers. docs/monitoring.md describes the metrics.
groups:
  - name: millrace
    rules:
      - alert: MillraceStuck
        expr: millrace_stuck == 1
        labels: {severity: critical}
        annotations:
          summary: "A call has not returned on {{ $labels.instance }}"
          description: The worker's /healthz names the operator and the offset.
      - alert: MillraceNotReady
        expr: millrace_ready == 0 unless on (job, instance) changes(millrace_restore_remaining_offsets[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is not processing, and no restore makes progress"
          description: The worker's log and its live page say what it is waiting for.
      - alert: MillraceKafkaSilent
        expr: millrace_kafka_silence_seconds > 60
        labels: {severity: critical}
        annotations:
          summary: "Kafka does not answer {{ $labels.instance }}"
          description: The worker is waiting for Kafka. No data is lost.
      - alert: MillraceMissingReplicas
        expr: millrace_missing_replicas > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.topic }} has fewer replicas than the inputs"
          description: A broker failure could lose the state. Add replicas with kafka-reassign-partitions.sh.
      - alert: MillraceWatermarkStalled
        expr: millrace_watermark_age_seconds > 600 and delta(millrace_watermark_age_seconds[10m]) > 570
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Partition {{ $labels.partition }} of {{ $labels.topic }} holds results back"
          description: The partition's watermark is not moving. The live page says why, and what to set.
      - alert: MillraceLagGrowing
        expr: millrace_lag_offsets > 10000 and deriv(millrace_lag_offsets[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Partition {{ $labels.partition }} of {{ $labels.topic }} is falling behind"
          description: Raise --threads, or start more workers.
      - alert: MillraceLateRecords
        expr: rate(millrace_late_records_total[10m]) > 0.01 * rate(millrace_records_in_total[10m])
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the records on {{ $labels.instance }} are late"
          description: The live page says which --max-delay would keep those records.
      - alert: MillraceBadRecords
        expr: increase(millrace_bad_records_total[10m]) > 0 or increase(millrace_dead_letters_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has skipped bad records or written dead letters"
          description: The live page shows the latest of those records.
      - alert: MillraceRollbacks
        expr: increase(millrace_rollbacks_total[10m]) > 10
        labels: {severity: warning}
        annotations:
          summary: "Transactions keep failing on {{ $labels.instance }}"
          description: The worker's log says why.
      - alert: MillraceRebalancing
        expr: increase(millrace_rebalances_total[10m]) > 5
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "Tasks keep moving to and from {{ $labels.instance }}"
          description: Look for a worker that restarts over and over.
      - alert: MillraceSlowCommits
        expr: histogram_quantile(0.9, rate(millrace_commit_duration_seconds_bucket[10m])) > 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Commits are slow on {{ $labels.instance }}"
          description: Look at the brokers, and at the disk under --state-dir.
