# Owed on one host. docs/production.md has the steps, and the three secrets that go in `.env`.
name: owed

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-owed: &owed
  <<: *service
  build:
    context: .
    dockerfile: infra/Dockerfile
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-server: &server
  <<: *owed
  networks: [store, broker]
  # Optional settings: receivers of alerts, the heartbeat, the log's format.
  env_file:
    - {path: owed.env, required: false}
  depends_on:
    postgres: {condition: service_healthy}
    rabbitmq: {condition: service_healthy}

x-addresses: &addresses
  OWED_DATABASE_URL: postgresql://owed:${POSTGRES_PASSWORD:?put one in .env}@postgres:5432/owed
  OWED_BROKER_URL: amqp://owed:${RABBITMQ_PASSWORD:?put one in .env}@rabbitmq:5672/

x-checking: &checking
  interval: 60s
  timeout: 20s
  retries: 2
  start_period: 120s
  start_interval: 3s

services:
  postgres:
    <<: *service
    image: postgres:18
    networks: [store]
    environment:
      POSTGRES_USER: owed
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put one in .env}
    shm_size: 256mb
    stop_grace_period: 1m
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      <<: *checking
      # Over TCP, since the image's first start runs a passing server on the socket alone.
      test: [CMD, pg_isready, --quiet, --host, 127.0.0.1, --username, owed]

  rabbitmq:
    <<: *service
    image: rabbitmq:4.2-management
    hostname: rabbitmq  # The node finds its data by this name.
    networks: [broker]
    environment:
      RABBITMQ_DEFAULT_USER: owed
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?put one in .env}
    ports: ["127.0.0.1:${AMQP_PORT:-5672}:5672"]
    volumes:
      - rabbitmq:/var/lib/rabbitmq
      - ./infra/rabbitmq/owed.conf:/etc/rabbitmq/conf.d/30-owed.conf:ro
    healthcheck:
      <<: *checking
      # As root, an early check would make the Erlang cookie, which the server then could not read.
      test: [CMD, gosu, rabbitmq, rabbitmq-diagnostics, --quiet, check_protocol_listener, amqp]

  ledger:
    <<: *server
    command: [owed, serve, ledger]
    environment: *addresses
    healthcheck:
      <<: *checking
      test: [CMD, owed, health, ledger]

  scheduler:
    <<: *server
    command: [owed, serve, scheduler]
    environment: *addresses
    healthcheck:
      <<: *checking
      test: [CMD, owed, health, scheduler]

  dispatcher:
    <<: *server
    command: [owed, serve, dispatcher]
    environment:
      <<: *addresses
      OWED_BROKER_MANAGEMENT_URL: &management http://owed:${RABBITMQ_PASSWORD:?put one in .env}@rabbitmq:15672
    healthcheck:
      <<: *checking
      test: [CMD, owed, health, dispatcher]

  console:
    <<: *server
    command: [owed, serve, console]
    environment:
      <<: *addresses
      OWED_BROKER_MANAGEMENT_URL: *management
      OWED_LISTEN: 0.0.0.0:8080
      OWED_TOKEN: ${OWED_TOKEN:?put one in .env}
    ports: ["127.0.0.1:${CONSOLE_PORT:-8080}:8080"]
    volumes: ["console:/var/lib/owed"]
    healthcheck:
      <<: *checking
      test: [CMD, python, -c, "import urllib.request as http; http.urlopen('http://127.0.0.1:8080/readyz')"]

  # It runs your commands, so it gets an account of its own, and no way to the database.
  agent:
    <<: *owed
    profiles: [agent]
    command: [owed, agent, run, local]
    networks: [broker]
    environment:
      OWED_BROKER_URL: ${AGENT_BROKER_URL:-}
    stop_grace_period: 15m  # It finishes what it has.
    volumes: ["agent:/var/lib/owed"]

networks:
  store:
    internal: true
  broker:

volumes:
  postgres:
  rabbitmq:
  console:
  agent:
