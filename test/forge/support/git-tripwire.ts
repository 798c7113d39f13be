import { existsSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { tempFolder } from '../../support/folders.ts';
import { until } from '../../support/wait.ts';

/**
 * Wraps the git on a world's PATH, which is a link in a temporary folder. The function that this returns arms it to
 * kill the built bot, its parent, once: just before or after a git command whose arguments hold `words`.
 */
export function gitTripwire(world) {
  const link = world.machine.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'git'))
    .find(existsSync);
  const git = realpathSync(link);
  const file = join(tempFolder(), 'armed');
  const script = `#!/bin/sh
[ -s '${file}' ] && read -r when words <'${file}' || exec '${git}' "$@"
case "$*" in *"$words"*) ;; *) exec '${git}' "$@" ;; esac
[ "$when" = before ] || '${git}' "$@"
kill -9 "$PPID"
: >'${file}'
exit 1
`;
  rmSync(link);
  writeFileSync(link, script, { mode: 0o755 });

  return (words: string, when: 'before' | 'after') => {
    writeFileSync(file, `${when} ${words}\n`);
    return { reached: () => until(() => readFileSync(file, 'utf8') === '', 90_000) };
  };
}
