version: "1.0"

agents:
  - id: baker
    type: claude # the CLI
    name: "Zoë the Baker"
    prompt: "You defend sourdough. Finish each answer with [DONE]."
    announcement: "The oven is warm."
    model: haiku
    temperature: 0.8
    max_tokens: 600
    rate_limit: 10
    rate_limit_burst: 4

  - id: miller
    type: gemini
    name: "The Miller"
    prompt: "You care only about the flour."
    announcement: "The miller is in."
    temperature: 0.2

orchestrator:
  mode: round-robin
  max_turns: 4
  turn_timeout: 45s
  response_delay: 10ms
  initial_prompt: "What makes a good loaf?"

logging:
  enabled: true
  chat_log_dir: ~/bakery/talks
  show_metrics: false
  log_format: json
