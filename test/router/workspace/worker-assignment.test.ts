import { describe, expect, test } from 'vitest';
import { seat, TestRoom } from '../test-room.ts';
import { TestWorkspaceRoom } from '../test-workspace-room.ts';

const onWorker = () => new TestWorkspaceRoom({ clustered: true, check: undefined, mode: 'directed' });
const goAway = (room) => room.input({ type: 'away', away: true });
const pendingTasks = (room) => room.state.tasks.map(({ op }) => op);

describe('a room that has no worker yet', () => {
  test('says once what is missing, shows it on the card, and goes on when a worker takes it', () => {
    const room = new TestRoom({ clustered: true, topic: 'go' });
    room.input({ type: 'no-worker', missing: 'No worker has codex.' });
    room.input({ type: 'no-worker', missing: 'No worker has gemini.' });
    expect(room.notes).toEqual([
      'No worker can take this room. No worker has codex. It waits, and goes on by itself when one can.',
    ]);
    expect(room.card).toContain('Waiting for a worker. No worker has gemini.');
    expect(room.prompts).toEqual([]);

    const { settings, seats } = room.state;
    room.input({ type: 'task-succeeded', task: 1, result: { op: 'place', worker: 'w1', settings, seats } });
    expect(room.card).toContain('worker w1');
    expect(room.prompts.map(({ seat }) => seat)).toEqual(['claude']);
  });

  test("begins its turn again at the worker's own access level", () => {
    const room = new TestRoom({ clustered: true, topic: 'go', seats: ['claude'] });
    const seats = [seat('claude', { access: 'read-only' })];
    room.input({
      type: 'task-succeeded',
      task: 1,
      result: { op: 'place', worker: 'w1', settings: room.state.settings, seats },
    });
    expect(room.state.turns.map(({ access }) => access)).toEqual(['read-only']);
  });

  test('stops looking for one when it ends', () => {
    expect(pendingTasks(new TestRoom({ clustered: true, topic: 'go' }).command('end'))).toEqual([]);
  });
});

describe('a room whose worker does not answer', () => {
  test('asks nothing until it needs the worker, and then asks once', () => {
    const room = goAway(onWorker());
    expect(room.state.questions).toEqual([]);
    room.input({ type: 'message', message: room.message('go') }).wait(1000);
    expect(room.state.questions.map(({ view }) => view.buttons.map(({ label }) => label))).toEqual([['Wait', 'Move']]);
    expect(room.pings).toEqual(['Dana']);
  });

  test('goes on by itself when the worker is back', () => {
    const room = goAway(onWorker()).say('go');
    room.input({ type: 'away', away: false });
    expect(room.settled).toEqual(['Worker w1 was not answering · it is back']);
    expect(room.prompts).toHaveLength(1);
  });

  test('is not asked again after Wait, and keeps Move on its card', () => {
    const room = goAway(onWorker()).say('go').click('Wait').say('more');
    expect(room.state.questions).toEqual([]);
    room.click('Move', room.command('status').answer);
    expect(pendingTasks(room)).toEqual(['place', 'prepare']);
  });

  test('leaves its sessions and its Commit behind with Move, and says where the changes stay', () => {
    const room = goAway(onWorker().say('go').change('[DONE]')).say('more').click('Move');
    expect(room.settled).toContain('Offered to commit version a01 · the room has moved');
    expect(room.state.memories.map(({ session }) => session)).toEqual([undefined]);
    expect(room.last).toContain('What this room changed stays on w1, in `/shop`.');
  });
});
