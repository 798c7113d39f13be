# yaml-language-server: $schema=roomful.schema.json
# Two vendors review a change without seeing each other's answer. Neither can write.
# Try it in a repository: roomful chat -c code-review.yaml, then "Review the last commit".
version: 1

# For Slack or Discord, list who may use the bot.
# allow: [U012ABCDEF]

agents:
  bugs:
    type: claude
    access: read-only
    avatar: ":beetle:"
    prompt: >
      You look for behaviour that is wrong: edge cases, races, lost errors and missing tests.
      For each finding give the file, the line and an input that shows it.
  security:
    type: codex
    access: read-only
    avatar: ":lock:"
    prompt: >
      You look for ways to abuse the change: unchecked input, missing access checks and leaked secrets.
      For each finding say who could do what.

room:
  mode: panel
  threads: true # one thread for each review
  prompt: Put the worst finding first. Leave style to the linter, and say so plainly if you find nothing.
  budget: { tokens: 2m }
