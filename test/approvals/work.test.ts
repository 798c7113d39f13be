import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { MENDED } from '../support/repository.ts';
import { MINUTE, PLATFORMS } from '../support/world.ts';
import { SECRET, startApprovalsWorld } from './support.ts';

const FLOW = `
steps:
  - { name: plan, role: plan, agent: claude, prompt: Plan it., output: PLAN.md }
  - { name: review, role: review, agent: codex, prompt: Review it., approve_after: true }
  - { name: build, role: implement, agent: claude, prompt: Build it. }
`;

describe.concurrent.each(PLATFORMS)('deciding from a direct message on $platform', ({ startFake }) => {
  test('Commit and Push come with the diff, once, also when the bot stops while sending', async (t) => {
    const w = await startApprovalsWorld(t, { startFake, workspace: { worktree: true, remote: 'origin' } });
    const { chat, clis, shop, lee, sam } = w;
    const remote = tempFolder();
    shop.git('init', '-q', '--bare', remote);
    shop.git('remote', 'add', 'origin', remote);
    w.hideChannel();
    // The copy arrives, but the bot neither hears so nor can look before it stops.
    chat.fail('post', 'lost', { containing: 'The diff is above' });
    const content = `${MENDED}// ${SECRET}\n${'// A line that makes the diff a file.\n'.repeat(50)}`;
    clis.script('claude', [{ edit: 'add.js', content }, 'Mended.']);
    w.mention('claude, mend add');
    await w.post('Mended.');
    const lookUps = chat.calls('history').length;
    chat.fail('history', 'throttle', { retryAfter: 3600 });
    const commit = await w.direct(lee, 'Not committed yet');
    await w.post('Not committed yet');
    t.expect(w.takePings(), 'the asker hears that the work is ready').toEqual(['Dana']);
    await w.soon(() => chat.calls('history').length > lookUps);
    await Promise.all([w.stop(), w.soon(() => chat.sockets() === 0)]);
    // Long enough for Discord to forget a post's nonce.
    w.clock.advance(5 * MINUTE);
    await w.start();

    await w.direct(sam, 'Not committed yet');
    t.expect(w.inbox(lee).map(({ files, buttons }) => [files[0]?.name, buttons])).toEqual([
      ['changes.diff', []],
      [undefined, ['Commit', 'Edit message']],
    ]);
    t.expect(w.inbox(lee)[0].files[0].content.toString()).toContain(`+${MENDED}+// [secret]\n`);
    t.expect(commit.text).not.toContain('/room diff');
    chat.fail('upload', { error: 'file_uploads_disabled' });
    chat.click(lee, commit, 'Commit');
    await w.direct(sam, 'Lee committed');
    const push = await w.direct(lee, 'on origin?');
    t.expect(push.text).toContain('Asked by Dana');
    t.expect(w.inbox(lee).at(-2).text).toMatch(/^changes\.diff cannot be shown here/);
    chat.click(lee, push, 'Push');
    await w.direct(lee, 'Lee pushed');
    t.expect(shop.git('ls-remote', 'origin')).toContain(shop.git('rev-parse', shop.branch()));
    t.expect(w.takePings()).toEqual([]);
  });

  test('a gate comes with what it covers, a budget with Continue and Stop, and the end settles the rest', async (t) => {
    const w = await startApprovalsWorld(t, {
      startFake,
      workspace: { worktree: false },
      config: { room: { budget: { tokens: 2000 } } },
    });
    const { chat, clis, lee, sam } = w;
    mkdirSync(join(w.machine.home, 'flows'), { recursive: true });
    w.machine.write('flows/small.yaml', FLOW);
    w.hideChannel();
    clis.script('claude', 'Swap the sign.');
    clis.script('codex', 'That will do.');
    w.command('/room run small the secret project');
    const gate = await w.direct(lee, 'needs an approval after review');
    t.expect(w.inbox(lee).map(({ text }) => text)).toEqual([
      t.expect.stringMatching(/^PLAN\.md:\s+Swap the sign\./),
      t.expect.stringContaining('That will do.'),
      t.expect.stringMatching(/This covers what is above · PLAN\.md[^]*Approve starts build \(claude\)\. Request/),
    ]);
    t.expect(gate.buttons).toEqual(['Approve', 'Request changes', 'Reject']);

    chat.click(lee, gate, 'Approve');
    const paused = await w.direct(sam, 'Paused: this room has used');
    t.expect(paused.buttons).toEqual(['Continue', 'Stop']);
    clis.script('claude', { command: 'make' });
    chat.click(sam, paused, 'Continue');
    for (const person of [lee, sam]) await w.direct(person, 'wants to run');
    t.expect(w.inbox(lee).at(-2).text).toContain('Sam granted one more');
    w.command('/end');
    for (const person of [lee, sam]) await w.direct(person, 'Cancelled');
    const all = [...w.inbox(lee), ...w.inbox(sam)];
    t.expect(all.flatMap(({ buttons }) => buttons)).toEqual([]);
    t.expect(JSON.stringify(all)).not.toContain('secret project');
  });
});
