import { spawn } from 'node:child_process';
import { setTimeout } from 'node:timers/promises';
import { describe, test } from 'vitest';
import { ANSWER_DELAY_MS } from '../../src/base/answer-delay.ts';
import { SECRET, startApprovalsWorld } from '../approvals/support.ts';
import { apiOf } from '../support/control-api.ts';
import { COMMIT_MESSAGE } from '../support/fake-cli/describing.cjs';
import { MAIN } from '../support/program.ts';
import { MENDED } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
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
    t.expect(first.code).toEqual([
      `${written}\n\nRequested-by: Dana\nAssisted-by: claude\nApproved-by: (whoever approves)`,
    ]);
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

test.concurrent('the control API and the terminal edit it too', async (t) => {
  const { world } = await startRepositoryWorld(t);
  const { client, reach } = apiOf(world);
  world.clis.script('claude', [{ edit: 'add.js', content: MENDED }, 'Mended.']);
  const { room } = await client.open({ text: 'claude: mend add' });
  const edit = (await reach(room.id, 'attention')).questions[0].buttons[1].action;
  const offered = (text: string) =>
    until(async () => (await client.room(room.id)).questions.find(({ code }) => code.startsWith(text)));
  t.expect((await client.answer(room.id, edit)).answer.form).toMatchObject({ value: COMMIT_MESSAGE, longest: 3000 });
  t.expect((await client.answer(room.id, edit, 'x'.repeat(3001))).answer.text).toContain('the limit is 3000');
  t.expect((await client.answer(room.id, edit, 'From the API\n\nIn two parts.')).answer).toBeUndefined();
  await offered('From the API');

  // Only a real terminal can be lent to an editor, and util-linux's `script` makes one.
  if (process.platform !== 'linux') return;
  const editor = world.machine.write('editor.sh', 'read -r word; echo "$word" >>"$1"');
  const chat = spawn('/usr/bin/script', ['-qec', `node '${MAIN}' chat --room ${room.id}`, '/dev/null'], {
    env: { ...world.machine.env, SHELL: '/bin/sh', TERM: 'xterm', EDITOR: `echo Editing; sh '${editor}'` },
  });
  t.onTestFinished(() => void chat.kill());
  let shown = '';
  chat.stdout.on('data', (text) => (shown += text));
  await until(() => shown.includes('In two parts.') && shown.includes('Ctrl-C leaves'));
  await setTimeout(2 * ANSWER_DELAY_MS);
  chat.stdin.write('/edit-message\r');
  await until(() => shown.includes('Editing'));
  chat.stdin.write('Typed in the editor.\r');
  await offered('From the API\n\nIn two parts.\nTyped in the editor.\n');
  await until(() => /Typed in the editor[^]*Requested-by[^]*you> /.test(shown));
  await setTimeout(2 * ANSWER_DELAY_MS);
  chat.stdin.write('/edit Set at once\r');
  await offered('Set at once\n');
});
