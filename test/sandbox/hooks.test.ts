import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git, repository, script, startSite } from './site.ts';

test('a hook that an agent has changed runs in the sandbox, and what it formats is what is committed', async (t) => {
  const path = repository();
  script(join(path, 'hooks/pre-commit'), 'true');
  git(path, 'add', '-A');
  git(path, 'commit', '-qm', 'Add a hook');
  git(path, 'config', 'core.hooksPath', 'hooks');
  const site = await startSite(t, { shop: { path, check: 'grep TWO a.txt' } });
  const hook = `set -e; git stash store $(git stash create); git diff --cached --name-only | grep a.txt
    sed -i s/two/TWO/ a.txt; git add a.txt; git branch moved; cat ~/.ssh/* >> a.txt || touch ${path}/x || true`;
  await site.run(`echo two >> a.txt; cat >> hooks/pre-commit <<'END'\n${hook}\nEND`);

  const offer = await site.post('Not committed yet');
  expect(offer.text).toContain('check passed');
  expect(offer.text).not.toContain('changed since');
  await site.click('Commit');
  const [, id] = /as (\w{7})\./.exec((await site.post('committed version')).text);
  expect(git(path, 'show', `${id}:a.txt`)).toBe('one\nTWO');
  expect([git(path, 'branch', '--list', 'moved'), git(path, 'stash', 'list')]).toEqual(['', '']);
  expect(existsSync(join(path, 'x'))).toBe(false);
});
