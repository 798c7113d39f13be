import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isCommandAllowed, ruleProblem } from '../../../src/agents/permissions/allow-commands.ts';
import { tempFolder } from '../../support/folders.ts';

const RULES = ['git status', 'ls *'];
const rows = (table: TemplateStringsArray) => table.raw[0].trim().split(/\n\s*| {3,}/);

async function allowed(lines: string[], rules: string[], reading = false) {
  const verdicts = await Promise.all(lines.map((line) => isCommandAllowed(line, rules, { reading })));
  return lines.filter((_, index) => verdicts[index]);
}

test('a line is allowed when each of its commands matches a rule', async () => {
  const lines = rows`
    git status   "git"  'sta'tus;   ls   ls -l *.ts src/{a,b} HEAD~1   ls 'a; $(b)' "c$" \; é
    git status && ls || ls | ls; ls   ls 2>&1 >/dev/null   ls 2> /dev/null
    /bin/bash -lc 'git status'   /usr/bin/zsh -c "ls 'a b' && ls"   sh -c ls`.concat('ls\n\ngit status\n');
  expect(await allowed(lines, RULES)).toEqual(lines);
});

test('a line that may do more than its rules say is not allowed', async () => {
  const lines = rows`
    git status -s   git   git statu?   git {status,push}   lsof   ./ls   l[s]   git status; rm x   ls | sh   cat a
    ls $(rm x)   ls "$(rm x)"   ls $HOME   ls "$[1]"   ls <(rm x)   ls $'a'   ls $"a"   ls ~   ls a=~/b   ls {a,$b}
    A=1 ls   A=1   ls >a   ls >>a   ls <a   ls >&a   ls >/dev/null/a   ls {a}>/dev/null   ls <<<a   >/dev/null ls
    ls &   ls & ls   (ls)   { ls; }   ls() { ls; }   if ls; then ls; fi   ! ls   time ls   ls |& ls   ls # a
    ls "a   ls &&   ls;;   ls )   ls ( a   ls =ls   ls ""=ls   ls *(e:rm:)   ls <1-2>   ls a}   ls {Z..a}   ls 12>/dev/null
    ls &>/dev/null rm x   ./bash -lc ls   /tmp/bin/bash -c ls   bash -ic ls   bash -c ls a   bash -c 'ls; rm x'
    bash -c ls; rm x   bash -c "ls $A"   bash -c ls\ *   bash -c ls >a`.concat([
    '',
    'ls `rm x`',
    'ls "`rm x`"',
    'ls\nrm x',
    'ls <<E\na\nE',
    'ls\ra',
    'ls \0',
    'ls \u202ea',
    'ls\u00a0a',
    'l\\\ns',
  ]);
  expect(await allowed(lines, RULES)).toEqual([]);
});

test('plain reading needs no rule', async () => {
  const lines = rows`
    ls -la *   cat a | head -20 | wc -l   grep -rn -A3 --include='*.ts' a .   rg -n -g '*.ts' a src/*   rg --files
    find . ! -name '*.ts' -mtime -7   sed -n 1,20p a   nl -ba a | sed -n '1,5p;9,$p'   sort -k2 -n a | uniq -c
    git status -sb   git --no-pager log --oneline -5   git diff --stat HEAD^ -- a   git show HEAD@{1}:a   git grep -in a
    git blame -L1,5 a   git branch -vv   git branch --list 'a*'   git rev-parse --short HEAD   diff -u a b   file -b a`;
  expect(await allowed(lines, [], true)).toEqual(lines);
});

test('options that write or run something are not reading', async () => {
  const lines = rows`
    ./cat a   /bin/cat a   cd a   constructor   find . -delete   find . -exec rm {} +   find . -fprint a   find *
    rg --pre=sh a   rg -nz a   rg -e -- --pre=sh   rg a *.ts   rg a ""*   rg a {--pre=sh,b}   rg -{n,z} a   grep --filter=a:sh b
    sort -o a   sort -ro a   sort --out=a   uniq a b   sed -i 1p a   sed -n 1p a -i   sed -n '1w a'   sed -n '1p;e'
    file -C   diff -ul a b   git -c a=b status   git -C a status   git push   git diff --output=a   git diff --ext-diff
    git log --outp=a   git log --format=%GS   git grep -nOsh a   git grep --open a   git status --help
    git branch a   git branch -v a   git branch -D a   git branch --list -D a   git branch --sort --list a`;
  expect(await allowed(lines, [], true)).toEqual([]);
});

test('a rule for cd does not make git in that folder plain reading', async () => {
  expect(await allowed(['cd a', 'cd a && git status'], ['cd *'], true)).toEqual(['cd a']);
});

test.each([
  ['*', 'Start it with the name of a program.'],
  ['cat src/*', 'A * can only be the last word'],
  ['ls; rm', 'give each command a rule of its own'],
  ['CI=1 npm test', 'It cannot set a variable'],
])('the rule %j is refused, and matches nothing', async (rule, advice) => {
  expect(ruleProblem(rule)).toContain(advice);
  expect(await allowed([rule], [rule])).toEqual([]);
});

test('in bash, an allowed line runs only matching commands and writes no file', async () => {
  const [bin, logs, cwd] = [tempFolder(), tempFolder(), tempFolder()];
  const log = join(logs, 'calls');
  for (const name of ['git', 'ls', 'rm'])
    writeFileSync(join(bin, name), `#!/bin/sh\nprintf '%s\\0' "${name} $# $*" >>'${log}'\n`, { mode: 0o755 });
  writeFileSync(join(cwd, 'rm'), '');
  const phrases = [
    ' ',
    ' rm',
    '; ls ',
    ' && git status',
    ' | ls ',
    '$(rm)',
    ' 2>&1',
    '>/dev/null',
    '\\"',
    "\\'",
    '{a,b}',
  ];
  const piece = fc.constantFrom(...' ;&|<>(){}[]*?!#~=$`"\'\\\n\t,2a'.split(''), ...phrases);
  const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(''));
  const part = fc.tuple(fc.constantFrom('', '', "'", '"'), text).map(([quote, inner]) => quote + inner + quote);
  const line = fc
    .tuple(fc.constantFrom('ls ', 'git status'), fc.array(part, { minLength: 1, maxLength: 3 }))
    .map(([start, parts]) => start + parts.join(''));

  const property = fc.asyncProperty(line, async (command) => {
    fc.pre(await isCommandAllowed(command, RULES, { reading: false }));
    writeFileSync(log, '');
    // With a socket as its input, bash would read ~/.bashrc.
    const { stderr } = spawnSync('/bin/bash', ['-c', command], {
      cwd,
      env: { PATH: bin },
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const calls = readFileSync(log, 'utf8').split('\0').slice(0, -1);
    expect(String(stderr)).toBe('');
    expect(calls).not.toEqual([]);
    expect(calls.filter((call) => call !== 'git 1 status' && !call.startsWith('ls '))).toEqual([]);
    expect(readdirSync(cwd)).toEqual(['rm']);
    expect(readFileSync(join(cwd, 'rm'), 'utf8')).toBe('');
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});
