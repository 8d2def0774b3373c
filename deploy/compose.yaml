# NOT RUN: this file passes `docker compose config`, and nothing more has been tried. See docs/scaling.md.
#
# For Linux. The bot and the workers use the host's network, where Dagster and the console listen on loopback.
# PostgreSQL and Redis listen on PRIVATE_ADDRESS, which is loopback unless you set it. Never set a public one.
name: group-insight

x-insight: &insight
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  network_mode: host
  user: ${FOLDER_OWNER:-1000:1000}
  init: true
  restart: unless-stopped
  environment:
    INSIGHT_DATABASE_URL: postgresql://insight:${DATABASE_PASSWORD:?}@${PRIVATE_ADDRESS:-127.0.0.1}:5432/insight
    INSIGHT_WORKERS__BROKER_URL: redis://:${BROKER_PASSWORD:?}@${PRIVATE_ADDRESS:-127.0.0.1}:6379/0
  volumes:
    - type: bind
      source: ${SHARED_FOLDER:?}
      target: /insight
      bind:
        create_host_path: false
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  bot:
    <<: *insight
    command: [up]
    stop_grace_period: 90s  # `up` may take 75 to stop, if the database is slow to take the last messages

  worker:
    <<: *insight
    command: [worker]
    stop_grace_period: 5m
    deploy:
      replicas: 2

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: insight
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?}
    ports:
      - ${PRIVATE_ADDRESS:-127.0.0.1}:5432:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=insight]
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${BROKER_PASSWORD:?}"]
    ports:
      - ${PRIVATE_ADDRESS:-127.0.0.1}:6379:6379

volumes:
  postgres:
