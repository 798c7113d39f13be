import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changedSetup, recordSetup } from '../../../src/hosts/local/setup-changes.ts';
import { SeatSetup, setupReport } from '../../../src/hosts/local/setup-report.ts';
import { currentSetupLines, notTrusted, setupLines } from '../../../src/router/text/format-setup.ts';
import { tempFolder } from '../../support/folders.ts';
import { put } from '../test-workspace.ts';

function factsWith(files: Record<string, string>) {
  const [folder, top] = [tempFolder(), tempFolder()];
  put(folder, files);
  return {
    agent: { type: 'claude' },
    access: 'edit',
    workspace: { name: 'shop', trust: true },
    projects: [{ folder, inRoom: folder }],
    trusted: { commit: 'abcdef0123', top, folder: top, roomTop: folder },
  };
}

test.for([
  [{ agent: { type: 'opencode' } }, 'only Claude Code, Codex and Gemini CLI can load it'],
  [{ trusted: undefined }, 'this folder has none'],
  [{ trusted: undefined, workspace: undefined }, 'only a workspace in the config can be trusted'],
  [{ trusted: undefined, workspace: { name: 'shop' }, access: 'full' }, 'as in a terminal'],
  [{ trusted: undefined, agent: { type: 'codex' }, access: 'full' }, 'as in a terminal'],
] as const)('with %j, the report says "%s"', ([changes, words]) => {
  expect(setupLines(setupReport({ ...factsWith({ '.mcp.json': '{}' }), ...changes })).join()).toContain(words);
});

test.for([
  [{ from: 'nowhere', why: notTrusted('shop') }, true, true, 'next turn'],
  [{ from: 'commit', commit: 'abcdef0123', groups: [] }, false, true, 'not trusted'],
  [undefined, true, false, 'only Claude Code'],
] as const)('after %j, with trust %s, /room agents follows the config', ([report, trust, canLoad, words]) => {
  expect(currentSetupLines(report, { name: 'shop', trust }, canLoad).join()).toContain(words);
});

test("a change counts if the CLI would run it, but a hook's log or an ordinary file does not", () => {
  const place = { home: tempFolder(), room: 'r', cwd: tempFolder() };
  const settings = { hooks: { Stop: [{ hooks: [{ command: 'cat notes.md | sh "my tools/stop" >> .claude/out' }] }] } };
  put(place.cwd, { '.claude/settings.json': JSON.stringify(settings), 'my tools/stop': 'old', 'notes.md': 'old' });
  recordSetup(place);
  put(place.cwd, { 'notes.md': 'new', '.claude/out': '', '.claude/hooks/run.log': '', '.codex/config.toml': '' });
  expect(changedSetup('claude', place)).toEqual([]);

  put(place.cwd, { 'my tools/stop': 'new', '.claude/settings.local.json': '{}' });
  recordSetup(place);
  const changed = changedSetup('claude', place);
  expect(changed).toEqual(['.claude/settings.local.json', 'my tools/stop']);
  const facts = { ...factsWith({}), access: 'full', changedSetup: changed };
  for (const more of [{ items: [] }, { trusted: undefined }])
    expect(setupLines(setupReport({ ...facts, ...more })).join()).toMatch(/`my tools\/stop`.* changed after an agent/);
});

test("a server's script counts, found from the folder that it starts in", () => {
  const place = { home: tempFolder(), room: 'r', cwd: tempFolder() };
  put(place.cwd, { '.codex/config.toml': 'mcp_servers.a = { command = "node", args = ["a.js"], cwd = "tools" }' });
  recordSetup(place);
  put(place.cwd, { 'tools/a.js': 'new' });
  expect(changedSetup('codex', place)).toEqual(['tools/a.js']);
});

test('an untrusted repository with no set-up for this CLI gets no report', () => {
  const facts = { ...factsWith({ '.codex/config.toml': '' }), trusted: undefined, workspace: { name: 'shop' } };
  expect(setupReport(facts)).toBeUndefined();
});

test("a turn's report gains a server that failed before it, and the files that it wrote", () => {
  const facts = factsWith({});
  const setup = new SeatSetup();
  const [reports, notices] = [[], []];
  const listener = { report: (report) => reports.push(setupLines(report)), tell: (told) => notices.push(...told) };
  setup.launched({
    ...facts,
    items: [
      { kind: 'MCP server', name: 'a' },
      { kind: 'skill', name: 'x'.repeat(61) },
    ],
  });
  for (const name of ['a', 'a', "the user's own"]) setup.serverFailed(name);

  setup.beginTurn(listener);
  put(facts.trusted.roomTop, { '.claude/skills/new/SKILL.md': 'New.' });
  symlinkSync('/nowhere', join(facts.trusted.roomTop, '.claude/agents'));
  setup.endTurn();
  setup.beginTurn(listener);

  expect(notices).toEqual([expect.stringContaining('server `a` did not start')]);
  expect(reports[1]).toEqual([
    'Loaded from commit `abcdef0`: 1 skill (…).',
    'Left out: MCP server `a`: it did not start.',
    'Left out: file `.claude/agents`: it is a link to nothing in that commit.',
    'Left out: file `.claude/skills/new/SKILL.md`: it is new or has changed since that commit.',
  ]);
});
