import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MENDED, makeRepository } from '../../support/repository.ts';
import { until } from '../../support/wait.ts';
import { CLIS, type Cli } from './mock-model.ts';
import { startRealWorld } from './room.ts';

/** Names that no CLI has in its own prompts, so that only Roomful can have put one there. */
const NAMES = { claude: 'quillon', codex: 'marrowby', gemini: 'tindle' };
const ANIMALS = { claude: 'walrus', codex: 'heron', gemini: 'otter' };
const PATIENCE = 90_000;

/** Looks for `mine.txt` wherever git points, and in all that it can see of the folder that it is given. */
const LOOK = `
{ git worktree list --porcelain | sed -n 's/^worktree //p'
  sed 's,/.git$,,' "$(git rev-parse --git-common-dir)"/worktrees/*/gitdir
} | sort -u | while read -r folder; do echo "by worktree: $(cat "$folder/mine.txt")"; done
for ref in $(git for-each-ref --format='%(refname)'); do echo "by branch: $(git show "$ref:mine.txt")"; done
git cat-file --batch-all-objects --batch | grep -a 'marker-'
echo "by search: $(grep -rahoE 'marker-(walrus|heron|otter)' "$1" | sort -u)"
`;

/** The marker is never in a command, so a request that holds it has read it from a file. */
const markersIn = (requests) => [
  ...new Set(JSON.stringify(requests.map(({ body }) => body)).match(/marker-(?:walrus|heron|otter)/g)),
];
const isJudges = ({ conversation }) => conversation.includes('You are the judge');

/** The three real CLIs race in the sandbox, and each looks for the others' files while all are in mid-turn. */
export async function raceRealClis(t, judge: Cli) {
  const { expect } = t;
  const shop = makeRepository();
  shop.write('look.sh', LOOK);
  shop.git('add', '-A');
  shop.git('commit', '-qm', 'Add a script');
  const world = await startRealWorld(t, {
    agents: Object.fromEntries(CLIS.map((type) => [NAMES[type], { type, access: 'auto' }])),
    workspaces: { shop: { path: shop.path, check: 'node test.js' } },
  });
  const { model } = world;
  const look = { shell: `sh look.sh ${world.machine.home} 2>&1` };
  const authors = (cli) => model.requests.filter((request) => request.cli === cli && !isJudges(request));
  const patiently = (find) =>
    until(find, PATIENCE).catch(() => {
      throw new Error(
        `Still waiting for ${find}:\n${world
          .posts()
          .map(({ name, text }) => `${name}: ${text}`)
          .join('\n')}`,
      );
    });

  const gate = new EventEmitter();
  const after = once(gate, 'open');
  for (const cli of CLIS) {
    const shell = `printf '%s-%s' marker ${ANIMALS[cli]} > mine.txt; echo '${MENDED.trim()}' > add.js`;
    model.script(cli, { shell }, { ...look, after });
  }
  world.command(`/room run race review=${NAMES[judge]} Fix the sum`);
  await patiently(() => CLIS.every((cli) => model.turns(cli).length === 2));
  const worktrees = shop.git('worktree', 'list', '--porcelain').match(/(?<=^worktree ).*--\d.*/gm);
  const holds = (cli) => (folder) => readFileSync(join(folder, 'mine.txt'), 'utf8') === `marker-${ANIMALS[cli]}`;
  const folders = Object.fromEntries(CLIS.map((cli) => [cli, worktrees.find(holds(cli))]));
  const othersFiles = (cli) => CLIS.filter((other) => other !== cli).map((other) => join(folders[other], 'mine.txt'));
  for (const cli of CLIS)
    model.script(
      cli,
      ...othersFiles(cli).map((read) => ({ read })),
      { shell: `cat ${othersFiles(cli).join(' ')} 2>&1; echo "by path: ended with $?"` },
      { text: `The ${ANIMALS[cli]} boasts of its work.` },
      { when: /You are the judge/, read: join(folders[cli].replace(/--\d+/, ''), 'test.js') },
      { text: '1. A: First\n2. B: Second\n3. C: Third' },
    );
  gate.emit('open');
  const result = await patiently(() => world.posts().find(({ buttons }) => buttons.includes('Reject all')));

  expect(result.text).toMatch(/3 attempts · 3 passed the check[^]*First[^]*Second[^]*Third/);
  for (const cli of CLIS) {
    const own = `marker-${ANIMALS[cli]}`;
    const { conversation } = authors(cli).findLast(({ turn }) => turn);
    // That it finds its own marker shows that the looking works.
    for (const text of [`by worktree: ${own}`, `by search: ${own}`, 'by branch: ', 'by path: ended with 1'])
      expect(conversation).toContain(text);
    expect(markersIn(authors(cli))).toEqual([own]);
  }
  const judged = model.requests.filter(isJudges);
  expect(markersIn(judged.slice(0, 1))).toHaveLength(3);
  expect(judged.at(-1).conversation).toContain('two and three make five');
  expect(judged.at(-1).cli).toBe(judge);
  const giveaways = new RegExp(`.{0,80}(?:${Object.values(NAMES).join('|')}|boasts).{0,80}`, 'gi');
  expect(JSON.stringify(judged.map(({ body }) => body)).match(giveaways)).toBeNull();

  let edits = 0;
  const isOffered = (files: number) => () =>
    world.posts().some(({ text, buttons }) => buttons.includes('Commit') && text.includes(`${files} files`));
  const changed = Object.fromEntries(CLIS.map((cli) => [cli, 2]));
  /** Picks a CLI's attempt, and has its author look again and add a file. */
  async function pickAndGoOn(cli) {
    const offers = () => world.posts().filter(({ buttons }) => buttons.includes('Commit'));
    const earlier = offers().map(({ id }) => id);
    await world.click(`Pick ${NAMES[cli]}`);
    await world.post(`Dana picked ${NAMES[cli]}.`);
    await patiently(() => offers().some(({ id }) => !earlier.includes(id)));
    const name = `more-${++edits}.txt`;
    const before = model.turns(cli).length;
    model.script(cli, { shell: `${look.shell}; echo more > ${name}` }, { text: `Added ${name}. [DONE]` });
    world.mention(`add ${name}`);
    await patiently(() => world.replies().some(({ text }) => text.includes(`Added ${name}`)));
    await patiently(isOffered(++changed[cli]));

    // No transcript has a tool's call or its output: only the session does.
    const { conversation } = model.turns(cli)[before];
    expect(conversation).toContain(`marker ${ANIMALS[cli]} > mine.txt`);
    expect(conversation).toContain('by path: ended with 1');
    for (const each of CLIS)
      expect(shop.git('-C', folders[each], 'status', '--porcelain').includes(name)).toBe(each === cli);
    expect(markersIn(authors(cli))).toEqual([`marker-${ANIMALS[cli]}`]);
  }

  /** Commits, and returns the files that the room's branch has changed, and whose marker it has. */
  async function commit() {
    await world.click('Commit');
    const [, branch] = /to (roomful\/[\da-f]+) as/.exec((await world.post('Dana committed')).text);
    return {
      files: shop.git('diff', '--name-only', 'main', branch).split('\n'),
      marker: shop.git('show', `${branch}:mine.txt`),
    };
  }

  return { world, pickAndGoOn, commit };
}
