# Blind reviews of some changes. Roomful merges their findings into one list, which is then fixed and verified.
# The target may open with a branch, a range, a commit or a pull request, as in "topic look at the locking". Without one, it is HEAD.
name: review
steps:
  - name: review
    agents: all
    role: review
    findings: true
    inputs: ["@commit"]
    prompt: |
      Review these changes, with whatever focus people have asked for. Read the code around them.
      Report each real fault. Leave out matters of taste.
    approve_after: true

  - name: fix
    role: implement
    prompt: |
      Fix the open findings, and any fault in a review that is not on their list, except what people have told you to drop.
      Change nothing else, and do not commit.

  - name: check
    check: true

  - name: verify
    role: review
    findings: true
    inputs: ["@diff"]
    prompt: |
      Verify the fixes from the diff and the code, not from what was claimed. Check every finding that is open or disputed.
      Report as new only a fault that the fixes have brought in.
