import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadFlow } from '../../src/config/flow-files/load.ts';
import { seat } from '../router/test-room.ts';
import { tempFolder } from '../support/folders.ts';

const folder = tempFolder();
mkdirSync(join(folder, 'prompts'));
writeFileSync(join(folder, 'prompts/draft.md'), 'Draft {target}\r\n');

function load(flow: string, { roster = [seat('claude'), seat('codex')], ...wish } = {}) {
  const agents = [seat('claude'), seat('codex'), seat('google', { type: 'gemini' }), seat('script', { type: 'exec' })];
  const company = { configFile: join(folder, 'roomful.yaml'), roster, agents, workspaces: ['shop'] };
  return loadFlow({ flow, roles: {}, shell: folder, ...wish }, company);
}

function loadText(text: string, wish = {}) {
  writeFileSync(join(folder, 'f.yaml'), text);
  return load('f.yaml', wish);
}

const seatsOf = ({ flow }) => flow.steps.map(({ seats }) => seats.join('+')).join(' ');

const PIPELINE = `name: draft-judge-build
workspace: .
work_dir: .agent-relay
steps:
  - name: draft
    agent: claude
    role: plan
    prompt_file: prompts/draft.md
    inputs: [NOTES.md, .agent-relay/judgement.md]
    output: NOTES.md
  - name: judge
    agent: gemini
    role: review
    inputs: [NOTES.md]
    output: .agent-relay/judgement.md
  - name: build
    agent: generic
    role: implement
    model: small
    command: ["mytool", "--model", "{model}", "{prompt}"]
    extra_args: [--quiet]
    approve_before: true
    approve_after: true
loops:
  - name: drafting
    steps: [draft, judge]
    until_step: judge
    max_iterations: 4
    approved_marker: "LOOKS GOOD"
`;

test('a relaypipe pipeline is read as it is, however it was saved', () => {
  const loaded = loadText(PIPELINE);
  expect(loaded.flow).toMatchObject({
    name: 'draft-judge-build',
    steps: [
      { seats: ['claude'], access: 'read-only', prompt: 'Draft {target}', output: 'NOTES.md', gate: false },
      { seats: ['google'], access: 'read-only', inputs: ['NOTES.md'], gate: true },
      { seats: ['build'], gate: true },
    ],
    loops: [{ first: 0, last: 1, rounds: 4, until: { step: 1, marker: 'LOOKS GOOD' } }],
    notes: [expect.stringContaining('work_dir')],
  });
  expect(loaded.seats[2]).toMatchObject({
    command: ['mytool', '--model', 'small', '{prompt}', '--quiet'],
    enforced: false,
  });
  expect(loadText(`\uFEFF${PIPELINE.replaceAll('\n', '\r\n').replaceAll('true', 'yes')}`)).toEqual(loaded);
  expect(loadText(PIPELINE, { maxIterations: 7 }).flow.loops[0].rounds).toBe(7);
});

describe('casting', () => {
  test.each([
    ['build', {}, 'claude codex claude  codex'],
    ['build', { roster: [seat('claude')] }, 'claude claude-reviewer claude  claude-reviewer'],
    ['build', { roles: { implement: 'codex' } }, 'claude claude-reviewer codex  claude-reviewer'],
    ['build', { roles: { plan: 'Codex', review: 'google' } }, 'codex google claude  google'],
    [
      'build',
      { roster: [seat('claude', { access: 'read-only' }), seat('codex'), seat('x', { type: 'codex' })] },
      'claude x codex  x',
    ],
    ['review', { roles: { review: 'google' } }, 'claude+codex claude  google'],
    ['debate', {}, 'claude+codex claude claude  codex-reviewer'],
  ])('%s with %j', (flow, wish, seats) => {
    expect(seatsOf(load(flow, wish))).toBe(seats);
  });

  test.each([
    [{ roles: { review: 'codx' } }, 'no agent called "codx" to review. Did you mean "codex"?'],
    [{ roles: { plan: 'script' } }, 'script is a plain command declared as ask'],
    [{ roster: [seat('claude', { access: 'read-only' })] }, 'changes files, but claude is read-only'],
  ])('%j is refused', (wish, message) => {
    expect(() => load('build', wish)).toThrow(message);
  });
});

test.each([
  [
    '  - { name: c, agent: claud }',
    ':4: steps.agent names "claud", which is not an agent of the config. Did you mean "claude"?',
  ],
  ['  - { name: c }\nloops:\n  - steps: [a, c]', ':6: loops.steps must be contiguous'],
  [
    '  - { name: c, role: Reviewer }',
    ':4: steps.role is "Reviewer", which has no meaning of its own. Did you mean "review"?',
  ],
  ['  - { name: c, role: reveiw }', 'Did you mean "review"?'],
  ['  - { name: c, role: ｐｌａｎ }', 'Did you mean "plan"?'],
  ['loops:\n  - steps: [b, a]', ':5: loops.steps must be contiguous'],
  ['loops:\n  - steps: [a, z]', ':5: loops.steps (item 2) names "z"'],
  ['loops:\n  - steps: [a]\n    until_step: b', ":6: loops.until_step must be one of the loop's steps"],
  ['loops:\n  - steps: [a, b]\n  - steps: [b]', ':6: loops.steps has a step that repeats already'],
  ['  - { name: c, output: docs/../../x }', ':4: steps.output names docs/../../x, which is outside the workspace'],
  ['  - { name: c, inputs: [ok, /etc/passwd] }', ':4: steps.inputs (item 2) names /etc/passwd, which is outside'],
  ['  - { name: c, inputs: [~/.ssh/id] }', 'outside the workspace'],
  ['  - { name: c, output: .git/hooks/x }', "inside git's own folder"],
  ['  - { name: c, role: review, access: full }', ':4: steps.access must be read-only'],
  ['  - { name: c, findings: true }', ':4: steps.findings needs `role: review`'],
  ['  - { name: c, check: npm test }', ':4: steps.check must be true'],
  ['  - { name: c, check: true, agent: claude }', 'has no meaning in a check step'],
  ['  - { name: c, aprove_after: true }', 'Did you mean "approve_after"?'],
  ['  - { name: c, prompt_file: none.md }', 'which does not exist'],
  ['  - { name: c, agent: claude, model: opus }', 'belongs to an agent'],
  ['  - { name: a }', ':4: steps.name is taken'],
  ['workspace: nowhere', 'which is not a folder'],
  ['  - { name: s }\n'.repeat(60), 'limit of 50 steps'],
])('a flow that goes on with %j is refused, with its line', (rest, message) => {
  expect(() => loadText(`steps:\n  - name: a\n  - name: b\n${rest}`)).toThrow(message);
});
