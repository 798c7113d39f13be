import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/parse.ts';
import { findRoster } from '../../src/config/roster.ts';

async function roster(text, working) {
  const probe = async ({ type }) => (working.includes(type) ? undefined : { kind: 'logged-out', message: 'no' });
  const { seated, passedOver } = await findRoster(parseConfig(text), probe);
  const names = (list) => list.map(({ agent, failure }) => agent.name + (failure ? '!' : ''));
  return { seated: names(seated), passedOver: names(passedOver) };
}

test('without agents in the config, the CLIs that work are seated', async () => {
  const { seated, passedOver } = await roster('', ['gemini', 'claude']);
  expect(seated).toEqual(['claude', 'gemini']);
  expect(passedOver).toContain('codex!');
});

test('a CLI that room settings name keeps its seat even if it does not work yet', async () => {
  expect((await roster('teams: { a: { agents: ["codex:critic"] } }', ['claude'])).seated).toEqual(['claude', 'codex!']);
});

test('configured agents are the whole roster', async () => {
  expect(await roster('agents: { codex: }', ['claude'])).toEqual({ seated: ['codex!'], passedOver: [] });
});
