# yaml-language-server: $schema=roomful.schema.json
# Two agents argue a decision for three rounds, and a third weighs it up when you ask.
# Try it: roomful chat -c debate.yaml, then "We should move to a monorepo".
# Afterwards: "/room add judge", and "judge: decide".
version: 1

# For Slack or Discord, list who may use the bot.
# allow: [U012ABCDEF]

agents:
  pro:
    type: claude
    access: read-only
    announcement: I will argue for the proposal.
    prompt: You argue for the proposal. Answer the strongest point against it before you add one of your own.
  con:
    type: codex
    access: read-only
    announcement: I will argue against it.
    prompt: You argue against the proposal, and name the alternative that you would pick.
  judge:
    type: gemini
    access: read-only
    prompt: You take no side. Say which arguments held, what you would decide, and what would change your mind.

room:
  agents: [pro, con]
  rounds: 3
  delay: 3s # time for people to read along
  prompt: Keep each turn under 150 words. Concede a point when it is right.
