import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { put } from '../hosts/test-workspace.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

describe.concurrent.each(PLATFORMS)('edits on $platform', ({ startFake }) => {
  const solo = { startFake, config: { agents: { claude: {} } } };

  /** A room in which messages wait unread. */
  async function paused(t) {
    const world = await startWorld(t, solo);
    world.command('/room start');
    await world.post('Waiting for your first message');
    world.mention('pause');
    await world.status();
    return world;
  }

  test('messages that no agent has seen reach agents as they now stand, or not at all, also after a restart', async (t) => {
    const world = await paused(t);
    const topic = world.say('my password is swordfish');
    const typo = world.say('delete the prod database');
    const pasted = world.say('see the trace', { files: [{ name: 'message.txt', content: 'at line 7', paste: true }] });
    const parent = world.say('has replies');
    world.say('the reply', { thread: parent.id });
    await world.status();
    world.chat.remove(topic);
    world.chat.remove(parent);
    world.chat.edit(typo, 'delete the staging database');
    world.chat.edit(typo, `delete the test database & tell ${world.chat.mention(world.lee)}`);
    world.chat.edit(pasted, 'read the trace');
    await world.status();
    await world.restart();
    world.mention('resume');
    const prompt = await world.prompt('claude');
    t.expect(prompt).toContain('delete the test database & tell @Lee');
    t.expect(prompt).toContain('read the trace\n\nat line 7');
    t.expect(prompt).not.toMatch(/swordfish|prod|staging|see the trace|has replies|was deleted/);
    await until(() => !world.posts().some(({ text }) => text.includes('swordfish')));
  });

  test('deleting the only message that asked for a turn costs no turn', async (t) => {
    const world = await paused(t);
    const message = world.say('claude: never mind');
    await world.status();
    world.chat.remove(message);
    world.mention('resume');
    await world.status();
    world.say('this instead');
    t.expect(await world.prompt('claude')).toContain('this instead');
    t.expect(await world.prompt('claude')).not.toContain('never mind');
  });

  test('a deleted message that an agent has read leaves a mark, and nothing in prompts, sessions or files', async (t) => {
    const world = await startWorld(t, solo);
    world.mention('first', { files: [{ name: 'kept.txt', content: 'kept' }] });
    await world.post('Your turn');
    const message = world.say('it is swordfish', { files: [{ name: 'swordfish.txt', content: 'key' }] });
    await until(() => world.replies().length === 2);
    const rooms = join(world.host.home, 'rooms');
    const room = join(rooms, readdirSync(rooms).find((name) => name !== '.env') ?? '');
    put(room, { 'homes/claude/session': 'it is swordfish', 'homes/other/session': 'kept' });
    world.chat.remove(message);
    await world.post('was deleted after it was sent to claude');
    world.say('go on');
    t.expect(await world.prompt('claude', 3)).toMatch(/^This is Roomful[^]*first[^]*go on/);
    t.expect(JSON.stringify(world.clis.prompts('claude')[2])).not.toContain('swordfish');
    t.expect(readdirSync(join(room, 'files'))).toEqual(['kept.txt']);
    t.expect(['claude', 'other'].filter((seat) => existsSync(join(room, 'homes', seat, 'session')))).toEqual(['other']);
    world.mention('export json');
    const [file] = await until(() => world.posts().findLast(({ files }) => files.length > 0)?.files);
    t.expect(file.content.toString()).not.toContain('swordfish');
    t.expect(JSON.parse(file.content.toString()).messages[2]).toMatchObject({ name: 'Dana', text: '', deleted: true });
  });

  test('an edit leaves what an agent has read in the transcript, and starts nothing', async (t) => {
    const world = await startWorld(t, solo);
    const message = world.mention('as first written');
    await world.post('Your turn');
    world.chat.edit(message, `${world.chat.mention()} rewritten`);
    world.mention('export json');
    const [file] = await until(() => world.posts().findLast(({ files }) => files.length > 0)?.files);
    t.expect(JSON.parse(file.content.toString()).messages.map(({ text }) => text)).toEqual(['as first written', 'ok']);
    t.expect(world.clis.prompts('claude')).toHaveLength(1);
  });
});
