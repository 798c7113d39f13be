import { describe, test } from 'vitest';
import { apiOf } from '../support/control-api.ts';
import { Machine } from '../support/program.ts';
import { startWorld } from '../support/world.ts';

describe.concurrent('the live page', () => {
  test('needs no token and has a strict policy, and only the socket gives the link', async (t) => {
    const world = await startWorld(t, { config: { web: { port: 0 } } });
    const { send, call, token } = apiOf(world);
    const { statusCode, headers } = (await send('/', { web: true, headers: { authorization: '' } })).resume();
    t.expect([statusCode, headers['content-type']]).toEqual([200, 'text/html; charset=utf-8']);
    t.expect(headers['content-security-policy']).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
    t.expect(headers['content-security-policy']).not.toMatch(/unsafe|\*|:/);
    t.expect(await call('/api/link', { web: true })).toMatchObject({ status: 403 });

    t.expect(await world.machine.run(['web'])).toMatchObject({
      code: 0,
      stdout: `${world.bot().url}/#token=${token()}\n`,
    });
    const agent = world.machine.start(['web'], { ROOMFUL_AGENT: '1' });
    t.expect([await agent.exited, agent.stdout]).toEqual([1, '']);
  });

  test('is off without `web:`, and `roomful web` then says how to turn it on', async (t) => {
    const machine = new Machine();
    t.expect(await machine.run(['web'])).toEqual({
      code: 1,
      stdout: '',
      stderr: `The live page is off. Add the line "web:" to ${machine.home}/roomful.yaml.\n`,
    });
  });
});
