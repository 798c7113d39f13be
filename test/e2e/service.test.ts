import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { isRunning } from '../support/fake-clis.ts';
import { tempFolder } from '../support/folders.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';

/** Runs the launchd file's script, with a `roomful` that runs `body`. */
function launch(body) {
  const plist = readFileSync(new URL('../../config/service/roomful.plist', import.meta.url), 'utf8');
  const home = tempFolder();
  for (const folder of ['.local/bin', 'Library/Logs']) mkdirSync(join(home, folder), { recursive: true });
  writeFileSync(join(home, '.local/bin/roomful'), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  symlinkSync('/bin/sleep', join(home, '.local/bin/sleep'));
  const child = spawn('/bin/sh', ['-c', /CDATA\[([^]*)\]\]>/.exec(plist)[1]], { env: { HOME: home, PATH: home } });
  const exited = once(child, 'exit').then(([code]) => code);
  return { child, exited, log: () => readFileSync(join(home, 'Library/Logs/roomful.log'), 'utf8') };
}

describe.concurrent('as a service', () => {
  test('SIGTERM lets a waiting post go out, and leaves no process', async (context) => {
    const { expect } = context;
    const world = await startWorld(context, { program: true });
    const { chat, clis } = world;
    clis.script('claude', [{ spawn: 'child' }, { gate: 'go' }, 'Last words. [NEXT: codex]']);
    clis.script('codex', [{ ignoreCancel: true }, { spawn: 'detached' }, { hang: true }]);
    world.mention('go');
    await world.prompt('claude');
    const release = chat.hold('post');
    clis.release('go');
    await until(() => clis.descendants('codex')[0]);
    const pids = ['claude', 'codex'].flatMap((name) => [clis.prompts(name)[0].pid, ...clis.descendants(name)]);
    expect(pids.map(isRunning)).toEqual([true, true, true, true]);

    const exited = world.bot().stop('SIGTERM');
    // The turn is cancelled first, so the bot is by now on its way out.
    await until(() => !isRunning(clis.prompts('codex')[0].pid));
    release();
    expect(await exited).toBe(0);
    expect(world.replies().map(({ text }) => text)).toEqual([expect.stringContaining('Last words.')]);
    expect(pids.filter(isRunning)).toEqual([]);
  });

  test('the launchd script asks for a restart after a crash, but not after exit 78', async ({ expect }) => {
    expect(await Promise.all([0, 1, 78].map((code) => launch(`exit ${code}`).exited))).toEqual([0, 1, 0]);
  });

  test('the launchd script passes SIGTERM on, and waits', async ({ expect }) => {
    const { child, exited, log } = launch(
      `trap 'sleep 0.1; echo drained; exit' TERM; echo "$1"; while :; do sleep 0.1; done`,
    );
    await until(log);
    child.kill('SIGTERM');
    expect(await exited).toBe(0);
    expect(log()).toBe('start\ndrained\n');
  });
});
