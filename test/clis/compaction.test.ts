import { expect, test } from 'vitest';
import { makeRepository } from '../support/repository.ts';
import { until } from '../support/wait.ts';
import { writeFiles } from './support/home.ts';
import { CLIS, type Cli } from './support/mock-model.ts';
import { startRealWorld } from './support/room.ts';

const FULL = { input: 990_000, cached: 0, output: 5 };
const HALF = '関数は短く書くこと。\n'.repeat(800);
/** Too long for one hook of Claude Code, or one context entry of Codex. No CLI here loads this file by itself. */
const INSTRUCTIONS = `Keep the walrus dry.\n${HALF}Feed the heron.\n${HALF}`;
const NOTE = 'Money is integer cents.';
const FLOW = {
  name: 'judge',
  steps: [{ name: 'judge', agents: 'all', prompt: 'Weigh this with care: {target}' }],
  loops: [{ name: 'again', steps: ['judge'] }],
};

/** Claude Code's call for a summary has tools, so it takes a step of the script. */
const summary = (cli: Cli) => (cli === 'claude' ? [{ text: '<summary>So far.</summary>' }] : []);

/**
 * The model's last request. Codex keeps the newest 20,000 tokens of prompts, which in so short a room is all of them, so
 * they are taken out: what is left must do.
 */
function lastRequest(model, cli: Cli): string {
  const { body } = model.turns(cli).at(-1);
  if (cli === 'codex') return JSON.stringify(body.input.filter(({ role }) => role !== 'user'));
  return JSON.stringify([body.system ?? body.systemInstruction, body.messages ?? body.contents]);
}

test("the room's rules, the repository's instructions and a step's task outlast compaction", {
  timeout: 300_000,
}, async (t) => {
  const shop = makeRepository();
  writeFiles(shop.path, { '.github/copilot-instructions.md': INSTRUCTIONS });
  shop.git('add', '-A');
  shop.git('commit', '-qm', 'Add instructions');
  const world = await startRealWorld(t, {
    room: { prompt: 'Answer in rhyme.' },
    agents: Object.fromEntries(CLIS.map((cli) => [cli, { access: 'read-only', prompt: `You count ${cli}'s otters.` }])),
    workspaces: { shop: { path: shop.path } },
  });
  const { model } = world;
  const fillContext = () => ({ read: 'add.js', usage: FULL });

  async function turn(cli: Cli, reply: string, steps = [], person = world.dana, usage?: object) {
    model.script(cli, ...steps, { text: `${cli} ${reply}`, usage });
    world.chat.say(person, world.main, `${cli}: go on`);
    await world.reply(`${cli} ${reply}`);
    return lastRequest(model, cli);
  }
  function expectRules(cli: Cli, request: string, when: string) {
    const rules = [
      `You count ${cli}'s otters.`,
      'Answer in rhyme.',
      '[NEXT: name]',
      'end with [DONE]',
      'output folder is',
    ];
    const lost = [...rules, 'Keep the walrus dry.', 'Feed the heron.', NOTE].filter((text) => !request.includes(text));
    expect(lost, `${cli}, ${when}`).toEqual([]);
    expect(request.split('Keep the walrus dry.'), `${cli}, ${when}`).toHaveLength(2);
    expect(request.match(/People here: [^.]*/g).at(-1), `${cli}, ${when}`).toContain('Lee');
  }

  // The flow comes first, so that its processes also serve the talk after it.
  writeFiles(world.machine.home, { 'flows/judge.yaml': JSON.stringify(FLOW) });
  for (const cli of CLIS)
    model.script(cli, { text: `${cli} objects.` }, fillContext(), ...summary(cli), { text: 'VERDICT: APPROVED' });
  world.command('/room run judge agents=claude,codex,gemini the weight of the walrus');
  await until(() => world.replies().filter(({ text }) => text.includes('VERDICT')).length === 3, 90_000);
  for (const cli of CLIS) {
    const request = lastRequest(model, cli);
    expect(request, `${cli} has compacted in the step`).not.toContain(`${cli} objects.`);
    expect(request, cli).toMatch(/Weigh this with care:.*the weight of the walrus.*exactly this: VERDICT: APPROVED/);
  }

  await world.post(/Flow judge/i);
  world.command(`/room memory add ${NOTE}`);
  await world.post('added note 1');
  for (const cli of CLIS) {
    const request = await turn(cli, 'is out of the flow.', [fillContext(), ...summary(cli)]);
    expect(request.split('How the room works').at(-1), `${cli}, after the flow`).toContain('[NEXT: name]');
    expect(request, `${cli}, after the flow`).not.toContain('Weigh this with care');
  }

  for (const cli of CLIS) {
    await turn(cli, 'greets a second person.', [], world.lee);
    const within = await turn(cli, 'has read much.', [fillContext(), ...summary(cli)]);
    expect(within, `${cli} has compacted`).not.toContain(`${cli} is out of the flow.`);
    expectRules(cli, within, 'in the rest of the turn');
    expectRules(cli, await turn(cli, 'is full again.', [], world.dana, FULL), 'in the next turn');
    const between = await turn(cli, 'goes on.', summary(cli));
    expect(between, `${cli} has compacted again`).not.toContain(`${cli} has read much.`);
    expectRules(cli, between, 'after a compaction between turns');
  }

  await world.restart();
  for (const cli of CLIS) expectRules(cli, await turn(cli, 'is back.'), 'in a new process');
});
