# From a sentence to a checked change. Nothing is written before a person approves the plan.
name: build
steps:
  - name: plan
    role: plan
    prompt: |
      Plan this change: {target}
      Read the code first. Give the whole plan: the files to touch, what changes in each, and how it will be tested.
      If the plan has been reviewed above, or people have asked for changes, give it again whole, with those dealt with.

  - name: review
    role: review
    findings: true
    prompt: |
      Review the latest plan against the request and the code. Look for what would make it fail: a wrong assumption,
      a case that it misses, a simpler way. Hold it back only for what matters.
    approve_after: true

  - name: implement
    role: implement
    prompt: |
      Carry out the plan that was approved, with its tests. Change nothing else, and do not commit.
      Say briefly what you did, and where you had to depart from the plan.

  - name: check
    check: true

  - name: compare
    role: review
    findings: true
    inputs: ["@diff"]
    prompt: |
      Compare the diff with the approved plan. Say what is missing, what goes beyond the plan, and what looks wrong.
      End with one line: does the diff do what was approved?

loops:
  - name: plan-review
    steps: [plan, review]
    until_step: review
    approved_marker: "VERDICT: APPROVED"
    max_iterations: 3
