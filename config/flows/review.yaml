# Blind reviews of one commit, merged into one list, then fixed and verified.
# The target may open with a commit or a range, as in "main..HEAD look at the locking". Without one, it is HEAD.
name: review
steps:
  - name: review
    agents: all
    role: review
    inputs: ["@commit"]
    prompt: |
      Review this commit, with whatever focus people have asked for. Read the code around it.
      List each real fault with its file and line, what goes wrong, and how serious that is. Leave out matters of taste.

  - name: merge
    role: plan
    prompt: |
      Merge the reviews into one numbered list, the most serious finding first. Join findings that are the same.
      For each, give the file and line, the fault, and "found by" with every agent that found it. Drop nothing, and add
      nothing of your own. If people have asked for changes to the list, give it again whole, with those made.
    approve_after: true

  - name: fix
    role: implement
    prompt: |
      Fix the findings on the approved list, except any that people have told you to drop. Do not commit.
      For each number, say what you changed, or why you hold that it is no fault.

  - name: check
    check: true

  - name: verify
    role: review
    inputs: ["@diff"]
    prompt: |
      Verify the fixes from the diff and the code, not from what was claimed. Then give the list again under the same
      numbers, with who found each, and end every finding with one of these words and a short reason:
      fixed (you have confirmed it), dropped (people or all agents let it go), disputed (anything else).
