# Agents argue a design, one writes the decision, a person approves it, and it is built and reviewed.
name: debate
steps:
  - name: argue
    agents: all
    rounds: 3
    prompt: |
      The design question: {target}
      In the first round, read the code and make the case for the design that you would pick, with what it costs.
      In later rounds, answer the strongest point of each other agent. Change your mind where they are right.

  - name: decide
    role: plan
    prompt: |
      Write the decision: the design that came out best and why, what was turned down and why, what is still disputed,
      and the steps that build it. If people have asked for changes, give it again whole, with those made.
    approve_after: true

  - name: implement
    role: implement
    prompt: |
      Build the decision that was approved, with its tests. Change nothing else, and do not commit.
      Say briefly what you did, and where you had to depart from it.

  - name: check
    check: true

  - name: review
    role: review
    findings: true
    inputs: ["@diff"]
    prompt: |
      Review the diff against the approved decision. Say what is missing, what goes beyond it, and what looks wrong.
