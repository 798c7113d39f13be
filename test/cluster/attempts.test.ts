import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { test } from 'vitest';
import { systemClock } from '../../src/base/clock.ts';
import { openFleet } from '../../src/hosts/cluster/redis-fleet.ts';
import { contents, never, put } from '../hosts/test-workspace.ts';
import { until } from '../support/wait.ts';
import { startWorker } from './cluster.ts';
import { startRedis } from './redis.ts';

test("a worker serves a race's operations, also when it is killed during the check with the originals", async (t) => {
  const redis = await startRedis();
  t.onTestFinished(() => redis.stop());
  const check = '. ./a.test.sh; echo > left.txt; while [ -e ../wait ]; do /bin/sleep 1; done; $RESULT';
  const worker = await startWorker(t, redis.url, 'one', {
    workspace: { check },
    env: { SHOP_TOKEN: 'secret-0123456789abcdef' },
  });
  worker.shop.write('a.test.sh', 'RESULT=false\n');
  worker.shop.git('add', '-A');
  worker.shop.git('commit', '-qm', 'Add a test');
  const fleet = await openFleet({
    url: redis.url,
    own: { agents: () => [], workspaces: () => [] },
    named: () => [],
    isOver: async () => true,
    clock: systemClock,
    log: pino({ level: 'silent' }),
  });
  t.onTestFinished(() => fleet.close());
  const { work, files } = await until(() => fleet.hostWithWorkspace('shop'));
  const [first, one, two] = ['r1', 'r1--1', 'r1--2'].map((room) => ({ room, workspace: 'shop', worktree: true }));
  const deny = async () => false;

  await work.fork(first, [one.room, two.room], never);
  const [{ checkout }] = await Promise.all([one, two, first].map((site) => work.prepare(site, never, deny)));
  const { version } = await work.look(one);
  put(checkout.folder, {
    'a.test.sh': 'RESULT=true\n',
    'long.txt': `secret-0123456789abcdef\n${'line\n'.repeat(500)}`,
  });
  await work.checkpoint(one, 1, version);
  const [before, report] = [contents(checkout.folder), await work.attemptReport(one)];
  t.expect(report).toMatchObject({
    changes: { files: 2 },
    changedTests: { paths: ['a.test.sh'] },
    replaced: { files: 1 },
  });
  t.expect((await work.checkOriginals(one, never, deny)).passed).toBe(false);
  const posted = String(await files.read('r1', (await work.attemptDiff(one)).body.path));
  for (const patch of [posted, (await work.attemptPatch(one, 10_000)).patch]) {
    t.expect(patch).toContain('+RESULT=true');
    t.expect(patch).not.toContain('0123456789abcdef');
  }

  put(checkout.folder, { '../wait': '' });
  const stop = new AbortController();
  const cutOff = work.checkOriginals(one, stop.signal, deny).catch(() => {});
  await until(() => existsSync(join(checkout.folder, 'left.txt')));
  await worker.program.stop('SIGKILL');
  stop.abort();
  await cutOff;
  await worker.start();
  t.expect(await until(() => work.attemptReport(one).catch(() => undefined), 30_000)).toEqual(report);
  t.expect(contents(checkout.folder)).toEqual(before);

  t.expect((await work.pick(one, 'r1')).branch).toBe('roomful/r1');
  t.expect([await work.discard(two), await work.discard(first)]).toEqual([{ kept: false }, { kept: false }]);
  t.expect(worker.shop.git('branch', '--format=%(refname:short)', '--list', 'roomful/*')).toBe('roomful/r1');
});
