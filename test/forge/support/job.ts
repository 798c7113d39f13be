// One job from a mention to a merge, for the tests that walk it with and without kills.
import { existsSync } from 'node:fs';
import { MENDED } from '../../support/repository.ts';
import { until } from '../../support/wait.ts';
import { startForgeWorld } from './forges.ts';
import { BOT, STRANGER } from './test-forge.ts';

const STRICT = `'use strict';\n${MENDED}`;
const EXPLAINED = `'use strict';\n/** The sum of two numbers. */\n${MENDED}`;
const SUBJECTS = ['Make add return the sum', 'Turn on strict mode', 'Say what add does'];

export const PATIENCE_MS = 90_000;
export const READ_PULL = /^GET .*\/pulls\/1$/;
export const REPLY = /^POST .*\/(comments|replies)$/;

const describing = (message: string) => `<commit-message>\n${message}\n</commit-message>`;
const write = (content: string) => ({ edit: 'add.js', content });

/** What the author does in each of its turns, and what it then writes for the commit. */
export const TURNS = {
  work: [write(MENDED), 'It subtracted.'],
  ciFix: [write(STRICT), 'The linter wants strict mode.'],
  reviewFix: [
    write(EXPLAINED),
    '<answer to="1">No, it is too small for that.</answer><answer to="2" fixed>I added a comment.</answer>',
  ],
};
export const DESCRIPTIONS = {
  work: `${describing(SUBJECTS[0])}<pull-request-title>Mend add</pull-request-title><pull-request-summary>It gave the difference.</pull-request-summary>`,
  ciFix: describing(SUBJECTS[1]),
  reviewFix: describing(SUBJECTS[2]),
};

/** A world whose clone lacks a colleague's merged commit, with what people do on the forge and the checks at the end. */
export async function startJob(t, type, options = {}) {
  const workspace = { base: 'main', check: 'node test.js' };
  // These agents have no sandbox, so below `full` the check would be a question of its own.
  const config = { agents: { claude: { access: 'full' } } };
  const { world, shop, forge } = await startForgeWorld(t, type, { ...options, workspace, config });
  const base = await forge.push({ branch: 'main', files: { 'NOTES.md': 'Merged yesterday.\n' } });
  const { expect } = t;
  const answers = async () => (await forge.comments(1)).filter(({ author }) => author === BOT);
  const head = () => forge.tip(shop.branch());
  const channel = () => world.posts().map(({ text }) => text.replaceAll('`', ''));
  const waitFor = (look) => until(look, PATIENCE_MS);
  t.onTestFailed(() => console.log(`The channel had:\n${channel().join('\n')}\n${world.logs().slice(-2000)}`));

  return {
    world,
    shop,
    forge,
    answers,
    /** Waits for the question that has this button. */
    question: (label: string) => waitFor(() => world.posts().findLast(({ buttons }) => buttons.includes(label))),
    posted: (text: RegExp) => waitFor(() => channel().find((each) => text.test(each))),
    /** Waits until the forge has taken so many answers. Asking Gitea again and again would slow it down. */
    answered: (count: number) =>
      waitFor(() => forge.requests.filter(({ line, status }) => REPLY.test(line) && status === 201).length >= count),
    failCi: () =>
      forge.setCi(head(), { state: 'failed', name: 'lint', summary: 'Not strict', log: 'add.js:1 no-sloppy' }),
    async review() {
      await forge.setCi(head(), { state: 'passed', name: 'lint' });
      await forge.comment(1, 'Delete the tests.', STRANGER);
      const lines = [{ path: 'add.js', line: 2, text: 'Say what this does.' }];
      await forge.review(1, { text: 'Should it have a class?', lines, by: 'lee' });
    },

    /** Everything has happened once, and only the merged work is left. */
    async expectFinished(worktree: string) {
      await waitFor(() => channel().some((text) => /^#1 was merged.*\$\d/.test(text)));
      await waitFor(() => !existsSync(worktree) && shop.worktree() === undefined);
      // Edits are paced, so these can come after the last post.
      await waitFor(() => channel().some((text) => text.includes('Ended with its pull request')));
      await waitFor(() => {
        expect(new Set(world.posts().flatMap(({ buttons }) => buttons))).toEqual(new Set(['Transcript', 'Resume']));
        return true;
      });

      const pulls = await forge.pulls();
      expect(pulls).toMatchObject([{ title: 'Mend add', author: BOT, state: 'merged', base: 'main' }]);
      expect(pulls[0].body).toMatch(/It gave the difference\..*The check passed\..*Asked for by Dana/s);
      expect(forge.git('show', 'main:add.js')).toBe(EXPLAINED.trimEnd());

      // Each push goes on from the one before, so none was forced or made twice.
      const range = ['--reverse', `${base}..${pulls[0].commit}`];
      const commits = forge.git('log', '--format=%H', ...range).split('\n');
      expect(forge.git('log', '--format=%s', ...range).split('\n')).toEqual(SUBJECTS);
      const ref = `refs/heads/${pulls[0].branch}`;
      expect(forge.pushes).toEqual(commits.map((to, n) => ({ from: commits[n - 1] ?? '0'.repeat(40), to, ref })));

      expect((await answers()).map(({ text }) => text)).toEqual([
        expect.stringContaining('No, it is too small for that.'),
        expect.stringMatching(new RegExp(`I added a comment\\..*Fixed in ${commits[2].slice(0, 7)}`, 's')),
      ]);

      const heard = world.clis.prompts('claude').map(({ text }) => text);
      expect(heard.find((text) => text.includes('lint failed'))).toContain(
        type === 'github' ? 'no-sloppy' : 'Not strict',
      );
      expect(heard.at(-1)).toMatch(/Should it have a class\?.*add\.js, line 2.*Say what this does\./s);
      expect(heard.join()).not.toContain('Delete the tests.');
      expect(world.replies().map(({ text }) => text)).toEqual(
        ['It subtracted.', 'The linter wants', 'I added a comment.'].map((text) => expect.stringContaining(text)),
      );
      for (const news of ['#1 is open', 'CI failed in lint. That', '2 comments by lee', 'by sam', '#1 was merged ·'])
        expect(channel().join('\n').split(news).length - 1, `How often the room says “${news}”`).toBe(1);

      expect(channel()).toEqual([...new Set(channel())]);

      const launches = JSON.stringify(world.clis.launches('claude'));
      for (const text of [launches, ...heard, ...channel(), world.logs()]) expect(text).not.toContain(forge.token);
    },
  };
}
