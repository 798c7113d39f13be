import { describe, test } from 'vitest';
import { PLATFORMS, startWorld } from '../support/world.ts';

describe.concurrent.each(PLATFORMS)('groups on $platform', ({ startFake }) => {
  test('allow and approvers take a group, and admit only its members', async (t) => {
    const world = await startWorld(t, {
      startFake,
      config: ({ group, people: { dana, lee } }) => ({
        allow: [group(dana, lee)],
        approvers: [group(lee)],
        agents: { claude: {} },
      }),
    });
    const { chat, stranger, lee, main } = world;
    chat.say(stranger, main, `${chat.mention()} let me in`);
    await world.privateReply('You are not allowed', stranger);
    world.clis.script('claude', [{ command: 'make' }, 'built']);
    world.mention('build it');
    await world.click('Approve');
    await world.privateReply('Only an approver');
    t.expect(world.clis.decisions('claude')).toEqual([]);
    await world.click('Approve', lee);
    await world.post('Your turn');
    t.expect(world.clis.decisions('claude')).toMatchObject([{ allowed: true }]);
  });
});
