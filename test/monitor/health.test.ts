import { join } from 'node:path';
import Database from 'libsql';
import { describe, test } from 'vitest';
import { apiOf } from '../support/api.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';
import { scrape } from './scrape.ts';

function reach(world, status, step) {
  return until(async () => {
    world.clock.advance(step);
    const answer = await apiOf(world).call('/health');
    return answer.status === status && answer;
  });
}

describe.concurrent('/health', () => {
  test.for(PLATFORMS)('fails while the socket to $platform is dead', async ({ platform, startFake }, context) => {
    const { expect } = context;
    const world = await startWorld(context, { startFake });
    expect(await reach(world, 200, 0)).toEqual({ status: 200, ok: true, checks: { store: true, [platform]: true } });
    // Slack's socket begins with a call that can be held. Discord's has to be refused.
    const release = world.chat.hold('connect');
    world.chat.refuseSockets?.(true);
    world.chat.dropSocket();
    expect(await reach(world, 503, 0)).toMatchObject({ ok: false, checks: { store: true, [platform]: false } });
    expect((await scrape(world)).samples[`connected{platform=${platform}}`]).toBe(0);
    release();
    world.chat.refuseSockets?.(false);
    await reach(world, 200, 100);
  });

  test('fails while the store cannot be written, needs no token, and gives no detail', async (context) => {
    const { expect } = context;
    const world = await startWorld(context, { config: { web: { port: 0 } } });
    world.expectErrors();
    const db = new Database(join(world.machine.home, 'roomful.db'));
    db.exec("CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'disk is full'); END");
    expect(await apiOf(world).call('/health', { web: true, headers: { authorization: '' } })).toEqual({
      status: 503,
      ok: false,
      checks: { store: false, slack: true },
    });
    expect(await world.machine.run(['health'])).toMatchObject({
      code: 1,
      stdout: 'store: cannot be written\nslack: ok\n',
    });
    expect(world.logs()).toContain('disk is full');
    db.exec('DROP TRIGGER full');
    db.close();
    await reach(world, 200, 1000);
  });

  test('`roomful health` needs no port and no sound config, and fails with no bot', async (context) => {
    const { expect } = context;
    const world = await startWorld(context);
    world.machine.write('roomful.yaml', 'allow: [');
    expect(await world.machine.run(['health'])).toMatchObject({ code: 0, stdout: 'store: ok\nslack: ok\n' });
    await world.stop();
    expect(await world.machine.run(['health'])).toMatchObject({ code: 1, stdout: expect.stringContaining('No bot') });
  });
});
