import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { PLATFORMS } from '../support/world.ts';
import { startReasonsWorld } from './support.ts';

const FLOW = `
steps:
  - { name: plan, role: plan, agent: claude, prompt: Plan it., approve_after: true }
  - { name: build, role: implement, agent: claude, prompt: Build it. }
`;

describe.concurrent.each(PLATFORMS)('a reason on $platform', ({ platform, startFake }) => {
  test('for changes comes from a direct copy across a restart, or as a message when there is no modal', async (t) => {
    const w = await startReasonsWorld(t, { startFake });
    const { chat, clis, lee } = w;
    const gate = (n: number, channel = w.main) =>
      w.soon(() => {
        const all = w.posts(channel).filter(({ text }) => /needs an approval|^Gate after/.test(text));
        return all[n - 1]?.buttons.length > 0 && all[n - 1];
      });
    mkdirSync(join(w.machine.home, 'flows'));
    w.machine.write('flows/mine.yaml', FLOW);
    w.hideChannel();
    w.command('/room run mine Mend add');
    const copy = await gate(1, chat.directChannel(lee));
    t.expect(await w.openForm(lee, copy, 'Request changes')).toMatchObject({ label: 'What should change?' });
    await Promise.all([w.stop(), w.soon(() => chat.sockets() === 0)]);
    await w.start();
    chat.submit(lee, 'Plan a test too.');
    t.expect((await w.soon(() => clis.prompts('claude')[1])).text).toContain('Plan a test too.');
    await w.direct(lee, 'Lee requested changes: “Plan a test too.”');

    chat.include(w.main, lee);
    await w.openForm(lee, await gate(2), 'Request changes');
    chat.dismiss(lee);
    chat.say(lee, w.main, 'and the docs');
    t.expect((await w.soon(() => clis.prompts('claude')[2])).text).toContain('and the docs');

    const third = await gate(3);
    if (platform === 'discord') chat.fail('acknowledge', 'crash');
    chat.click(lee, third, 'Request changes');
    if (platform === 'slack') chat.expireTriggers();
    t.expect((await w.told(lee, 'What should change? Write it')).buttons).toEqual(['Request changes']);
    t.expect(chat.modal(lee)).toBeUndefined();
    chat.say(lee, w.main, 'and the changelog');
    t.expect((await w.soon(() => clis.prompts('claude')[3])).text).toContain('and the changelog');
  });
});
