import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, type TestContext, test } from 'vitest';
import { readTurnInputs } from '../../src/rooms/loop/turn-inputs.ts';
import { findReview } from '../../src/rooms/opening/find-review.ts';
import { Refusal } from '../../src/rooms/refusal.ts';
import { targetWords } from '../../src/router/targets/target-words.ts';
import { never, put, workBench } from '../hosts/test-workspace.ts';
import { step, TestWorkspaceRoom } from '../router/test-workspace-room.ts';

/** A workspace whose remote has gained `topic`, with two commits, and a commit on `main`. The host has fetched neither. */
async function reviewBench(t: TestContext, workspace = {}) {
  const bench = await workBench(t, { worktree: true, remote: 'origin', ...workspace });
  const { root, repo, git, gitIn } = bench;
  const [origin, other] = [join(root, 'origin.git'), join(root, 'other')];
  git('clone', '-q', '--bare', repo, origin);
  git('remote', 'add', 'origin', origin);
  git('fetch', '-q');
  git('clone', '-q', origin, other);
  const theirs = (...args: string[]) => gitIn(other, ...args);
  const commit = (name: string) => {
    put(other, { [name]: `${name}\n` });
    theirs('add', '-A');
    theirs('commit', '-qm', `Add ${name}`);
    return theirs('rev-parse', 'HEAD');
  };
  const first = git('rev-parse', 'HEAD');
  const main = commit('main.txt');
  theirs('checkout', '-qb', 'topic', first);
  const [one, two] = [commit('one.txt'), commit('two.txt')];
  theirs('push', '-q', 'origin', 'main', 'topic');
  const find = (target: string, choices = {}, site: object = bench.site, forge = {}) =>
    findReview(choices, target, {
      findTarget: (request) => bench.work.findTarget(site, request),
      pullRequestOf: async () => undefined,
      ...forge,
    });
  const words = (target: string, choices = {}, site?: object) =>
    find(target, choices, site).then(
      ({ review }) => targetWords(review),
      (error) => `${error.name}: ${error.message}`,
    );
  return { ...bench, origin, theirs, commit, ids: { first, main, one, two }, find, words };
}

const short = (id: string) => id.slice(0, 7);

describe.concurrent("a review's target", () => {
  test('is fetched, and is the range from the merge base or one commit', async (t) => {
    const { git, theirs, commit, ids, find, words } = await reviewBench(t);
    const range = `2 commits since it left main (${short(ids.first)}..${short(ids.two)}) · 2 files +2 −0`;
    t.expect(await words(`${short(ids.one)}, please`)).toBe(
      `Reviewing ${short(ids.one)}: commit ${short(ids.one)} · 1 file +1 −0`,
    );
    git('update-ref', '-d', 'refs/remotes/origin/topic');
    t.expect(await words('topic look at the locking')).toBe(`Reviewing topic: ${range}`);
    t.expect(await words('main...topic')).toBe(`Reviewing topic: ${range.replace('main', 'origin/main')}`);
    t.expect(await words('main', { branch: 'topic' })).toBe(`Reviewing topic: ${range}`);
    t.expect(await words('topic~2')).toBe(`Reviewing \`topic~2\`: commit ${short(ids.first)} · 1 file +1 −0`);

    // Both the remote-tracking ref and the host's own branch are stale now.
    git('branch', '-q', 'topic', ids.one);
    theirs('merge', '-q', '--no-edit', 'main');
    theirs('tag', '-am', 'Merged', 'v1');
    const [merge, three] = [theirs('rev-parse', 'HEAD'), commit('three.txt')];
    theirs('push', '-q', 'origin', 'topic', 'v1');
    t.expect(await find('origin/topic')).toMatchObject({
      review: { to: three, range: { from: ids.main, commits: 4 }, changes: { files: 3 } },
      start: { commit: three, ref: 'refs/heads/topic', branch: 'topic', base: 'main' },
    });
    t.expect((await find('topic')).review).toMatchObject({ name: 'origin/topic', to: three });
    const tag = await find('v1');
    t.expect(targetWords(tag.review)).toBe(`Reviewing v1: commit ${short(merge)} · 1 file +1 −0`);
    t.expect(tag.start).toEqual({ kind: 'commit', commit: merge, remote: 'origin', ref: 'refs/tags/v1' });
    t.expect(git('for-each-ref', '--format=%(refname:short) %(objectname)', 'refs/heads', 'refs/tags')).toBe(
      `main ${ids.first}\ntopic ${ids.one}`,
    );
  });

  test('is refused if it names nothing, and is a focus if it is prose or a file', async (t) => {
    const { git, ids, origin, words } = await reviewBench(t);
    git('tag', 'both');
    git('branch', 'both');
    const focus = `Reviewing HEAD: commit ${short(ids.first)} · 1 file +1 −0\nThe target opens with no branch or commit`;
    const cases = {
      'orign/topic': 'no branch, tag or commit `orign/topic`. The nearest is `origin/topic`. To review the last commit',
      'topci look at the locking': 'Refusal: There is no branch, tag or commit `topci`. The nearest is `origin/topic`.',
      locking: 'as in `HEAD look at the locking`',
      'main..nope': 'Refusal: There is no branch, tag or commit `nope`. The nearest are ',
      abc1234: 'Refusal: There is no branch, tag or commit `abc1234`.',
      '--all': 'Refusal: There is no branch, tag or commit `--all`.',
      'HEAD~9': 'Refusal: There is no commit `HEAD~9`',
      both: 'Refusal: `both` is both a branch and a tag. Write `heads/both` or `tags/both`.',
      'tags/both': `Reviewing both: commit ${short(ids.first)}`,
      'origin/main':
        'Refusal: There is nothing to review: origin/main is the base itself. For its last commit, write `origin/main~0`',
      'topic..HEAD': 'Refusal: There is nothing to review: HEAD has no commit that topic lacks.',
      'please see https://git.example.com/a/b/pull/7':
        'Refusal: To review `https://git.example.com/a/b/pull/7`, write it first.',
      'read the locking code': focus,
      'a.txt:1': focus,
    };
    for (const [target, expected] of Object.entries(cases))
      t.expect.soft(await words(target), target).toContain(expected);

    renameSync(origin, `${origin}.away`);
    t.expect(await words('topic')).toMatch(
      /^Refusal: The branches of origin could not be read\. There is no repository/,
    );
    t.expect(await words('read the locking code')).toContain(focus);
  });

  test('follows the remote from a checkout that lags behind the `base`, and pushes nothing there', async (t) => {
    const { ids, find } = await reviewBench(t, { base: 'main' });
    t.expect((await find('')).review).toMatchObject({
      name: 'HEAD',
      to: ids.main,
      notes: ["The host's checkout lags behind, so HEAD is taken from origin/main."],
    });
    t.expect((await find(`${ids.first}..main`)).start).toEqual({
      kind: 'commit',
      commit: ids.main,
      remote: 'origin',
      ref: 'refs/heads/main',
    });
  });

  test('never has the files of another commit', async (t) => {
    const { repo, git, work, site, ids, find, words } = await reviewBench(t);
    const inPlace = { ...site, room: 'r2', worktree: false };
    t.expect(await words('topic', {}, inPlace)).toContain(
      `does not have the files of topic. Run \`git switch --detach ${short(ids.two)}\` there first`,
    );
    t.expect(git('rev-parse', 'HEAD')).toBe(ids.first);
    await t.expect(work.show(inPlace, { to: ids.two, checkedOut: true })).rejects.toThrow('does not have the files of');
    git('branch', '-q', 'topic', ids.two);
    t.expect(await words('topic', {}, inPlace)).toContain('Run `git switch topic` there first');
    git('switch', '-q', 'topic');
    put(repo, { 'a.txt': 'edited\n' });
    t.expect(await find('topic', {}, { room: 'r3', folder: repo })).toEqual({
      review: t.expect.objectContaining({ to: ids.two, notes: [t.expect.stringContaining('uncommitted changes')] }),
    });
  });

  test('is the branch alone, with a note, if its pull request is elsewhere or cannot be asked for', async (t) => {
    const { git, site, ids, find } = await reviewBench(t);
    const down = { pullRequestOf: () => Promise.reject(new Refusal('The forge does not answer.')) };
    t.expect((await find('topic', {}, site, down)).review.notes).toEqual([
      'This review cannot be posted on a pull request. The forge does not answer.',
    ]);
    const open = { pullRequestOf: async (branch) => ({ number: 7, base: 'main', branch }) };
    t.expect((await find('origin/topic', {}, site, open)).pull.number).toBe(7);
    t.expect((await find('main..topic', {}, site, open)).pull).toBeUndefined();
    git('branch', 'topic', git('commit-tree', '-m', 'Unpushed', '-p', ids.two, `${ids.two}^{tree}`));
    const { pull, review } = await find('topic', {}, site, open);
    t.expect([pull, review.range.commits, review.notes]).toEqual([
      undefined,
      3,
      [t.expect.stringContaining('write `#7`')],
    ]);
  });

  test('deepens a shallow clone, and fills a partial one', async (t) => {
    const { root, git, gitIn, theirs, origin, work, options, ids, find, words } = await reviewBench(t);
    gitIn(origin, 'config', 'uploadpack.allowFilter', 'true');
    const clone = (name: string, ...flags: string[]) => {
      git('clone', '-q', ...flags, `file://${origin}`, join(root, name));
      options.workspaces.push({ name, path: join(root, name) });
      return { room: name, workspace: name, worktree: true };
    };
    const [shallow, single] = [clone('shallow', '--depth=1'), clone('single', '--depth=1')];
    t.expect(await words('topic', {}, shallow)).toContain(`2 commits since it left main (${short(ids.first)}..`);
    t.expect(await words('', {}, single)).toBe(`Reviewing HEAD: commit ${short(ids.main)} · 1 file +1 −0`);
    const alone = clone('alone', '--depth=1');
    gitIn(join(root, 'alone'), 'remote', 'remove', 'origin');
    t.expect(await words('HEAD', {}, alone)).toContain(
      'is a shallow clone, which lacks the history of HEAD. Run `git fetch --unshallow`',
    );

    const partial = clone('partial', '--filter=blob:none');
    const { review, start } = await find('topic', {}, partial);
    const { checkout } = await work.prepare({ ...partial, start }, never);
    t.expect(readFileSync(join(checkout.folder, 'two.txt'), 'utf8')).toBe('two.txt\n');
    t.expect((await work.show(partial, { from: review.range.from, to: review.to })).patch).toMatch(
      /\+one\.txt[^]*\+two\.txt/,
    );
    t.expect(existsSync(join(checkout.folder, 'main.txt'))).toBe(false);

    // Nobody in the config vouches for another remote, and nothing is pushed there.
    git('remote', 'add', 'lee', join(root, 'other'));
    theirs('commit', '-qm', 'Unpushed', '--allow-empty');
    const foreign = (await find('lee/topic')).start;
    t.expect([foreign.remote, foreign.untrusted, foreign.branch]).toEqual(['lee', true, undefined]);
  });

  test('is still read in a room of format 1, which stored none', async (t) => {
    const { repo, git, work } = await workBench(t);
    put(repo, { 'a.txt': 'two\n' });
    git('commit', '-qam', 'Second');
    const [first, second] = git('log', '--reverse', '--format=%h').split('\n');
    const flow = { name: 'review', notes: [], loops: [], steps: [step('review', ['claude'], { inputs: ['@commit'] })] };
    const read = async (topic: string, commit?: string) => {
      const { state } = new TestWorkspaceRoom({ topic, choices: { flow }, worktree: false });
      return (
        await readTurnInputs(
          work,
          { ...state, flow: { ...state.flow, commit }, work: { checkout: { git: true } } },
          state.turns[0],
        )
      ).commit;
    };
    t.expect(await read('HEAD', first)).toBe(first);
    t.expect(await read('HEAD~1..main, the locking')).toBe(`${first}..${second}`);
    t.expect(await read('locking')).toBe(second);
  });
});
