import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { never, put, workBench } from '../hosts/test-workspace.ts';

/** A bench whose room starts from the remote, and a colleague with a clone of their own. */
export async function remoteBench(context, { start = { kind: 'base', base: 'main' }, ...options } = {}) {
  const bench = await workBench(context, { worktree: true, remote: 'origin', ...options });
  const { root, gitIn, site } = bench;
  const origin = bench.addRemote();
  Object.assign(site, { start });
  const clone = join(root, 'colleague');
  gitIn(root, 'clone', '-q', 'remote.git', 'colleague');
  let syncs = 0;
  return Object.assign(bench, {
    origin,
    /** Pushes a commit on top of the remote's `from`. A file that is null is deleted. */
    colleague: (branch: string, files: object, from = branch) => {
      gitIn(clone, 'fetch', '-q', 'origin', from);
      gitIn(clone, 'checkout', '-q', '--detach', 'FETCH_HEAD');
      for (const [name, content] of Object.entries(files)) {
        if (content === null) rmSync(join(clone, name));
        else put(clone, { [name]: content });
      }
      gitIn(clone, 'add', '-Af');
      gitIn(clone, 'commit', '-qm', `Change ${Object.keys(files).join(', ')}`);
      gitIn(clone, 'push', '-q', 'origin', `HEAD:${branch.startsWith('refs/') ? '' : 'refs/heads/'}${branch}`);
      return gitIn(clone, 'rev-parse', 'HEAD');
    },
    async sync() {
      const request = { turn: 100.5 + syncs++, incoming: await bench.work.fetchIncoming(site, true, never) };
      return { request, ...(await bench.work.merge(site, request, never)) };
    },
  });
}
