# yaml-language-server: $schema=roomful.schema.json
# Copy this file to ~/.roomful/roomful.yaml, or pass it with -c. Every key is optional.
# Tokens do not go here: put them in the environment, or in a .env beside this file.
version: 1

# Who may use the bot. With nobody listed, nobody is admitted.
# In Slack, open a profile and choose Copy member ID.
allow: [U012ABCDEF]

# Who may approve what an agent asks to do. The default is everyone listed above.
approvers: [U012ABCDEF]

# Names that an agent can hand over to, as in [NEXT: lead].
people:
  lead: U012ABCDEF

# Leave this out to use the CLIs that are installed and logged in.
agents:
  claude:
    prompt: You design and implement. Hand over for review when the tests pass.
    access: auto # read-only, ask, edit, auto (anything inside the sandbox) or full (no sandbox)
    avatar: ":hammer:"
  reviewer:
    type: codex # needed when the name is not a type
    prompt: You review. Look for bugs first, and say so when you find none.
    access: read-only
    avatar: ":mag:"
    timeout: 10m # how long it may stay silent

# The only folders that chat can pick. With none, each room gets an empty folder.
# workspaces:
#   shop:
#     path: ~/code/shop
#     setup: npm ci # prepares each room's own worktree
#     check: npm test # run whenever the agents finish with changes
#     base: main # each room fetches this branch of origin, and starts from it
#     forge: { type: github, people: [octocat] } # for pull requests, with GITHUB_TOKEN in the .env

# What agents may reach beside their folder and their model. For another host, the room is asked.
# sandbox:
#   hosts: [api.example.com]
#   ports: [5432] # on this machine

# Settings for every room.
room:
  prompt: We ship small changes.
  mode: round-robin # or directed, reactive, free-form, panel
  max_turns: 12 # then the room pauses until a person speaks
  budget: { usd: 5, tokens: 2m } # then it pauses until an approver presses Continue

# For all rooms together.
daily_budget: { usd: 50 }
person_budget: { usd: 20 }

# Ended rooms and their files are removed after this long. Without it they are kept for ever.
retention: 90d

# Named sets of room settings: /room start team=review
teams:
  review:
    agents: [reviewer]
    mode: directed

# Room settings by channel id.
channels:
  C0123456789:
    team: review
    threads: true
