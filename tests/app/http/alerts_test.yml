# For `promtool test rules`. Each worker is well for ten minutes, and then is not.
rule_files:
  - ../../../docs/alerts.yml
tests:
  - interval: 1m
    input_series:
      - {series: 'millrace_stuck{job="a", instance="b"}', values: 0x10 1x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="MillraceStuck", alertstate="firing"})', eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_ready{job="a", instance="b"}', values: 1x10 0x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="MillraceNotReady", alertstate="firing"})', eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_kafka_silence_seconds{job="a", instance="b"}', values: 1x10 90x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="MillraceKafkaSilent", alertstate="firing"})', eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_watermark_age_seconds{job="a", instance="b"}', values: 5x10 65+60x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="MillraceWatermarkStalled", alertstate="firing"})', eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_lag_offsets{job="a", instance="b"}', values: 90000-9000x10 0+5000x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="MillraceLagGrowing", alertstate="firing"})', eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_late_records_total{job="a", instance="b"}', values: 0+1x10 10+50x60}
      - {series: 'millrace_records_in_total{job="a", instance="b"}', values: 0+1000x71}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="MillraceLateRecords", alertstate="firing"})', eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_bad_records_total{job="a", instance="b"}', values: 0x10 1+1x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="MillraceBadRecords", alertstate="firing"})', eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_rollbacks_total{job="a", instance="b"}', values: 1x10 1+3x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="MillraceRollbacks", alertstate="firing"})', eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_rebalances_total{job="a", instance="b"}', values: 1x10 1+2x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="MillraceRebalancing", alertstate="firing"})', eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_commit_duration_seconds_bucket{job="a", instance="b", le="0.064"}', values: 0+100x10 1000x60}
      - {series: 'millrace_commit_duration_seconds_bucket{job="a", instance="b", le="4.096"}', values: 0+100x71}
      - {series: 'millrace_commit_duration_seconds_bucket{job="a", instance="b", le="+Inf"}', values: 0+100x71}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="MillraceSlowCommits", alertstate="firing"})', eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'millrace_missing_replicas{job="a", instance="b", topic="c"}', values: 0x10 2x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 10m, exp_samples: []}
      - {expr: 'count(ALERTS{alertname="MillraceMissingReplicas", alertstate="firing"})', eval_time: 60m, exp_samples: [{labels: '{}', value: 1}]}
