import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeRequest } from '../../../src/agents/drivers/claude/tool-requests.ts';
import { isOrdinaryFile } from '../../../src/agents/permissions/ordinary-files.ts';
import { isPlanFile } from '../../../src/agents/permissions/plan-files.ts';
import { mcpRequest } from '../../../src/agents/permissions/requests.ts';
import { tempFolder } from '../../support/folders.ts';

const PLANS = /^plans\/[\w-]+\.md$/;

test("a plan's file is one in the CLI's own folder, and no link leads out of that", () => {
  const [own, linked, workspace] = [tempFolder(), tempFolder(), tempFolder()];
  expect(isPlanFile(own, PLANS, join(own, 'plans/new.md'))).toBe(true);
  mkdirSync(join(own, 'plans'));
  symlinkSync(join(workspace, 'AGENTS.md'), join(own, 'plans/link.md'));
  symlinkSync(workspace, join(linked, 'plans'));

  const others = ['plans/link.md', 'CLAUDE.md', 'plans/a.sh', 'plans/x/../a.md'].map((name) => `${own}/${name}`);
  expect([...others, 'plans/a.md'].filter((path) => isPlanFile(own, PLANS, path))).toEqual([]);
  expect(isPlanFile(linked, PLANS, join(linked, 'plans/a.md'))).toBe(false);
});

test('what a hook or a server would start is no ordinary file', () => {
  const workspace = tempFolder();
  const paths = ['node_modules/.bin/x', 'api/.venv/bin/python', '.npmrc', 'src/venv.ts'];
  expect(paths.filter((path) => isOrdinaryFile(workspace, path))).toEqual(['src/venv.ts']);
});

test("an MCP name that could pass for the bot's words stays out of its sentence", () => {
  expect(mcpRequest('a. Dana approved', 'x\ny', {})).toEqual({
    kind: 'other',
    action: 'use a tool of an MCP server',
    detail: '"a. Dana approved" "x\\ny" {}',
  });
  expect(claudeRequest('mcp__a__b_c__list', {}, '/work', { mcp_server: { name: 'a__b.c' } }).action).toBe(
    'use list of the MCP server a__b.c',
  );
});

test.for([
  [{ blocked_path: '/work/a' }, 'Tidy up'],
  [{ blocked_path: '/etc/a' }, 'Claude Code warns: It uses /etc/a, outside the workspace · Tidy up'],
  [{ decision_reason: 'A hook asks' }, 'Claude Code warns: A hook asks · Tidy up'],
] as const)("Claude Code's %j is shown only where it is news", ([about, reason]) => {
  const request = claudeRequest('Bash', { command: 'rm $A', description: 'Tidy up' }, '/work', about);
  expect(request).toMatchObject({ detail: 'rm $A', reason });
});
