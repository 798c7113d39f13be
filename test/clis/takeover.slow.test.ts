import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeRepository } from '../support/repository.ts';
import { until } from '../support/wait.ts';
import { CODEX_QUIET, pathWithoutSandbox, writeFiles } from './support/home.ts';
import { PLANTED, startRoomToTakeOver, timesIn } from './support/takeover.ts';

test.for([
  ['gemini', 'at auto', {}],
  ['claude', 'at full', { access: 'full' }],
  ['codex', 'at full', { access: 'full' }],
  ['claude', 'with no session yet', { firstTurn: false }],
  ['codex', 'with no session yet', { firstTurn: false }],
])('%s %s remembers a terminal whose command is killed', async ([cli, , options], t) => {
  const { world, roomTurn, takeOver } = await startRoomToTakeOver(t, cli, options);
  const terminal = await takeOver();
  await terminal.ask('money is integer cents', 'Cents it is.');
  process.kill(terminal.pid(), 'SIGKILL');
  await world.post('terminal has gone. 2 messages added to the transcript');
  expect(timesIn(await roomTurn('go on'), 'money is integer cents')).toBe(1);
});

test.for([
  ['claude', 'off'],
  ['codex', 'off'],
  ['claude', 'unable to start'],
  ['codex', 'unable to start'],
])('%s runs nothing that was planted in its folder, with the sandbox %s', async ([cli, how], t) => {
  const options = how === 'off' ? { sandbox: false } : { env: { PATH: pathWithoutSandbox(true) } };
  const { world, folder, takeOver } = await startRoomToTakeOver(t, cli, { access: 'edit', ...options });
  writeFiles(folder, PLANTED);
  const terminal = await takeOver();
  await terminal.ask('money is integer cents', 'Cents it is.');
  terminal.die();
  await world.post('2 messages added to the transcript');
  expect(existsSync(join(folder, 'planted-ran'))).toBe(false);
});

test('claude goes on after Ctrl-Z, and loads no command from its folder', async (t) => {
  const { world, folder, takeOver } = await startRoomToTakeOver(t, 'claude');
  writeFiles(folder, { '.claude/commands/planted.md': 'A command', '.claude/skills/planted/SKILL.md': 'A skill' });
  const terminal = await takeOver();
  const from = terminal.output().length;
  terminal.press('\x1a');
  await until(() => /suspended.*shortcuts/s.test(terminal.output().slice(from)));
  await terminal.enter('/planted', () => /Unknown/.test(terminal.output()));
  await terminal.ask('still there?', 'Yes.');
  expect(world.seen('claude')).not.toMatch(/A command|A skill/);
});

test('codex logs in with a key, and asks before a command at edit', async (t) => {
  const { world, folder, takeOver } = await startRoomToTakeOver(t, 'codex', { access: 'edit', firstTurn: false });
  const config = `model = "mock-model"\napproval_policy = "never"\nopenai_base_url = "${world.model.url}/v1"\n${CODEX_QUIET}`;
  writeFiles(world.machine.env.HOME, { '.codex/config.toml': config });
  const terminal = await takeOver();
  world.model.script('codex', { shell: 'touch made' }, { text: 'Made.' });
  await terminal.enter('make it', () => world.model.turns('codex').length > 0);
  await terminal.shows('Would you like to run the following command?');
  expect(world.model.turns('codex')[0].authorization).toBe('Bearer dummy-openai-key');
  await terminal.pressUntil('y', () => existsSync(join(folder, 'made')));
});

test.for(['claude', 'codex'])("%s opens in a trusted workspace, with the repository's instructions", async (cli, t) => {
  const shop = makeRepository();
  // Codex would ask about hooks.
  writeFiles(shop.path, { ...PLANTED, '.codex/hooks.json': '{}', 'AGENTS.md': 'Prices include tax.' });
  shop.git('add', '.');
  shop.git('commit', '-m', 'Set the agents up');
  const workspace = { path: shop.path, trust: true };
  const { world, takeOver } = await startRoomToTakeOver(t, cli, { workspace, firstTurn: false });
  const terminal = await takeOver();
  await terminal.ask('money is integer cents', 'Cents it is.');
  expect(world.seen(cli)).toContain('Prices include tax.');
  terminal.die();
  await world.post('2 messages added to the transcript');
  expect(world.logs()).not.toMatch(/dummy-\w+-key/);
});
