# yaml-language-server: $schema=roomful.schema.json
# One agent investigates, and hands over to one that mends. A person approves each change and command.
# Try it in a repository: roomful chat -c incident.yaml, then paste the alert.
version: 1

# For Slack or Discord, list who may use the bot.
# allow: [U012ABCDEF]

# approvers: [U012ABCDEF] # those on call

agents:
  investigator:
    type: claude
    access: read-only
    avatar: ":mag:"
    fallback: standby # an incident cannot wait for a quota to return
    prompt: &investigate >
      You find the cause. Keep what you have seen apart from what you suspect.
      When the evidence points at one cause, hand over to fixer.
  standby:
    type: gemini
    access: read-only
    prompt: *investigate
  fixer:
    type: codex
    access: ask
    avatar: ":wrench:"
    prompt: You make the smallest change that stops the harm, and say how to undo it. Prefer a rollback.

room:
  agents: [investigator, fixer]
  mode: directed
  listen: addressed # people can talk among themselves without waking an agent
  close_after: 2d
  prompt: People are reading under pressure. Lead with the conclusion.
