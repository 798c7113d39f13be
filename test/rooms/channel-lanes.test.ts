import pDefer from 'p-defer';
import { expect, test } from 'vitest';
import { ChannelLanes } from '../../src/rooms/channel-lanes.ts';

test('a job may pass only one that waits on a remote, and the others keep their order', async () => {
  const lanes = new ChannelLanes();
  const [remote, ran] = [pDefer<void>(), []];
  const add = (name: string, mayPass: boolean) =>
    lanes.run(
      'C1',
      async () => {
        ran.push(name);
        if (name === 'broken') throw new Error('No store');
      },
      () => mayPass,
    );
  void add('first', false);
  void lanes.run('C1', () => lanes.letPass('C1', remote.promise).then(() => ran.push('opening')));
  void add('reply', false);
  await expect(add('broken', true)).rejects.toThrow('No store');
  await add('stop', true);
  void add('deletion', false);
  remote.resolve();
  await lanes.idle();
  await add('last', true);
  expect(ran).toEqual(['first', 'broken', 'stop', 'opening', 'reply', 'deletion', 'last']);
});
