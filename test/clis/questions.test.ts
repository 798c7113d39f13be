import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { startRealWorld } from './support/room.ts';

const call = (name: string, input: object = {}) => ({ tool: { name, input } });
const options = ['Parse', 'Serialize'].map((label) => ({ label, description: `In ${label}` }));
const TOOLS = { claude: 'AskUserQuestion', codex: 'request_user_input' };
const ask = (cli: keyof typeof TOOLS, ...texts: string[]) =>
  call(TOOLS[cli], {
    questions: texts.map((question, n) => ({
      question,
      header: 'Scope',
      options,
      ...(cli === 'codex' ? { id: `q${n}` } : { multiSelect: false }),
    })),
  });

test('questions are answered by button, by text and after kill -9, and so is the plan of gemini, which cannot ask', {
  timeout: 300_000,
}, async (t) => {
  const world = await startRealWorld(t);
  const { model, seen, chat, dana } = world;
  const [enter, exit] = [call('enter_plan_mode'), call('exit_plan_mode', { plan_filename: 'plan.md' })];
  const plan = (content: string) => [{ write: { path: 'plan.md', content } }, exit];
  const channels = { claude: world.main, codex: chat.addChannel(), gemini: chat.addChannel() };
  const posted = (cli: string, text: string) =>
    until(() => world.posts(channels[cli]).findLast((post) => post.text.includes(text)), 120_000);
  const question = (cli: string, text: string) =>
    until(
      () => world.posts(channels[cli]).findLast((post) => post.text.includes(text) && post.buttons.length > 1),
      120_000,
    );
  const start = (cli: string) => chat.command(dana, channels[cli], `/room start agents=${cli} Fix the cookie`);

  async function questionsOf(cli: keyof typeof TOOLS) {
    model.script(cli, ask(cli, 'Where first?', 'Where next?'), ask(cli, 'Where last?'));
    start(cli);
    chat.click(dana, await question(cli, 'Where first?'), 'Serialize');
    await question(cli, 'Where next?');
    chat.say(dana, channels[cli], 'In the walrus module');
    const last = await question(cli, 'Where last?');
    expect(seen(cli)).toMatch(/(?:first\?|q0)[\\":={[]+(?:answers[\\":[]+)?Serialize/);
    expect(seen(cli).match(/walrus module/g)).toHaveLength(1);
    return last;
  }
  async function plansOfGemini() {
    model.script('gemini', enter, ...plan('Plan one.'), enter, ...plan('Plan two.'));
    start('gemini');
    chat.click(dana, await question('gemini', 'Plan one.'), 'Approve');
    return question('gemini', 'Plan two.');
  }
  const [claudes, , geminis] = await Promise.all([questionsOf('claude'), questionsOf('codex'), plansOfGemini()]);

  await world.restart('SIGKILL');
  const calls = Object.keys(channels).map((cli) => model.turns(cli).length);
  for (const cli of Object.keys(channels)) await posted(cli, 'It goes on once someone answers');
  expect(Object.keys(channels).map((cli) => model.turns(cli).length)).toEqual(calls);
  for (const cli of Object.keys(channels)) model.script(cli, { text: 'Went on. [DONE]' });
  chat.click(dana, claudes, 'Parse');
  chat.say(dana, channels.codex, '1');
  chat.click(dana, geminis, 'Approve');
  for (const cli of Object.keys(channels)) await posted(cli, 'Went on.');

  // The tools' names can only come from the CLIs' own sessions.
  expect(seen('claude')).toMatch(/"tool_use".*AskUserQuestion.*claude asked \\"Where last\?.*Dana picked \\"Parse/);
  expect(seen('codex')).toMatch(
    /"function_call".*request_user_input.*codex asked \\"Where last\?.*Dana picked \\"Parse/,
  );
  expect(seen('gemini')).toMatch(/"functionCall".*exit_plan_mode.*> Plan two\..*Dana approved gemini's plan/);
});
