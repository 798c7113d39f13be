# Every agent that may write tries the same job in a worktree of its own. The check and a blind judge rank the attempts.
name: race
steps:
  - name: race
    race: true
    prompt: |
      Do this job: {target}
      Read the code first, and do the whole job. Where it fits, add a test for the cause that fails without your change.
      Do not weaken, skip or delete an existing test. Change nothing else, and do not commit.
      Say briefly what you did and what you assumed.
