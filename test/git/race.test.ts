import { existsSync } from 'node:fs';
import { describe, test } from 'vitest';
import { MENDED, STILL_BROKEN } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS } from '../support/world.ts';

const ALSO_MENDED = 'exports.add = (a, b) => b + a; // by codex\n';
const edit = (path, content, reply = 'Done.') => [{ edit: path, content }, reply];
const fake = (name, access = 'full') => ({ type: 'claude', access, env: { FAKE_NAME: name } });
const AGENTS = { claude: { access: 'full' }, codex: { access: 'full' }, wrong: fake('wrong'), gutter: fake('gutter') };

/** Two attempts are right, one is wrong, and one guts the test.  */
async function raceOfFour(t, options = {}) {
  const config = { agents: { ...AGENTS, umpire: fake('umpire', 'read-only') } };
  const { world, shop } = await startRepositoryWorld(t, { workspace: { check: 'node test.js' }, config, ...options });
  const { clis } = world;
  clis.script('claude', [{ edit: 'notes.txt', content: 'more\n' }, ...edit('add.js', MENDED, 'Mine is the finest.')]);
  clis.script('codex', edit('add.js', ALSO_MENDED, 'The sign was wrong.'));
  clis.script('wrong', edit('add.js', STILL_BROKEN), 'No idea.');
  clis.script('gutter', edit('test.js', '// nothing to see\n'), 'It passes.');
  clis.script('umpire', '1. A: First\n2. B: Second');
  world.command('/room run race Fix the sum');
  const judged = await world.prompt('umpire');
  const result = await world.post('4 attempts');
  return { world, shop, judged, result };
}

describe('a race', () => {
  test.for(PLATFORMS)('on $platform, the judge is blind and only the pick is committed', async ({ startFake }, t) => {
    const { expect } = t;
    const { world, shop, judged, result } = await raceOfFour(t, { startFake });
    const { clis } = world;
    expect(judged).toContain('+exports.add = (a, b) => b + a; // by [agent]');
    expect(judged).toContain('+exports.add = (a, b) => a + b;');
    expect(judged).not.toMatch(/claude|codex|gutter|wrong|a \* b|nothing to see|finest|--\d/i);
    expect(result.text).toContain('4 attempts · 2 passed the check');
    expect(result.text).toMatch(/gutter +failed +1 file \+1 −1 +passes only with its own tests\n– +wrong +failed/);
    expect(world.replies()).toEqual([]);
    expect(clis.prompts('wrong')[1].text).toContain('two and three make five');
    expect(new Set(Object.keys(AGENTS).map((name) => clis.launches(name).at(-1).cwd)).size).toBe(4);

    await world.click('Pick claude', world.lee);
    await world.post(/Not committed yet: 2 files/);
    await world.click('Pick codex');
    await world.post(/Not committed yet: 1 file \+1 −1.*check passed/);
    expect(clis.describingPrompts('codex')[0].history).toEqual([clis.prompts('codex')[0].text]);
    await world.click('Commit');
    const [, branch] = /to (roomful\/[\da-f]+) as/.exec((await world.post(/Dana committed/)).text);
    expect(shop.git('diff', '--name-only', 'main', branch)).toBe('add.js');
    expect(shop.git('show', `${branch}:add.js`)).toBe(ALSO_MENDED.trim());
    expect(shop.git('log', '--format=%(trailers:key=Assisted-by)', `main..${branch}`)).toBe('Assisted-by: codex');

    await until(() => world.posts().some(({ buttons }) => buttons.join() === 'Diffs'));
    await world.click('Diffs');
    await world.post('nothing to see');
    world.command('/room agents');
    expect((await world.privateReply('Races in workspace shop')).text).toMatch(/codex +1 +1 +0 +1 /);
    world.command('/room end');
    await world.post('Ended by Dana');
    await until(() => shop.branch() === branch && shop.worktree() === undefined);
  });

  test('outlasts the end of its room, and after the pick undo and the next turn work in that attempt', async (t) => {
    const { expect } = t;
    const { world, shop } = await raceOfFour(t);
    const { clis } = world;
    const { cwd } = clis.launches('codex').at(-1);
    world.command('/room end');
    await until(() => !existsSync(cwd) && shop.branch() === '');
    await world.restart();
    await world.click('Resume');
    await until(() => world.posts().filter(({ text }) => text.includes('4 attempts')).length === 2);
    await world.click('Pick codex');
    await world.post(/Not committed yet: 1 file \+1 −1.*check passed/);

    clis.script('codex', edit('more.js', 'more\n', 'Added. [DONE]'));
    world.mention('add more');
    await world.post(/Not committed yet: 2 files/);
    expect(clis.prompts('codex')[1].history).toContain(clis.prompts('codex')[0].text);
    world.command('/room undo');
    await world.post("undid codex's last changes");
    expect(existsSync(`${cwd}/more.js`)).toBe(false);
    expect(clis.prompts('claude')).toHaveLength(1);
  });
});
