import { execFileSync } from 'node:child_process';
import { linkSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { decideBeforePlan, decideByPolicy } from '../../../src/agents/permissions/policy.ts';
import { commandRequest, editRequest } from '../../../src/agents/permissions/requests.ts';
import { singleQuoted } from '../../../src/base/invocation.ts';
import { tempFolder } from '../../support/folders.ts';

/** In a command or a path, `OUT` stands for the output folder and `SHOP` for the workspace. */
function setUp(settings = {}, name = 'output') {
  const root = realpathSync(tempFolder());
  const [shop, path] = [join(root, 'shop'), join(root, name)];
  for (const folder of [shop, path]) mkdirSync(folder);
  for (const file of [join(shop, 'a.txt'), join(path, 'old.csv')]) writeFileSync(file, 'one\n');
  linkSync(join(shop, 'a.txt'), join(path, 'hard'));
  for (const [link, target] of Object.entries({ soft: 'a.txt', door: '', dangling: 'new.txt' }))
    symlinkSync(join(shop, target), join(path, link));
  const policy = {
    access: 'read-only',
    protection: 'sandbox',
    allowCommands: [],
    mayRead: () => true,
    cwd: shop,
    files: join(root, 'files'),
    outputFolder: { path, locked: [] },
    ...settings,
  };
  const filled = (text: string) => text.replace(/\bOUT\b/g, path).replaceAll('SHOP', shop);
  const command = (line: string) => commandRequest(shop, filled(line));
  const edit = (paths: string[], others = {}) =>
    editRequest(
      shop,
      paths.map((each) => ({ path: filled(each), diff: '' })),
      others,
    );
  const allows = async (request) => (await decideByPolicy(policy, request))?.allow === true;
  return { path, policy, command, edit, allows };
}

const asCodexSendsIt = (line: string) => `/bin/bash -lc ${singleQuoted(line)}`;

const TEXT_ONLY = [
  "cat > OUT/a.csv <<'EOF'\nname,\"it's\" $(touch x) `y` \\\\\n\nEOF",
  'cat <<EOF >> "$ROOMFUL_OUTPUT/old.csv"\na,b\nEOF\nwc -l $ROOMFUL_OUTPUT/old.csv\n',
  'cat > OUT/a <<\'A\'\none\nA\ncat > OUT/b <<"B"\nB \nB',
  "cat > OUT/a <<'EOF'\na,b\r\nEOF\r\n👩\u200d💻\nEOF",
  "cat > OUT/empty <<'EOF'\nEOF",
  `cat > OUT/long.csv <<'EOF'\n${'a,b\n'.repeat(20_000)}EOF`,
  `mkdir -p "\${ROOMFUL_OUTPUT}/charts" && echo '<svg/>' >"$ROOMFUL_OUTPUT"/charts/a.svg`,
  "printf '%s,%s\\n' a b | tee 'OUT/two words.csv'",
  'ls -l OUT; head -3 OUT/old.csv',
  '{\n  echo a\n  echo b\n} > OUT/a',
];
const READING = [
  "git log --format='%h,%an' > OUT/a.csv",
  'echo name > OUT/a.csv; git ls-files | sort >> OUT/a.csv 2> OUT/errors',
  'cat a.txt > OUT/copy',
  'echo * > OUT/names',
  'wc -l SHOP/src/*.ts OUT/old.csv > OUT/sizes',
  '{ echo hash,author; git log --format=%h,%an main..topic; } > OUT/a.csv',
  '(echo name && git ls-files) | sort >OUT/a.csv',
  `git shortlog -sn HEAD | awk -F '\\t' -v OFS=, 'NR>1 {print $2, $1}' > OUT/a.csv`,
  `jq -r '.env[] | [.a, .b] | @csv' a.json > OUT/a.csv`,
];
const OTHERS = [
  'git log',
  'echo x > a.txt',
  'cat /proc/self/environ > OUT/a',
  'cat SHOP-2/a > OUT/a',
  'cat SHOP/../login > OUT/a',
  'cat .*/login > OUT/a',
  'cat {/,}proc/self/environ > OUT/a',
  'wc --files0-from=/proc/self/environ 2> OUT/a',
  'jq -n env > OUT/a',
  "jq -n '$ENV' > OUT/a",
  `jq -n 'import "login" as $a {search: "/home"}; $a' > OUT/a`,
  `awk 'BEGIN {print ENVIRON["KEY"]}' > OUT/a`,
  `awk 'BEGIN {system("rm a.txt")}' > OUT/a`,
  `awk 'BEGIN {print 1 > "a.txt"}' > OUT/a`,
  `awk 'BEGIN {printf "rm a.txt" | "sh"}' > OUT/a`,
  `awk 'BEGIN {"rm a.txt" | getline}' > OUT/a`,
  'awk -F, -f OUT/old.csv > OUT/a',
  'awk a* > OUT/a',
  '{ echo x; } > OUT/a > a.txt',
  '{ echo x > a.txt; } > OUT/a',
  '(echo x; rm a.txt) > OUT/a',
  '(echo x &) > OUT/a',
  '(echo x; (rm a.txt)) > OUT/a',
  '((PATH=1)) > OUT/a',
  'echo() { rm a.txt; } > OUT/a',
  'for a in b; do echo x; done > OUT/a',
  'echo x > OUT/a > SHOP/a.txt',
  'echo x | tee OUT/a a.txt',
  'echo x | tee OUT/a -a',
  'mkdir -p OUT/a b',
  'echo x > OUT/../shop/a.txt',
  'echo x > OUT-2/a',
  'echo x > OUT/soft',
  'echo x > OUT/dangling',
  'echo x > OUT/door/new.txt',
  'echo x >> OUT/hard',
  'echo x > OUT/h*',
  'echo x > OUT/.claude/settings.json',
  'echo x >& OUT/a',
  'echo x > OUT/a; rm a.txt',
  'ln -s SHOP/a.txt OUT/b && echo x > OUT/b',
  'mv OUT/old.csv a.txt',
  'cd OUT && git status > OUT/a',
  'node make.js > OUT/a',
  'sort -o a.txt OUT/old.csv',
  'printf -v PATH . > OUT/a',
  "printf '%n' PATH > OUT/a",
  'ROOMFUL_OUTPUT=. ; echo x > $ROOMFUL_OUTPUT/a.txt',
  "echo x > '$ROOMFUL_OUTPUT/a'",
  'echo x > $ROOMFUL_OUTPUT:h/a',
  'echo x > $ROOMFUL_OUTPUTS/a',
  'echo x > "$ROOMFUL_OUTPUT/$(rm a.txt)"',
  'echo x > "$ROOMFUL_OUTPUT"SHOP/a.txt',
  'cat > OUT/a <<EOF\n$(rm a.txt)\nEOF',
  'cat > OUT/a <<EOF\nE\\\nOF\nrm a.txt\nEOF',
  "cat > OUT/a <<'EOF'\nx\nEOF\nrm a.txt\nEOF",
  "cat > OUT/a <<-'EOF'\n\tEOF\nrm a.txt\nEOF",
  "cat > OUT/a <<'EOF'\nnever closed",
  'echo "<<\'EOF\'" > OUT/a\nrm a.txt\nEOF',
  "cat > OUT/a <<'EOF'\nE\u0001OF\nrm a.txt\nEOF",
  'echo "$\\\n(rm a.txt)" > OUT/a',
  "echo ' <<A\n'; rm a.txt; echo '\nA\n' > OUT/a",
  "cat <<A <<'B' > OUT/a\n$(rm a.txt)\nA\nB",
  'cat <<A <<B > OUT/a\nA\n$(rm a.txt)\nB',
  "sh -c 'echo x > OUT/a'; rm a.txt",
  "sh > OUT/a <<'EOF'\nrm a.txt\nEOF",
  "sh -c 'echo x > OUT/a' > a.txt",
  `echo > OUT/a ${'$('.repeat(50_000)}`,
];

test.for([
  ['in the sandbox', {}, [...TEXT_ONLY, ...READING]],
  ['with no sandbox', { protection: 'none' }, TEXT_ONLY],
  ['where the CLI confines itself', { protection: 'cli' }, TEXT_ONLY],
  ['for a CLI with rules against reading', { mayRead: () => false }, TEXT_ONLY],
  ['with rules for commands', { protection: 'none', allowCommands: ['git log *', 'node *'] }, TEXT_ONLY],
])('at read-only %s, only the commands that keep to the output folder run', async ([, settings, expected]) => {
  const { command, allows } = setUp(settings);
  for (const line of [...TEXT_ONLY, ...READING, ...OTHERS]) {
    const { detail } = command(line);
    for (const sent of [detail, asCodexSendsIt(detail)])
      expect(await allows(command(sent)), sent.slice(0, 200)).toBe(expected.includes(line));
  }
});

test('with no sandbox, a rule lets a command that only reads write there, and is not counted as a change', async () => {
  const { policy, command } = setUp({ access: 'ask', protection: 'none', allowCommands: ['git log *', 'ln *'] });
  expect(await decideByPolicy(policy, command('git log -3 > OUT/a'))).toEqual({ allow: true });
  expect(await decideByPolicy(policy, command('git diff > OUT/a'))).toBeUndefined();
  expect(await decideByPolicy(policy, command('ln -s SHOP/a.txt OUT/b && git log > OUT/b'))).toBeUndefined();
});

test('the variable needs quotes where the path has a space', async () => {
  const { command, allows } = setUp({}, 'my output');
  expect(await allows(command('echo x > "$ROOMFUL_OUTPUT/a"'))).toBe(true);
  expect(await allows(command('echo x | tee $ROOMFUL_OUTPUT/a'))).toBe(false);
});

test.for(['read-only', 'ask'])('at %s, an edit is allowed only if all of it is in the folder', async (access) => {
  const { path, edit, allows } = setUp({ access });
  execFileSync('mkfifo', [join(path, 'pipe')]);
  expect(await allows(edit(['OUT/old.csv', 'OUT/new/report.md']))).toBe(true);
  expect(await allows(edit(['OUT/old.csv'], { mode: 'unknown' }))).toBe(false);
  expect(await allows(edit([]))).toBe(false);
  const others = ['a.txt', 'OUT/../shop/a.txt', 'OUT/door/../x', 'OUT/soft', 'OUT/hard', 'OUT/dangling', 'OUT/pipe'];
  for (const other of others) expect(await allows(edit(['OUT/old.csv', other])), other).toBe(false);
});

test('a plan that is not approved holds back changes to the workspace, but not results', async () => {
  const { policy, command, edit } = setUp({ access: 'auto' });
  const decide = (request) => decideBeforePlan(policy, request, { shown: true, onlyReads: false });
  expect(await decide(edit(['OUT/plan.svg']))).toEqual({ allow: true });
  expect(await decide(command('git log > OUT/log.txt'))).toEqual({ allow: true });
  expect(await decide(edit(['OUT/plan.svg', 'a.txt']))).toMatchObject({ allow: false });
});
