import { describe, test } from 'vitest';
import { SECRET, startApprovalsWorld } from '../approvals/support.ts';
import { MENDED } from '../support/repository.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS } from '../support/world.ts';

describe.concurrent.each(PLATFORMS)("a commit's message on $platform", ({ startFake }) => {
  test('is written in the same session, edited in a form, and committed as it was shown', async (t) => {
    const w = await startApprovalsWorld(t, { startFake });
    const { chat, clis, shop, dana, lee } = w;
    const split = `${SECRET.slice(0, 9)}\u200b${SECRET.slice(9)}`;
    clis.script('claude', [{ edit: 'add.js', content: MENDED }, 'Mended.']);
    clis.scriptDescribing('claude', [
      { command: 'git commit' },
      `Thinking aloud.\n<commit-message>Add in add\n\nIt subtracted, <!here> ${split}.</commit-message>`,
    ]);
    w.mention('claude, Acme says that add is wrong');
    const first = await w.post('Not committed yet');
    const written = 'Add in add\n\nIt subtracted, <!here> [redacted].';
    t.expect(first.code).toEqual([`${written}\n\nRequested-by: Dana\nAssisted-by: claude`]);
    t.expect(JSON.stringify(w.posts())).not.toMatch(/Thinking aloud|wants to run/);
    const [{ text, session, pid }] = clis.describingPrompts('claude');
    t.expect(text).toMatch(/from-the-log>\nAdd add\n/);
    t.expect(clis.prompts('claude')).toMatchObject([{ session, pid }]);
    w.takePings();

    chat.click(dana, first, 'Edit message');
    await w.soon(() => chat.privateReplies(dana).some((each) => each.text.includes('Only an approver')));
    chat.click(lee, first, 'Edit message');
    t.expect(await until(() => chat.modal(lee))).toMatchObject({ title: 'Edit message', value: written });
    const body = 'Why. '.repeat(500);
    chat.submit(lee, `Make add add\n${body}${split}`);
    await w.post('Lee edited the commit message');
    const second = await w.soon(() => w.posts().find(({ buttons }) => buttons.includes('Commit')));
    t.expect(w.takePings()).toEqual([]);

    chat.click(lee, second, 'Commit');
    await w.post('Lee committed');
    const trailers = 'Requested-by: Dana\nAssisted-by: claude\nApproved-by: Lee';
    t.expect(shop.git('log', '-1', '--format=%B', shop.branch())).toBe(
      `Make add add\n\n${body}[redacted]\n\n${trailers}`,
    );
    t.expect(shop.git('log', '-1', '--format=%(trailers)', shop.branch())).toBe(trailers);
  });
});
