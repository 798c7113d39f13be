import { randomInt } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { BOTH, processesWith, startSite } from './site.ts';

/** A daemon that leaves its parent, its group and its variables at once, and ignores SIGTERM. */
function daemon({ onTestFinished }) {
  const seconds = `600.${randomInt(1e9)}`;
  const pids = () => processesWith(`sleep\0${seconds}`);
  onTestFinished(() => pids().forEach((pid) => process.kill(Number(pid), 'SIGKILL')));
  return { pids, script: `(trap '' TERM; env -i setsid -f sleep ${seconds} >/dev/null 2>&1); sleep 600` };
}

describe.for(BOTH)('$name', ({ on }) => {
  const left = (pids) => until(() => pids().length === (on ? 0 : 1));

  test('stop leaves no process', async (t) => {
    const { pids, script } = daemon(t);
    const site = await startSite(t, { on });
    site.begin(script);
    await until(() => pids().length === 1);
    site.command('/room stop');
    await site.post('Dana stopped');
    await site.stop();
    await left(pids);
  });

  test("the check's timeout leaves no process", async (t) => {
    const { pids, script } = daemon(t);
    const site = await startSite(t, { on, shop: { check: script, timeout: '1m' } });
    await site.run('echo two >> a.txt');
    const first = await until(() => pids()[0]);
    site.clock.advance(60_000);
    await site.post('was stopped after');
    // The failure goes back to the agent, whose change starts another check.
    await left(() => pids().filter((pid) => pid === first));
  });

  test('kill -9 of the bot leaves no process, with no restart', async (t) => {
    const { pids, script } = daemon(t);
    const site = await startSite(t, { on, program: true });
    site.begin(script);
    await until(() => pids().length === 1);
    await site.stop('SIGKILL');
    await left(pids);
    expect(processesWith(site.machine.home)).toEqual([]);
    await site.start();
  });
});
