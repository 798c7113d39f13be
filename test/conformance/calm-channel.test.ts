import { MessageFlags } from 'discord.js';
import { test } from 'vitest';
import { MENDED, STILL_BROKEN } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { fastForwardUntil } from '../support/wait.ts';
import { PLATFORMS } from '../support/world.ts';

const edit = (content: string) => ({ edit: 'add.js', content });
const checklist = [
  { text: 'Reproduce', status: 'done' },
  { text: 'Tell @everyone <!channel>', status: 'active' },
  { text: 'Add a test', status: 'pending' },
];

test.concurrent.for(PLATFORMS)(
  'on $platform, build makes a card, one progress message, the replies, its gate and one closing post, even across a restart',
  async ({ startFake, platform }, t) => {
    const workspace = { worktree: true, check: 'node test.js' };
    const { world } = await startRepositoryWorld(t, { workspace, startFake, access: 'full' });
    const { chat, clis, dana } = world;
    const shown = (words: string) =>
      fastForwardUntil(world, () => world.posts().find(({ text }) => text.includes(words)));
    clis.script(
      'claude',
      [{ gate: 'plan' }, 'Plan one.'],
      'Plan two.',
      [{ checklist }, { tool: 'npm test' }, { gate: 'implement' }, edit(STILL_BROKEN), 'Implemented.'],
      [edit(MENDED), 'Mended.'],
    );
    clis.script('codex', 'It misses a case.', 'VERDICT: APPROVED', 'It matches.\n\nNo findings.');
    world.command('/room run build make add add');
    const progress = await shown('claude is working');
    const now = () => world.posts().find(({ id }) => id === progress.id);
    t.expect(progress.text).toContain('Flow build, step 1 of 5: plan');
    clis.release('plan');

    await fastForwardUntil(world, () => now().text.includes('Waiting for an approver'));
    t.expect(now().buttons).toEqual([]);
    await world.restart();
    await world.click('Approve');
    await shown('npm test');
    t.expect(now().text).toMatch(/step 3 of 5: implement\n.*npm test.*\n✓ Reproduce {2}• Tell .* {2}○ Add a test/);
    t.expect(now().buttons).toEqual(['Stop']);
    clis.release('implement');

    await shown('Not committed yet');
    await fastForwardUntil(world, () => [now(), world.posts()[0]].every(({ buttons }) => !buttons.includes('Stop')));
    t.expect(world.posts().map(({ name, text, buttons }) => [name, text, ...buttons])).toEqual(
      [
        ['Roomful', /^make add add/, 'End'],
        ['Roomful', /^The check failed on .* It goes back to claude\.\nThe check passed on [^\n]*$/],
        ['claude', /^Plan one/],
        ['codex', /^It misses a case/],
        ['claude', /^Plan two/],
        ['codex', /^VERDICT: APPROVED/],
        ['Roomful', /^Gate after review · Approved by Dana/],
        ['claude', /^Implemented/],
        ['claude', /^Mended/],
        ['codex', /^It matches/],
        [
          'Roomful',
          /^@Dana Flow build has taken its last step, after 7 turns\.\nNo findings\.\n.*check passed on/,
          'Commit',
          'Edit message',
          'End',
        ],
      ].map(([name, words, ...buttons]) => [name, t.expect.stringMatching(words), ...buttons]),
    );
    t.expect(chat.calls('remove')).toEqual([]);
    t.expect(chat.pings, 'the gate and the end').toEqual([dana.id, dana.id]);
    if (platform !== 'discord') return;
    const silent = chat.guild.messages.filter(({ raw }) => raw.flags & MessageFlags.SuppressNotifications);
    t.expect(silent.map(({ raw }) => raw.id)).toEqual([progress.id]);
  },
);
