import { randomInt } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { BOTH, processesWith, startSite } from './site.ts';

/**
 * Daemons that leave their parent, their group and their variables at once, and ignore SIGTERM. With no sandbox, the
 * bot's scan can catch one as it starts, so there are several, at different moments.
 */
function daemons({ onTestFinished }) {
  const seconds = `600.${randomInt(1e9)}`;
  // The commands that start a daemon have its words too, and are gone before it is.
  const pids = () => processesWith(`daemon\0${seconds}`);
  onTestFinished(() => pids().forEach((pid) => process.kill(Number(pid), 'SIGKILL')));
  const start = `(trap '' TERM; env -i setsid -f bash -c 'exec -a daemon sleep ${seconds}' >/dev/null 2>&1)`;
  return {
    pids,
    script: `for n in 1 2 3; do ${start}; sleep 0.2; done; sleep 600`,
    started: () => until(() => pids().length === 3 && pids()),
  };
}

describe.for(BOTH)('$name', ({ on }) => {
  const left = (pids) => until(() => (on ? pids().length === 0 : pids().length > 0));

  test('stop leaves no process', async (t) => {
    const { pids, script, started } = daemons(t);
    const site = await startSite(t, { on });
    site.begin(script);
    await started();
    site.command('/room stop');
    await site.post('Dana stopped');
    await site.stop();
    await left(pids);
  });

  test("the check's timeout leaves no process", async (t) => {
    const { pids, script, started } = daemons(t);
    const site = await startSite(t, { on, shop: { check: script, timeout: '1m' } });
    await site.run('echo two >> a.txt');
    const first = await started();
    site.clock.advance(60_000);
    await site.post('was stopped after');
    // The failure goes back to the agent, whose change starts another check.
    await left(() => pids().filter((pid) => first.includes(pid)));
  });

  test('kill -9 of the bot leaves no process, with no restart', async (t) => {
    const { pids, script, started } = daemons(t);
    const site = await startSite(t, { on, program: true });
    site.begin(script);
    await started();
    await site.stop('SIGKILL');
    await left(pids);
    expect(processesWith(site.machine.home)).toEqual([]);
    await site.start();
  });
});
