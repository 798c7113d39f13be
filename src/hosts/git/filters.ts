import { type Git, textOf } from './run-git.ts';

const STANDARD_LFS = /^filter\.lfs\.\w+\ngit-lfs (?:clean|smudge|filter-process)(?: --skip)?(?: -- %f)?$/;

/** The names of the filters that git's config defines. Git LFS, as its own installer sets it up, is not among them. */
export async function filtersOf(git: Git): Promise<string[]> {
  const pattern = String.raw`^filter\..*\.(clean|smudge|process)$`;
  const settings = ((await git.tryRun(['config', '-z', '--get-regexp', pattern])) ?? '').split('\0');
  const others = settings.filter((setting) => !STANDARD_LFS.test(setting));
  return [...new Set(others.flatMap((setting) => /^filter\.(.*)\.\w+$/m.exec(textOf(setting))?.[1] ?? []))];
}

/** Variables that turn filters off. A filter may run a script in the work tree, which an agent could have changed. */
export function withoutFilters(filters: string[], more: [key: string, value: string][] = []): Record<string, string> {
  const off = filters.flatMap((name) =>
    ['clean', 'smudge', 'process', 'required'].map((key) => [`filter.${name}.${key}`, '']),
  );
  return Object.fromEntries([
    ['GIT_CONFIG_COUNT', String(off.length + more.length)],
    ...[...off, ...more].flatMap(([key, value], n) => [
      [`GIT_CONFIG_KEY_${n}`, key],
      [`GIT_CONFIG_VALUE_${n}`, value],
    ]),
  ]);
}
