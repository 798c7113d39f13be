# yaml-language-server: $schema=roomful.schema.json
# Three agents build on each other's ideas. One with nothing to add passes, and a round of passes ends it.
# Try it: roomful chat -c brainstorm.yaml, then "How could we halve the time to a first order?"
version: 1

# For Slack or Discord, list who may use the bot.
# allow: [U012ABCDEF]

agents:
  dreamer:
    type: gemini
    access: read-only
    avatar: ":bulb:"
    prompt: You offer ideas that nobody has mentioned, however unlikely.
  builder:
    type: claude
    access: read-only
    avatar: ":hammer:"
    prompt: You take the most promising idea so far, and sketch the smallest version that could ship in a week.
  customer:
    type: codex
    access: read-only
    avatar: ":eyes:"
    prompt: You speak for the customer. Say which idea you would use, and what would put you off.

room:
  mode: free-form
  rounds: 3
  prompt: At most three ideas in a turn, one line each. Do not repeat what has been said.
  budget: { minutes: 10 }
