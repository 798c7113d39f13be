import { expect } from 'vitest';
import type { Access, RoomRules } from '../../../src/router/model/agent.ts';
import { makeRepository } from '../../support/repository.ts';
import { writeFiles } from './home.ts';
import type { Cli } from './mock-model.ts';
import { seat } from './seat.ts';

/** Repositories with a workspace in `app`. The model must get each word that starts with ONCE once, and no NEVER. */
export const LAYOUTS = {
  'a file of each vendor, with imports': {
    'CLAUDE.md': 'ONCE-top\n@style.md',
    'style.md': 'ONCE-style',
    'app/AGENTS.md': 'ONCE-app\n@more.md',
    'app/more.md': 'ONCE-more',
  },
  'an empty file': {
    'AGENTS.md': 'ONCE-top',
    'app/AGENTS.md': '',
    'app/CLAUDE.md': 'ONCE-app\n@more.md',
    'app/more.md': 'ONCE-more',
  },
  'files in .claude': { '.claude/CLAUDE.md': 'ONCE-top', 'app/.claude/CLAUDE.md': 'ONCE-app' },
  'a CLAUDE.md that imports AGENTS.md': { 'app/CLAUDE.md': '@AGENTS.md', 'app/AGENTS.md': 'ONCE-app' },
  'a file that imports secrets': {
    'app/QWEN.md': 'ONCE-app',
    'GEMINI.md': 'ONCE-top @key.pem',
    'key.pem': 'NEVER-key',
  },
};

interface Options {
  rules?: (seated: Awaited<ReturnType<typeof seat>>) => RoomRules;
  trust?: boolean;
}

/** Runs a first turn in a worktree of the layout, and returns the seat. */
export async function expectEachOnce(
  cli: Cli,
  access: Access,
  layout: keyof typeof LAYOUTS,
  context,
  { rules, trust }: Options = {},
) {
  const seated = await seat(cli, access, {}, context);
  const shop = makeRepository();
  writeFiles(shop.path, LAYOUTS[layout]);
  shop.git('add', '-A');
  shop.git('commit', '-qm', 'Add instructions');
  Object.assign(seated.options.workspaces[0], { path: `${shop.path}/app`, trust });
  const site = { room: 'room', workspace: 'work', worktree: true };
  await seated.host.work.prepare(site, new AbortController().signal, async () => false);

  const { outcome } = await seated.turn('Dana: hello', [{ text: 'Hello.' }], { ...site, rules: rules?.(seated) });

  expect(outcome).toBe('Hello.');
  const words = (value: unknown) =>
    JSON.stringify(value)
      .match(/(?:ONCE|NEVER)-[a-z]+/g)
      ?.toSorted();
  expect(words(seated.model.turns(cli).at(-1).body)).toEqual(
    words(LAYOUTS[layout]).filter((word) => /ONCE/.test(word)),
  );
  return seated;
}
