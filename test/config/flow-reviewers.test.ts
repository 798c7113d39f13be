import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadFlow } from '../../src/config/flow-files/load.ts';
import { NAME_PATTERN } from '../../src/router/model/settings.ts';
import { seat } from '../router/test-room.ts';
import { tempFolder } from '../support/folders.ts';

const folder = tempFolder();

/** Each step is written as its keys, and is named by its letter unless it has a name. */
function load(steps: object[], { loops = [], roles = {}, roster = [seat('claude'), seat('codex')] } = {}) {
  const named = steps.map((keys, index) => ({ name: 'abcd'[index], ...keys }));
  writeFileSync(join(folder, 'f.yaml'), JSON.stringify({ steps: named, loops }));
  const context = { configFile: join(folder, 'roomful.yaml'), roster, agents: roster, workspaces: [] };
  return loadFlow({ flow: 'f.yaml', roles, shell: folder }, context);
}

const plan = { role: 'plan', agent: 'claude' };
const review = { role: 'review', agent: 'claude' };
const implement = { role: 'implement', agent: 'claude' };
const plain = { agent: 'claude' };
const loop = (keys = {}) => ({ loops: [{ steps: ['a', 'b'], ...keys }] });
const alone = { roster: [seat('claude')] };

test.each([
  ['the file names the planner', [plan, review, implement], loop(), 'claude claude-reviewer claude'],
  ['the file names the builder', [{ ...plan, agent: 'codex' }, implement, review], {}, 'codex claude claude-reviewer'],
  [
    'options name both',
    [{ role: 'plan' }, { role: 'review' }],
    { roles: { plan: 'codex', review: 'codex' } },
    'codex codex-reviewer',
  ],
  ['an option names the planner', [{ role: 'plan' }, review], { roles: { plan: 'claude' } }, 'claude claude-reviewer'],
  ['the default reviewer has planned', [{ ...plan, agent: 'codex' }, { role: 'review' }], {}, 'codex codex-reviewer'],
  [
    'a name and a type mean one agent',
    [{ ...plan, agent: 'ann' }, review],
    { roster: [seat('ann', { type: 'claude' })] },
    'ann ann-reviewer',
  ],
  ['the planner is on the panel', [plan, { role: 'review', agents: 'all' }], {}, 'claude claude-reviewer+codex'],
  [
    'a lone agent is the panel',
    [plan, { role: 'review', agents: 'all' }],
    alone,
    'claude claude-reviewer-2+claude-reviewer',
  ],
  ['a panel has planned', [{ role: 'plan', agents: 'all' }, review], {}, 'claude+codex claude-reviewer'],
  ['a step with no role gives the verdict', [plain, plain], loop(), 'claude claude-reviewer'],
  ['the next round follows a fix', [review, implement], loop({ until_step: 'a' }), 'claude-reviewer claude'],
  ['only the name says so', [plain, { ...plain, name: 'Review-plan' }], {}, 'claude claude-reviewer'],
  [
    'the role is a word like it',
    [plan, { ...plain, role: 'reviewer', access: 'read-only' }],
    {},
    'claude claude-reviewer',
  ],
  ['the name ends with the word', [plain, { ...plain, name: 'code_review' }], {}, 'claude claude-reviewer'],
  ['the author answers a review', [plain, { ...plain, name: 'address-review' }], {}, 'claude claude'],
  ['a step only previews', [plain, { ...plain, name: 'build-preview' }], {}, 'claude claude'],
  ['a first review comes before any work', [review, implement, review], {}, 'claude claude claude-reviewer'],
  ['a builder repeats until it is done', [plan, implement], loop(), 'claude claude'],
  ['a step repeats by itself', [plan, plain], loop({ steps: ['b'] }), 'claude claude'],
  [
    'another agent has the name',
    [plan, review],
    { roster: [seat('claude'), seat('claude-reviewer', { type: 'codex' })] },
    'claude claude-reviewer-2',
  ],
])('who reviews when %s', (_, steps, options, expected) => {
  const { flow, seats } = load(steps, options);
  expect(flow.steps.map((step) => step.seats.join('+')).join(' ')).toBe(expected);
  expect(seats.map(({ name }) => name)).toEqual([...new Set(expected.split(/[ +]/))]);
});

test('agents whose long names differ only at the end each get a reviewer of their own', () => {
  const agents = ['a', 'b'].map((end) => `${'𠮷'.repeat(31)}${end}`);
  const roster = agents.map((name) => seat(name, { type: 'claude' }));
  const { seats } = load(
    [
      { role: 'plan', agents },
      { role: 'review', agents },
    ],
    { roster },
  );
  expect(seats.map(({ agent }) => agent)).toEqual([...agents, ...agents]);
  for (const { name } of seats) expect(name).toMatch(NAME_PATTERN);
});

test.each([
  [[{ agent: 'aider' }], {}, 'Add `aider: { model: NAME }` under `agents` in the config'],
  [[{ agent: 'gemini' }], {}, 'Add `gemini: {}` under `agents` in the config'],
  [[plan, review], loop({ approved_marker: '[DONE]' }), 'approved_marker could never count'],
])('%j with %j is refused with the fix', (steps, options, message) => {
  expect(() => load(steps, options)).toThrow(message);
});
