import { expect, test } from 'vitest';
import { findRoster } from '../../src/config/find-agents.ts';
import { parseConfig } from '../../src/config/parse.ts';

async function roster(text, working) {
  const probe = async ({ type }) => (working.includes(type) ? undefined : { kind: 'logged-out', message: 'no' });
  const { seated, skipped } = await findRoster(parseConfig(text), probe);
  const names = (list) => list.map(({ agent, failure }) => agent.name + (failure ? '!' : ''));
  return { seated: names(seated), skipped: names(skipped) };
}

test('without agents in the config, the CLIs that work are seated', async () => {
  const { seated, skipped } = await roster('', ['gemini', 'claude']);
  expect(seated).toEqual(['claude', 'gemini']);
  expect(skipped).toContain('codex!');
});

test('a CLI that room settings name keeps its seat even if it does not work yet', async () => {
  expect((await roster('teams: { a: { agents: ["codex:critic"] } }', ['claude'])).seated).toEqual(['claude', 'codex!']);
});

test('configured agents are the whole roster', async () => {
  expect(await roster('agents: { codex: }', ['claude'])).toEqual({ seated: ['codex!'], skipped: [] });
});

test('other CLIs fill the seats that the main three leave free, and no more of them are started', async () => {
  const search = async (working) => {
    const asked = [];
    const { seated, skipped } = await findRoster(parseConfig(''), async ({ type }) => {
      asked.push(type);
      return working(type) ? undefined : { kind: 'not-installed', message: 'no' };
    });
    return [seated, skipped].map((list) => list.map(({ agent }) => agent.type)).concat([asked]);
  };
  const main = ['claude', 'codex', 'gemini'];

  expect(await search(() => true)).toEqual([main, [], main]);
  expect(await search((type) => type !== 'codex')).toEqual([
    ['claude', 'gemini', 'qwen'],
    ['codex'],
    [...main, 'qwen'],
  ]);
  const unfit = ['antigravity', 'muse', 'aider', 'ollama'];
  expect(await search((type) => [...unfit, 'pi'].includes(type))).toEqual([['pi'], main, expect.any(Array)]);
});
