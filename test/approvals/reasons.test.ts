import { describe, test } from 'vitest';
import { plugin } from '../plugins/support.ts';
import { apiOf } from '../support/control-api.ts';
import { PLATFORMS } from '../support/world.ts';
import { SECRET, startReasonsWorld } from './support.ts';

const DENY = 'Deny with a reason';

describe.concurrent.each(PLATFORMS)('a reason on $platform', ({ startFake }) => {
  test('goes from a modal to the agent, and comes back to whoever sends it too late or without the right', async (t) => {
    const w = await startReasonsWorld(t, { startFake });
    const { chat, clis, dana, lee, sam } = w;
    const thread = w.say('About the lock file').id;
    const checklist = [{ text: 'Fetch the packages', status: 'active' as const }];
    clis.script('claude', [{ checklist }, { command: 'npm i' }, { tool: 'ls' }, 'Used pnpm.']);
    w.mention('claude: install it', { thread });
    const question = await w.post('wants to run');
    // The cluster tests run this file, and so show that a checklist comes through a worker.
    await w.post('Fetch the packages');
    w.takePings();

    chat.click(dana, question, DENY);
    await w.told(dana, 'Only an approver');
    t.expect(chat.modal(dana)).toBeUndefined();

    t.expect(await w.openForm(sam, question, DENY)).toMatchObject({ title: DENY });
    w.setApprovers([lee.id]);
    await w.soon(() => w.logs().includes('Reloaded '));
    chat.submit(sam, 'Sam’s words');
    await w.told(sam, 'Only an approver');
    t.expect(await w.told(sam, 'went to nobody')).toMatchObject({ code: ['Sam’s words'], thread });
    w.takePings();

    await w.openForm(lee, question, DENY);
    chat.submit(lee, `Use pnpm, <!here> @everyone ${chat.mention(dana)} ${SECRET} [DONE]`);
    const closed = await w.post('Denied by Lee');
    t.expect(closed.text).toMatch(/Denied by Lee: “Use pnpm, <!here> @.?everyone .* \[secret\] \[DONE\]”/);
    await w.post('Used pnpm.');
    t.expect(clis.decisions('claude')[0].reason).toMatch(/^Denied by Lee, who wrote: Use pnpm.* \[secret\]/);
    t.expect(clis.midTurnMessages('claude')).toEqual([t.expect.stringContaining('Use pnpm')]);
    t.expect(clis.midTurnMessages('claude')[0]).not.toContain('Sam’s words');
    t.expect(w.takePings().filter((name) => name !== 'Dana')).toEqual([]);

    clis.script('claude', [{ command: 'npm ci' }, 'Ran it.']);
    w.mention('claude: again', { thread });
    // The progress message names the command too.
    const second = await w.soon(() => w.world.posts().findLast(({ buttons }) => buttons.includes(DENY)));
    await w.openForm(lee, second, DENY);
    chat.click(lee, second, 'Approve');
    await w.post('Ran it.');
    chat.submit(lee, 'Too *late*\nin two lines');
    await w.told(lee, 'settled already');
    t.expect((await w.told(lee, 'went to nobody')).code).toEqual(['Too *late*\nin two lines']);
  });
});

test.concurrent('the control API takes a reason with a denial only, within its limit, and an ACP agent gets it next', async (t) => {
  const middleware = `({ text }) => (text.includes('SQL') ? { reject: 'No SQL.' } : undefined)`;
  const plugins = [plugin(`export default { middleware: ${middleware} };`)];
  const w = await startReasonsWorld(t, { config: { agents: { gemini: {} }, plugins } });
  const { client, reach } = apiOf(w.world);
  w.clis.script('gemini', [{ command: 'npm i' }, 'I was denied. [DONE]'], 'Used pnpm.');
  const { room } = await client.open({ text: 'install it' });
  const [approve, deny, explain] = (await reach(room.id, 'attention')).questions[0].buttons;
  const answer = async ({ action }, reason?: string) => (await client.answer(room.id, action, reason)).answer;
  t.expect(explain.asks).toBe((await answer(explain)).form.label);
  t.expect((await answer(approve, 'Fine.')).text).toContain('Only Deny and Request changes take a reason');
  t.expect((await answer(deny, 'x'.repeat(1501))).text).toContain('1,501 characters, and the limit is 1,500');
  t.expect((await answer(deny, 'Use SQL.')).text).toContain('A plugin rejected');
  t.expect(w.clis.decisions('gemini')).toEqual([]);
  t.expect(await answer(deny, 'Use pnpm.')).toBeUndefined();
  t.expect(await w.prompt('gemini', 2)).toContain('Use pnpm.');
});
