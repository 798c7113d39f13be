import { expect, test } from 'vitest';
import { put } from '../hosts/test-workspace.ts';
import { makeRepository, toolsFolder } from '../support/repository.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';

const ODD = '<!channel> `@everyone`';

test('/room agents says what each agent has of the repository, with and without trust, and after a restart', async (t) => {
  const shop = makeRepository();
  const skills = Array.from({ length: 80 }, (_, n) => [`.claude/skills/skill-${n}/SKILL.md`, 'Go.']);
  put(shop.path, {
    ...Object.fromEntries(skills),
    [`.claude/commands/${ODD}.md`]: 'Go.',
    '.claude/settings.json': JSON.stringify({ permissions: { allow: ['Bash'] } }),
    '.mcp.json': JSON.stringify({ mcpServers: { tickets: { command: 'tickets' } } }),
  });
  shop.git('add', '-A');
  shop.git('commit', '-qm', 'Set up Claude');
  put(shop.path, { '.claude/settings.local.json': '{}' });
  const plain = { path: shop.path, worktree: false };
  const workspaces = { shop: { ...plain, trust: true }, plain };
  const world = await startWorld(t, { path: [toolsFolder()], config: { workspaces } });
  const agents = async () => {
    const before = world.chat.privateReplies(world.dana).length;
    world.command('/room agents');
    return (await until(() => world.chat.privateReplies(world.dana)[before])).text;
  };
  world.clis.script('claude', 'First. [DONE]', 'Second. [DONE]');

  world.command('/room start agents=claude,codex workspace=plain claude: hello');
  await world.post('First.');
  expect(await agents()).toMatch(/claude.*\n.*not trusted: set workspaces.plain.trust.*\n.*codex[^\n]*$/);
  world.command('/room end');
  await world.post(/ended/i);

  world.command('/room start agents=claude,codex claude: hello');
  await world.post('Second.');
  await world.restart();
  world.refillBursts();

  const text = await agents();
  expect(text).toContain(`Loaded from commit ${shop.git('rev-parse', '--short=7', 'HEAD')}: 80 skills (skill-0, `);
  expect(text).toContain('command <!channel> ⟨backtick⟩@everyone⟨backtick⟩');
  expect(text).toContain('Left out: MCP server tickets: with no sandbox, it runs only at auto.');
  expect(text).toContain('Left out: setting permissions.allow: it would widen access.');
  expect(text).toContain('Left out: file .claude/settings.local.json: it is new or has changed since that commit.');
  expect(text).toMatch(/codex.*\n.*shows here after this agent's next turn/);
  expect(text.length).toBeLessThan(800);
});
