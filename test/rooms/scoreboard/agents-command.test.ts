import { realpathSync } from 'node:fs';
import { describe, test } from 'vitest';
import { NOTHING_SPENT } from '../../../src/router/model/usage.ts';
import { openStore } from '../../../src/store/open.ts';
import { startRolesWorld } from '../../roles/support.ts';
import { database } from '../../store/database.ts';
import { apiOf } from '../../support/control-api.ts';
import { pickedAttempt, seedScores } from '../../support/scores.ts';
import { PLATFORMS, startWorld } from '../../support/world.ts';

describe.concurrent('the scoreboard in /room agents', () => {
  test.for(PLATFORMS)('is that of a workspace which the person may use, on $platform', async ({ startFake }, t) => {
    const { world, ask } = await startRolesWorld(t, { startFake });
    const { dana, lee } = world;
    t.expect(await ask(dana, '/room agents')).not.toContain('Races');
    await world.stop();
    await seedScores(world.machine.home, { payroll: 'gone', shop: 'claude' });
    await world.start();
    world.refillBursts();
    t.expect(await ask(dana, '/room agents')).toMatch(/Races in workspace payroll:[^]*gone +1 +1 +1 +\$0.25/);
    world.command('/room start');
    await world.post('workspace payroll');
    const told = await ask(lee, '/room agents');
    t.expect(told).toMatch(/Races in workspace shop:[^]*claude +1/);
    t.expect(told).not.toMatch(/payroll|gone/);
  });

  test('outside chat follows the folder or the room, is put right at a start, and names what is unknown', async (t) => {
    const world = await startWorld(t);
    const { home } = world.machine;
    const folder = realpathSync(world.workspace);
    const { client } = apiOf(world);
    const { room } = await client.open({ choices: { folder } });
    await world.stop();

    // The bot was killed after it had scored a pick, and before the room had stored that.
    const store = await openStore(home);
    const by = (agent, n, result, cost) => {
      const attempt = pickedAttempt(agent);
      return { n, result, turns: [{ ...attempt.turns[0], ...cost }] };
    };
    await store.scoreboard.update(folder, room.id, () => [pickedAttempt('codex')]);
    await store.scoreboard.update(folder, 'earlier', () => [
      pickedAttempt('claude'),
      by('claude', 2, undefined, { cutOff: 1 }),
      by('codex', 3, 'own-tests', { usd: 0, unpriced: 1 }),
      by('gemini', 4, undefined, { usd: 0, cutOff: 1 }),
    ]);
    const log = store.log(room.id);
    await log.load();
    const attempts = [
      { n: 1, seat: 'codex', agent: 'codex', turns: [], stage: { kind: 'finished', result: 'passed' } },
    ];
    const race = { step: 0, attempts, spentBefore: NOTHING_SPENT, stage: { kind: 'rejected', by: world.dana } };
    await log.append({ at: world.clock.now(), events: [{ type: 'race', race }] });
    await store.close();
    await world.start();

    const { answer } = await client.command(room.id, 'agents');
    t.expect(answer.text).toMatch(/\nRaces in this folder:$/);
    t.expect(answer.code.split('\n')).toEqual([
      'AGENT   ATTEMPTS  PASSED  FAILED  UNFINISHED  PICKED  COST',
      'claude  2         1       0       1           1       at least $0.50',
      'codex   2         1       1       0           0       $0.25 and 1 unpriced turn',
      'gemini  1         0       0       1           0       unknown',
    ]);
    await client.command(room.id, 'end');
    t.expect((await client.command(room.id, 'agents')).answer.code).toBe(answer.code);
    t.expect((await client.open({ command: 'agents', choices: { folder } })).answer.code).toBe(answer.code);
    t.expect((await client.open({ command: 'agents' })).answer.text).not.toContain('Races');

    const db = database(home);
    db.set(
      db.keys().find((key) => key.startsWith('scores/')),
      '{',
    );
    world.expectErrors();
    t.expect((await client.command(room.id, 'agents')).answer.text).toContain('are damaged, and cannot be shown');
  });
});
