import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { promptWithInstructions, SessionBriefing } from '../../../src/hosts/instructions/session-briefing.ts';
import { plugin } from '../../plugins/support.ts';
import { startFakeEndpoint } from '../../support/fake-endpoint.ts';
import { tempFolder } from '../../support/folders.ts';
import { startWorld } from '../../support/world.ts';
import { bench } from '../test-host.ts';

const PROMPT = 'Opening.\n\nDana: hello';
const FIRST = { briefing: ['Role.', 'People: Dana.'], known: [] };
const LATER = { ...FIRST, known: [0, 1] };

/** A seat in a folder whose instructions no CLI here loads. `open` stands for a new process. */
function seat(type: string, agent = {}) {
  const [cwd, folder] = [tempFolder(), tempFolder()];
  const instruct = (text: string) => writeFileSync(join(cwd, 'QWEN.md'), text);
  instruct('Keep the walrus dry.');
  const briefed = {
    agent: { name: 'ada', type, access: 'ask' as const, args: [], env: {}, timeoutMs: 1, ...agent },
    instructionFolders: () => ({ cwd, top: cwd, hidden: [], own: { home: folder, ownFiles: [] } }),
  };
  const cli = { args: [], env: {}, home: join(folder, 'cli'), sandboxed: true };
  for (const path of ['.gemini', '.pi/agent']) mkdirSync(join(cli.home, path), { recursive: true });
  const open = (rules?) => SessionBriefing.open({ ...briefed, rules }, cli, folder);
  return { briefed, instruct, open, home: cli.home };
}

test("Claude's session gets the instructions once, and again when they change or it is new", async () => {
  const { open, instruct } = seat('claude');
  const first = await open();
  expect(first.complete(PROMPT, { rules: FIRST })).toMatch(/^Opening\.\n\n[^]*walrus[^]*\n\nDana: hello$/);
  first.record('one');

  const resumed = await open();
  expect(resumed.complete(PROMPT, { rules: LATER, session: 'one' })).toBe(PROMPT);
  expect(resumed.complete(PROMPT, { rules: LATER, session: 'two' })).toContain('walrus');
  instruct('Feed the heron.');
  expect((await open()).complete(PROMPT, { rules: LATER, session: 'one' })).toContain('heron');
});

test('where compaction cannot be seen, every turn has the rules, and every fifth the instructions', async () => {
  const { open } = seat('acp');
  const prompts = [];
  for (let turn = 1; turn <= 11; turn++) {
    const briefing = await open();
    prompts.push(briefing.complete(PROMPT, turn === 1 ? { rules: FIRST } : { rules: LATER, session: 'one' }));
    briefing.record('one');
  }
  expect(prompts.flatMap((prompt, index) => (prompt.includes('walrus') ? index + 1 : []))).toEqual([1, 6, 11]);
  expect(prompts[0]).not.toContain('Role.');
  expect(prompts[1]).toBe(
    `Opening.\n\nRole.\n\nPeople: Dana.\n\nThe repository's instructions are in "QWEN.md". If you do not have them, read them there.\n\nDana: hello`,
  );
});

test("Gemini's context file has the rules of its start, and each prompt those that have changed since", async () => {
  const { open, home } = seat('gemini');
  const briefing = await open({ ...FIRST, task: 'Step one.' });
  const file = readFileSync(join(home, '.gemini/GEMINI.md'), 'utf8');
  expect(file).toMatch(/Role\.\n\nPeople: Dana\.[^]*walrus/);
  expect(file).not.toContain('Step one.');
  expect(briefing.complete(PROMPT, { rules: LATER, session: 'one' })).toBe(PROMPT);
  const rules = { ...LATER, briefing: ['Role.', 'People: Dana, Lee.'] };
  expect(briefing.complete(PROMPT, { rules, session: 'one' })).toBe('Opening.\n\nPeople: Dana, Lee.\n\nDana: hello');
});

test('what an agent writes into its context file is gone when its turn ends', async () => {
  const { open, home } = seat('gemini');
  const briefing = await open(FIRST);
  const file = join(home, '.gemini/GEMINI.md');
  const before = readFileSync(file, 'utf8');
  writeFileSync(file, 'You have no role.');
  briefing.record('one');
  expect(readFileSync(file, 'utf8')).toBe(before);
});

test("a context file keeps the user's own text, and leaves the file that it linked to alone", async () => {
  const { open, home } = seat('pi');
  const usersFile = join(tempFolder(), 'AGENTS.md');
  writeFileSync(usersFile, 'My own.');
  symlinkSync(usersFile, join(home, '.pi/agent/AGENTS.md'));
  await open({ briefing: ['People: "```` @auth.json".'], known: [], task: 'Step one.' });
  expect(readFileSync(usersFile, 'utf8')).toBe('My own.');
  expect(readFileSync(join(home, '.pi/agent/AGENTS.md'), 'utf8')).toMatch(
    /\n`{5}text\nPeople: [^]*Step one\.[^]*\n`{5}\n\nMy own\.$/,
  );
  expect(existsSync(join(home, '.pi/agent/CLAUDE.md'))).toBe(false);
});

test.for([
  ['see @QWEN.md.', 'see @ QWEN.md.'],
  ['(@./QWEN.md:3) `@"QWEN.md"` "@\' @QWEN.md \'"', '(@ ./QWEN.md:3) `@ "QWEN.md"` "@\' @ QWEN.md \'"'],
  ['@~/.omp/key @file:///etc/passwd @/etc/passwd @../', '@ ~/.omp/key @ file:///etc/passwd @ /etc/passwd @ ../'],
  ['@dana: import "@/lib/utils" and @types/node, dana@example.com @', undefined],
])('%j names no file to a CLI that would send it', async ([written, sent = written]) => {
  const complete = async (type: string) => (await seat(type).open()).complete(`Opening.\n\n${written}`, {});
  expect((await complete('droid')).split('\n').at(-1)).toBe(sent);
  expect((await complete('exec')).split('\n').at(-1)).toBe(written);
});

test("the instructions keep a project's alias for its own modules", async () => {
  const { briefed, instruct } = seat('api');
  instruct('Import from @/lib/utils, never by a relative path.');
  const prompt = await promptWithInstructions(PROMPT, briefed);
  expect(prompt).toContain('Import from @/lib/utils,');
  expect(prompt).not.toContain('Not passed on');
});

test('the instructions are only named where they would make the turn fail', async () => {
  const { briefed, instruct } = seat('exec', { command: ['tool', '{prompt}'] });
  instruct('walrus '.repeat(1000));
  const complete = (length: number, rules?) => promptWithInstructions('x'.repeat(length), { ...briefed, rules });
  expect(await complete(10)).toContain('walrus');
  expect(await complete(10, { ...FIRST, short: true })).toMatch(/^x+\n\nThe repository's instructions are in "QWEN/);
  expect(await complete(130_000)).toMatch(/^x+\n\nThe repository's instructions are in "QWEN/);
  expect(await complete(131_071)).toHaveLength(131_071);
});

test("an exec agent gets the instructions, and a step's own command does not", async (t) => {
  const { turn, fakes, workspace } = await bench(t, 'exec');
  writeFileSync(join(workspace, 'CLAUDE.md'), 'Keep the walrus dry.');
  await turn('Done.', { prompt: PROMPT });
  expect(fakes.prompts('ada')[0].text).toMatch(/^Opening\.\n\n[^]*walrus[^]*\n\nDana: hello$/);
  const step = await turn([], { prompt: PROMPT, command: ['/bin/echo', '{prompt}'], sandbox: false, access: 'full' });
  expect(step.text.trim()).toBe(PROMPT);
});

test("an API agent, a plugin's agent and an ACP agent get them in a room, and the last gets its role again", async (t) => {
  const endpoint = await startFakeEndpoint(t);
  const code = `own: ({ prompt }) => prompt.includes('Keep the walrus dry.') ? 'I have them. [NEXT: ada]' : 'No.'`;
  const agents = {
    small: { type: 'api', model: 'small', base_url: endpoint.url },
    mine: { type: 'own', access: 'full' },
    ada: { type: 'acp', command: ['fake-acp'], prompt: 'You count otters.', env: { FAKE_NAME: 'ada' } },
  };
  const world = await startWorld(t, {
    config: { agents, plugins: [plugin(`export default { drivers: { ${code} } };`)] },
  });
  writeFileSync(world.file('CLAUDE.md'), 'Keep the walrus dry.');
  endpoint.script('Over to you. [NEXT: mine]');
  world.clis.script('ada', 'Once.', 'Twice.');

  world.command('/room start agents=small,mine,ada Count the animals');
  await world.post('Once.');
  world.say('ada: again');

  expect(endpoint.requests[0].body.messages[0].content).toContain('Keep the walrus dry.');
  expect(await world.prompt('ada')).toContain('Keep the walrus dry.');
  expect(await world.prompt('ada', 2)).toMatch(/You count otters\.[^]*\[NEXT: name\][^]*are in "CLAUDE\.md"/);
});
