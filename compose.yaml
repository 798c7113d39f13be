# See docs/deployment.md, and docs/scaling.md for the cluster profile.
name: roomful

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-sandboxing: &sandboxing
  <<: *confined
  # Docker's defaults for these three keep bubblewrap from making its namespaces and mounting /proc.
  security_opt: ["no-new-privileges:true", "seccomp=unconfined", "apparmor=unconfined", "systempaths=unconfined"]

x-build: &build
  context: .
  args:
    AGENT_CLIS: ${AGENT_CLIS-@anthropic-ai/claude-code @openai/codex}

x-worker: &worker
  <<: *sandboxing
  profiles: [cluster]
  build: *build
  # Not .env, which holds the chat tokens.
  env_file:
    - path: worker.env
      required: false
  environment:
    ROOMFUL_REDIS_URL: redis://redis:6379
    ROOMFUL_REDIS_PASSWORD: ${ROOMFUL_REDIS_PASSWORD-}
  depends_on: [redis]
  # The image's check is for the bot, which watches its workers itself.
  healthcheck:
    disable: true
  # A worker finishes its running turns first.
  stop_grace_period: 61m

services:
  roomful:
    <<: *sandboxing
    build: *build
    env_file:
      - path: .env
        required: false
    volumes:
      - home:/home/node
    # The bot finishes its running turns first.
    stop_signal: SIGUSR2
    stop_grace_period: 90m

  redis:
    <<: *confined
    profiles: [cluster]
    image: redis:8-alpine
    user: redis
    environment:
      ROOMFUL_REDIS_PASSWORD: ${ROOMFUL_REDIS_PASSWORD-}
    command:
      - sh
      - -c
      - >-
        exec redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
        --requirepass "$${ROOMFUL_REDIS_PASSWORD:?set it in .env}"
    volumes:
      - redis:/data

  worker-1:
    <<: *worker
    hostname: worker-1
    command: [worker, --name, worker-1]
    volumes:
      - worker-1:/home/node

  worker-2:
    <<: *worker
    hostname: worker-2
    command: [worker, --name, worker-2]
    volumes:
      - worker-2:/home/node

volumes:
  home:
  redis:
  worker-1:
  worker-2:
