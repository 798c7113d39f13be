import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadFlow } from '../../src/config/flow-files/load.ts';
import { refreshSetup } from '../../src/rooms/opening/room-setup.ts';
import { accessWords } from '../../src/router/text/format.ts';
import { seat } from '../router/test-room.ts';
import { tempFolder } from '../support/folders.ts';

const folder = tempFolder();
const agent = (name: string, keys = {}) => seat(name, { type: 'claude', access: 'edit', ...keys });
const [claude, codex] = [agent('claude'), agent('codex')];
const reader = agent('reader', { access: 'read-only' });
const tool = agent('tool', { type: 'exec' });

/** Loads a flow of the library, or one with these steps, each on a line of its own from line 2. */
function load(steps, { roster = [claude, codex], roles = {}, attempts, loops = [] } = {}) {
  if (typeof steps !== 'string') {
    const lines = steps.map((keys, index) => `  - ${JSON.stringify({ name: 'abcd'[index], ...keys })}`);
    writeFileSync(join(folder, 'f.yaml'), ['steps:', ...lines, `loops: ${JSON.stringify(loops)}`].join('\n'));
  }
  const context = { configFile: join(folder, 'roomful.yaml'), roster, agents: roster, workspaces: [], attempts };
  return loadFlow({ flow: typeof steps === 'string' ? steps : 'f.yaml', roles, shell: folder }, context);
}

/** Each step's seats, and after a slash the judge's seat and agent. */
function seating({ flow, seats }) {
  const find = (name) => seats.find((each) => each.name === name);
  const words = ({ seats: names, race }) =>
    names.map((name) => find(name).name).join('+') +
    (race ? `/${race.judge ? `${race.judge}:${find(race.judge).agent}` : 'none'}${race.named ? '!' : ''}` : '');
  return flow.steps.map(words).filter(Boolean).join(' ');
}

const race = { race: true };

test.each([
  ['each writer attempts once', 'race', {}, 'claude+codex/judge:claude'],
  ['a lone agent attempts twice', 'race', { roster: [claude] }, 'claude+claude-2/judge:claude'],
  ['a reader only judges', 'race', { roster: [claude, reader, codex] }, 'claude+codex/judge:reader'],
  ['agents are seated in turn', 'race', { attempts: 5 }, 'claude+codex+claude-2+codex-2+claude-3/judge:claude'],
  ['an agent that is left out judges', 'race', { attempts: 1 }, 'claude/judge:codex'],
  ['a person names the judge', 'race', { roles: { review: 'codex' } }, 'claude+codex/judge:codex!'],
  ['a person names the author', 'race', { roles: { implement: 'codex' }, attempts: 2 }, 'codex+codex-2/judge:claude'],
  ['a plain command cannot judge', 'race', { roster: [tool, codex] }, 'tool+codex/judge:codex'],
  ['nobody can judge', 'race', { roster: [tool] }, 'tool+tool-2/none'],
  [
    'a command that is declared read-only judges',
    'race',
    { roster: [tool, agent('lint', { type: 'exec', access: 'read-only' })] },
    'tool+tool-2/judge:lint',
  ],
  ['an author is called judge', 'race', { roster: [agent('judge'), codex] }, 'judge+codex/judge-2:judge'],
  [
    'another agent is called claude-2',
    'race',
    { roster: [claude, agent('claude-2')], attempts: 4 },
    'claude+claude-2+claude-2-2+claude-2-2-2/judge:claude',
  ],
  ['the file names agents', [{ ...race, agents: ['codex', 'codex'] }], {}, 'codex+codex-2/judge:claude'],
  ['the file names one', [{ ...race, agent: 'codex', attempts: 3 }], {}, 'codex+codex-2+codex-3/judge:claude'],
  ['the key outranks the file', [{ ...race, attempts: 5 }], { attempts: 2 }, 'claude+codex/judge:claude'],
  ['races share their judge', [race, race], {}, 'claude+codex/judge:claude claude+codex/judge:claude'],
  [
    'build races its implementing step',
    'build',
    { attempts: 3 },
    'claude codex claude+codex+claude-2/judge:claude codex-reviewer',
  ],
  ['a flow with a race gets no other', [race, { role: 'implement' }], { attempts: 1 }, 'claude/judge:codex claude'],
  [
    'an attempt is no review, whatever its role',
    [{}, { ...race, role: 'code-review' }, { role: 'review' }],
    {},
    'claude claude+codex/judge:claude codex-reviewer',
  ],
])('%s', (_, steps, options, expected) => {
  expect(seating(load(steps, options))).toBe(expected);
});

test('a race with named agents may write, and is the work of an implementer', () => {
  expect(load([{ ...race, agents: 'all' }]).flow.steps[0]).toMatchObject({ role: 'implement', access: undefined });
});

test('the judge is read-only and a plain folder has a worktree, also when the config is read again', () => {
  const roster = [agent('claude', { access: 'full', protection: 'none' }), codex];
  const { flow, seats } = load('race', { roster });
  const config = { room: {}, channels: new Map(), teams: new Map() };
  const state = { place: { channel: '' }, choices: { folder: '/shop', flow }, settings: {}, seats, work: {} };
  const again = refreshSetup({ config, host: { agents: () => roster, workspaces: () => [] } }, state);
  expect(again.settings.worktree).toBe(true);
  for (const each of [seats, again.seats])
    expect(each.map(accessWords)).toEqual([
      'full access, never asks, no sandbox',
      'edits the workspace, asks for the rest',
      'read-only',
    ]);
});

test('writers past the limit are left out with a note', () => {
  const { flow } = load('race', { roster: 'abcdefghij'.split('').map((name) => agent(name)) });
  expect(flow.steps[0].seats).toEqual('abcdefgh'.split(''));
  expect(flow.notes).toEqual([expect.stringContaining('leaves out i, j.')]);
});

test.each([
  [[{ ...race, access: 'read-only' }], {}, /:2: .*access.*cannot be read-only/],
  [[{ ...race, role: 'review' }], {}, /:2: .*role.*cannot be review/],
  [[{ ...race, findings: true }], {}, /:2: .*findings.*no meaning in a race/],
  [[{ ...race, command: ['tool'] }], {}, /:2: .*command.*cannot make the attempts/],
  [[{ ...race, model: 'x' }], {}, /:2: .*model.*belongs to an agent/],
  [[{}, { ...race, check: true }], {}, /:3: .*race.*no meaning in a check step/],
  [[{ attempts: 2 }], {}, /:2: .*attempts.*needs `race: true`/],
  [[{ ...race, attempts: 9 }], {}, /:2: .*from 1 to 8/],
  [[{ ...race, agents: ['reader'] }], { roster: [claude, reader] }, /:2: .*reader is read-only/],
  [[race], { roster: [reader] }, /:2: .*every agent here is read-only/],
  [[{}, race], { loops: [{ steps: ['a', 'b'] }] }, /:4: .*cannot be a race/],
  [[{ role: 'plan' }], { attempts: 2 }, /has no race.*leave out --attempts/],
  ['race', { roles: { plan: 'claude' } }, /leave out --plan claude/],
  ['race', { roster: [tool, claude], roles: { review: 'tool' } }, /tool cannot judge/],
])('%j is refused', (steps, options, why) => {
  expect(() => load(steps, options)).toThrow(why);
});
