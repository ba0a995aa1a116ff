# Prometheus alert rules, for a scrape job called "sluice". Every node of a cluster reports every queue, hence `max`.
groups:
  - name: sluice
    rules:
      - alert: SluiceDown
        expr: up{job="sluice"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: SluiceQueueUnavailable
        expr: max by (queue) (sluice_queue_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "No node can reach the shard of {{ $labels.queue }}"
      - alert: SluiceOldMessages
        expr: >
          max by (queue) (sluice_queue_oldest_ready_message_age_seconds) > 900
          unless on (queue) sluice_dead_letter_queue_info
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.queue }} holds a ready message that is over 15 minutes old"
      - alert: SluiceDeadLetters
        expr: max by (queue) (sluice_queue_ready_messages) > 0 and on (queue) sluice_dead_letter_queue_info
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.queue }} holds {{ $value }} dead letters"
      - alert: SluiceNoisyChannel
        expr: max by (queue, channel) (sluice_channel_ready_messages{channel!=""}) > 10000
        for: 10m
        labels: { severity: info }
        annotations:
          summary: "Channel {{ $labels.channel }} of {{ $labels.queue }} has {{ $value }} messages waiting"
      - alert: SluiceSubscriptionFailing
        expr: max by (subscription) (sluice_subscription_failing) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The deliveries of {{ $labels.subscription }} are failing"
      - alert: SluiceSubscriptionDropping
        expr: max by (subscription) (increase(sluice_subscription_dropped_messages_total[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.subscription }} has dropped messages in the last hour"
      - alert: SluiceServerErrors
        expr: sum by (instance) (rate(sluice_request_errors_total{fault="server"}[5m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is failing requests"
      - alert: SluiceDataLost
        expr: increase(sluice_logs_shortened_total[1h]) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} saw its database lose acknowledged changes"
      - alert: SluiceSlowCommits
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(sluice_commit_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Commits on {{ $labels.instance }} take over 250 ms"
      - alert: SluiceMemoryFilling
        expr: sluice_memory_used_bytes{use=~"index|catalog|connections"} / sluice_memory_limit_bytes > 0.75
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.use }} memory of {{ $labels.instance }} is over 75% full"
      - alert: SluiceOverMemoryBound
        expr: sluice_memory_resident_bytes > sluice_memory_bound_bytes
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} occupies more than its --memory-bytes"
      - alert: SluiceDiskFilling
        expr: sluice_disk_available_bytes / sluice_disk_size_bytes < 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The disk of {{ $labels.instance }} is over 90% full"
