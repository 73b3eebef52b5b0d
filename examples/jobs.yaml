# Harmless jobs to watch: `owed dev examples/jobs.yaml`.
# Stop it, wait half a minute, and start it again: each job treats the periods it missed in its own way.
# Six fields put the seconds first.

jobs:
  heartbeat:
    description: Only the present matters, so missed periods are recorded as skipped.
    schedule: "*/5 * * * * *"
    catch_up: off
    agent: local
    command: echo "alive at $OWED_PERIOD"

  refresh-cache:
    description: One run makes up for any number of missed ones, which it supersedes.
    schedule: "*/10 * * * * *"
    catch_up: once
    agent: local
    command: echo "refreshed ($OWED_TRIGGER)"

  export-slice:
    description: Each period has its own data, so each runs, oldest first. A backlog of over 24 waits for you.
    schedule: "*/15 * * * * *"
    catch_up: every
    agent: local
    command: echo "exported $OWED_PREVIOUS_PERIOD to $OWED_PERIOD"

  daily-update:
    description: One period with two effects, each owed on its own.
    schedule: "0 6 * * *"
    timezone: Europe/Prague
    calendar: {weekdays: [mon, tue, wed, thu, fri], holidays: CZ}
    catch_up: every
    content_version: v1
    destinations:
      site:
        agent: local
        # The period is complete only once the command says that the page is visible.
        complete_at: visible
        command: |
          echo "publishing $OWED_CONTENT_VERSION for $OWED_PERIOD_DATE"
          echo "reference=/updates/$OWED_PERIOD_DATE" >> "$OWED_OUTPUT"
          echo "stage=visible" >> "$OWED_OUTPUT"
      newsletter:
        agent: local
        # Every attempt gets the same key, so a provider that honours it makes retries safe.
        idempotent: true
        retries: 3
        command: echo "sending with idempotency key $OWED_OPERATION_KEY"
