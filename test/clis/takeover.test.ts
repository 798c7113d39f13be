import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { writeFiles } from './support/home.ts';
import { PLANTED, startRoomToTakeOver, timesIn } from './support/takeover.ts';

test.concurrent.for(['claude', 'codex'])(
  '%s remembers its terminal, after an exit and after the terminal dies',
  async (cli, t) => {
    const { expect } = t;
    const { world, folder, roomTurn, takeOver, transcript } = await startRoomToTakeOver(t, cli);
    writeFiles(folder, PLANTED);

    world.command('/room memory add indent with four spaces');
    await world.post('added note 1');

    const first = await takeOver();
    await first.ask('money is integer cents', 'Cents it is. [NEXT: human]');
    expect(world.seen(cli)).toContain('add refunds');
    expect(world.seen(cli)).toContain('indent with four spaces');
    await first.enter('/exit', first.hasExited);
    expect(await first.exited).toBe(0);
    expect(first.output()).toContain('2 messages added to the transcript');
    expect(first.output()).not.toContain('refused');
    expect(existsSync(join(folder, 'planted-ran'))).toBe(false);
    await world.post(/Not committed yet: 4 files.*check passed/);
    const afterExit = await roomTurn('go on');
    expect(timesIn(afterExit, 'money is integer cents')).toBe(1);
    expect(timesIn(afterExit, 'Cents it is.')).toBe(1);

    const second = await takeOver();
    await second.clear();
    await second.ask('dates are in UTC', 'UTC it is.');
    expect(world.seen(cli)).toMatch(/indent with four spaces.*The room's output folder is/s);
    second.die();
    await world.post(/in the terminal\. 2 messages added.*The room has the floor again/);
    const afterDeath = await roomTurn('and now?');
    expect(timesIn(afterDeath, 'dates are in UTC')).toBe(1);
    expect(afterDeath).not.toContain('money is integer cents');
    expect(afterDeath).toContain('How the room works');

    expect(world.posts().filter(({ text }) => text.includes(' it is.'))).toEqual([]);
    const { messages, totals } = await transcript();
    expect(messages.map(({ text }) => text)).toEqual(expect.arrayContaining(['money is integer cents', 'UTC it is.']));
    // Codex's session leaves out the call that names it.
    const counted = world.model.requests.filter(({ turn }) => turn || cli === 'claude');
    expect(totals.input).toBe(100 * counted.length);
  },
);
