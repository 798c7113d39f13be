# See docs/deployment.md.
name: roomful
services:
  roomful:
    build:
      context: .
      args:
        AGENT_CLIS: ${AGENT_CLIS-@anthropic-ai/claude-code @openai/codex}
    env_file:
      - path: .env
        required: false
    volumes:
      - home:/home/node
    restart: unless-stopped
    # Posts get 5 s to go out, and then the agents get 3 s to end.
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local

volumes:
  home:
