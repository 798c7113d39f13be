import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { plugin } from '../plugins/support.ts';
import { apiOf } from '../support/control-api.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS } from '../support/world.ts';
import { SECRET, startApprovalsWorld } from './support.ts';

const DENY = 'Deny with a reason';
const FLOW = `
steps:
  - { name: plan, role: plan, agent: claude, prompt: Plan it., approve_after: true }
  - { name: build, role: implement, agent: claude, prompt: Build it. }
`;

async function start(t, options) {
  const w = await startApprovalsWorld(t, options);
  const { chat, soon } = w;
  return {
    ...w,
    /** Clicks, and waits for the modal. The clock stands still meanwhile, as the platforms' three seconds are real. */
    async openForm(person, message, label: string) {
      chat.click(person, message, label);
      return until(() => chat.modal(person));
    },
    told: (person, text: string) =>
      soon(() => chat.privateReplies(person).findLast((each) => each.text.includes(text))),
  };
}

describe.concurrent.each(PLATFORMS)('a reason on $platform', ({ platform, startFake }) => {
  test('goes from a modal to the agent, and comes back to whoever sends it too late or without the right', async (t) => {
    const w = await start(t, { startFake });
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
    const second = await w.post('npm ci');
    await w.openForm(lee, second, DENY);
    chat.click(lee, second, 'Approve');
    await w.post('Ran it.');
    chat.submit(lee, 'Too *late*\nin two lines');
    await w.told(lee, 'settled already');
    t.expect((await w.told(lee, 'went to nobody')).code).toEqual(['Too *late*\nin two lines']);
  });

  test('for changes comes from a direct copy across a restart, or as a message when there is no modal', async (t) => {
    const w = await start(t, { startFake, workspace: { worktree: true } });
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

test.concurrent('the control API takes a reason with a denial only, within its limit, and an ACP agent gets it next', async (t) => {
  const middleware = `({ text }) => (text.includes('SQL') ? { reject: 'No SQL.' } : undefined)`;
  const plugins = [plugin(`export default { middleware: ${middleware} };`)];
  const w = await start(t, { config: { agents: { gemini: {} }, plugins } });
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
