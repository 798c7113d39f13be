import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { listProcesses } from '../../../src/process/process-tree.ts';
import { tempFolder } from '../../support/folders.ts';
import { inTerminal } from '../../support/terminal.ts';
import { until } from '../../support/wait.ts';
import { startWorld } from '../../support/world.ts';

/** Passes turns on to the fake Claude Code. In a terminal, it says what it finds there, and outlasts SIGTERM and SIGHUP. */
const SCREEN = `#!/bin/sh
case "$1" in -p|--version|auth) exec claude "$@";; esac
trap 'echo "resized to $(/bin/stty size)"' WINCH
trap 'echo interrupted' INT
trap '' TERM HUP
(: </dev/tty) 2>/dev/null || echo 'no controlling terminal'
echo "screen $$ with $*"
while :; do read -r line; [ "$line" = quit ] && exit 0; [ -n "$line" ] || /bin/sleep 0.05; done
`;

async function startRoom(t, ...firstTurn) {
  const screen = join(tempFolder(), 'screen');
  writeFileSync(screen, SCREEN, { mode: 0o755 });
  const agents = { claude: { command: [screen] }, tool: { type: 'exec', command: ['fake-exec'], access: 'full' } };
  const world = await startWorld(t, { config: { agents } });
  world.clis.script('claude', firstTurn.length > 0 ? firstTurn : ['First reply.'], ['Second reply.']);
  world.mention('claude: start');
  await world.prompt('claude');
  const id = readdirSync(join(world.machine.home, 'rooms')).find((name) => name !== '.env');
  const takeOver = (...args) => inTerminal(t, world.machine, ['takeover', id, ...args]);
  const open = async () => {
    const terminal = takeOver();
    await terminal.shows('--settings');
    const cli = Number(/screen (\d+)/.exec(terminal.output())[1]);
    return { ...terminal, isAlive: async () => (await listProcesses()).some(({ pid }) => pid === cli) };
  };
  return { world, id, takeOver, open };
}

describe.concurrent('roomful takeover', () => {
  test('opens the session with no controlling terminal, passes signals on, and outlasts a restart', async (t) => {
    const { world, takeOver, open } = await startRoom(t);
    const terminal = await open();
    const [{ session, pid }] = world.clis.prompts('claude');
    t.expect(terminal.output()).toContain(`--resume ${session}`);
    t.expect(terminal.output()).toContain('no controlling terminal');
    t.expect((await listProcesses()).map((each) => each.pid)).not.toContain(pid);
    execFileSync('/bin/stty', ['-F', terminal.device(), 'cols', '99']);
    await terminal.shows('resized to 50 99');
    terminal.press('\x03');
    await terminal.shows('interrupted');

    await world.bot().roomManager.drain();
    await takeOver().shows('Take over once it is back.');
    await world.restart();
    world.mention('claude: meanwhile');
    t.expect(await world.status()).toMatch(/has claude in a terminal · Next: claude/);
    terminal.press('quit\r');
    t.expect(await terminal.exited).toBe(0);
    t.expect(await world.prompt('claude', 2)).toContain('meanwhile');
    await until(() => readdirSync(join(world.machine.home, 'terminals')).length === 0);
  });

  test('after kill -9 while the bot is down, the room has the floor once the CLI is gone', async (t) => {
    const { world, open } = await startRoom(t);
    const terminal = await open();
    await world.stop();
    process.kill(terminal.pid(), 'SIGKILL');
    await world.start();
    await world.post("dana@terminal's terminal has gone. The room has the floor again.");
    t.expect(await terminal.isAlive()).toBe(false);
  });

  test('/room resume closes the CLI, and the terminal says who did', async (t) => {
    const { world, open } = await startRoom(t);
    const terminal = await open();
    world.command('/room resume');
    t.expect(await terminal.exited).toBe(1);
    t.expect(terminal.output()).toContain("Dana resumed the room, which closes claude in dana@terminal's terminal.");
    t.expect(await terminal.isAlive()).toBe(false);
  });

  test('waits for the running turn, and Ctrl-C gives up', async (t) => {
    const { world, takeOver } = await startRoom(t, { gate: 'done' }, 'Finished after all.');
    const terminal = takeOver();
    await terminal.shows('Waiting for the turn of claude to finish. Ctrl-C gives up.');
    terminal.press('\x03');
    t.expect(await terminal.exited).toBe(130);
    await world.post('dana@terminal gave up taking over claude.');
    world.clis.release('done');
    await world.post('Finished after all.');
  });

  test('refuses what cannot work before it pauses anything, and reopens an ended room', async (t) => {
    const { world, id, takeOver, open } = await startRoom(t);
    await world.post('First reply.');
    const [piped] = await Promise.all([
      world.machine.run(['takeover', id]),
      world.machine.start(['takeover', id], { ROOMFUL_AGENT: '1' }).printed('not for agents'),
      takeOver('tool').shows(`tool keeps no session, so there is none to open. The room has not been paused.`),
    ]);
    t.expect(piped).toMatchObject({ code: 1, stderr: t.expect.stringContaining('needs a terminal') });
    t.expect(await world.status()).not.toContain('Paused');
    world.command('/end');
    await world.post('Ended by Dana');
    (await open()).press('quit\r');
    await world.post('has closed claude in the terminal. The room has the floor again.');
  });
});
