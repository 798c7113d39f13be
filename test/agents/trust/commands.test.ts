import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { trustedArgv, trustedCommand } from '../../../src/agents/trust/commands.ts';
import { tempFolder } from '../../support/folders.ts';

/** The room's folder need not exist: nothing may be read from it. */
function contextAt(access = 'edit', kind = 'sandbox') {
  const top = tempFolder();
  for (const name of ['tools/a.sh', 'tools/b.js', 'tools/run', 'lint.config.js', 'notes.md']) {
    mkdirSync(dirname(join(top, name)), { recursive: true });
    writeFileSync(join(top, name), '');
  }
  return { trusted: { commit: 'c', top, folder: top, roomTop: '/room' }, cwd: '/room', access, confinement: { kind } };
}

function outcome(line: string, context = contextAt()) {
  const result = trustedCommand(line, context);
  return result.leftOut ?? result.command.replaceAll(context.trusted.top, 'COPY');
}

test.for([
  ['tools/a.sh', "'COPY/tools/a.sh'"],
  ['"$CLAUDE_PROJECT_DIR"/tools/run --fast', "'COPY/tools/run' --fast"],
  ['bash "$(git rev-parse --show-toplevel)/tools/run"', "bash 'COPY/tools/run'"],
  [
    'A=1 timeout 5 node --require ./tools/b.js tools/run',
    "A=1 timeout 5 node --require 'COPY/tools/b.js' 'COPY/tools/run'",
  ],
  ['cd tools && ./a.sh', "cd tools && 'COPY/tools/a.sh'"],
  ['cd "$CLAUDE_PROJECT_DIR" && sh tools/run', `cd "$CLAUDE_PROJECT_DIR" && sh 'COPY/tools/run'`],
  ['if true; then echo "$(. tools/run)"; fi', `if true; then echo "$(. 'COPY/tools/run')"; fi`],
  ['sh < tools/run', "sh < 'COPY/tools/run'"],
  ["sh -c 'tools/run x'", String.raw`sh -c ''\''COPY/tools/run'\'' x'`],
  ['lint --config=lint.config.js tools', "lint '--config=COPY/lint.config.js' tools"],
  ['uv run tools/run', "uv run 'COPY/tools/run'"],
  ['uv run --with x tools/run', "uv run --with x 'COPY/tools/run'"],
  ['uv --directory tools run b.js', "uv --directory tools run 'COPY/tools/b.js'"],
  ['bash -euo pipefail tools/run', "bash -euo pipefail 'COPY/tools/run'"],
  ['node --env-file .env tools/b.js', "node --env-file .env 'COPY/tools/b.js'"],
  ['"$(git rev-parse --show-toplevel 2>/dev/null || pwd)"/tools/run', "'COPY/tools/run'"],
  [
    'R="$(git rev-parse --show-toplevel)"; sh "$R/tools/run"',
    `R="$(git rev-parse --show-toplevel)"; sh 'COPY/tools/run'`,
  ],
])('%s runs the trusted copy', ([line, expected]) => {
  expect(outcome(line)).toBe(expected);
});

test.for([
  'cat notes.md >> log/hooks.txt',
  `jq -r .tool_input.file_path | xargs npx prettier --write`,
  'npx -y @scope/server tools',
  'npx eslint --fix "$FILE" src/new.js',
  'node_modules/.bin/tsc -p tools',
  `python3 -c 'print("a/b")'`,
  'command -v make >/dev/null || echo none',
  '~/bin/notify /usr/bin/true',
])('%s names no script of the repository, and stays as it is', (line) => {
  expect(outcome(line)).toBe(line);
});

test.for([
  ['./dist/hook.js', 'not committed'],
  ['node hook.js', 'not committed'],
  ['env A=1 bash -e new.sh', 'not committed'],
  ["bash -c 'true; ./new.sh'", 'not committed'],
  ['sh < new.sh', 'not committed'],
  ['"$TOOLS/a.sh"', 'cannot be told'],
  ['R=$PWD; R=$(cat where); "$R/tools/a.sh"', 'cannot be told'],
  ['cd "$SOMEWHERE" && ./a.sh', 'cannot be told'],
  ['for f in tools/*; do sh "$f"; done', 'cannot be told'],
  ['npm run lint', "project's own scripts"],
  ['true && make -s check', "project's own scripts"],
  ['uv run pytest', "project's own scripts"],
  ['python3 -m tools.hook', "project's own scripts"],
])('%s could run what an agent wrote, so it is left out below auto', ([line, why]) => {
  expect(outcome(line)).toContain(why);
  expect(outcome(line, contextAt('auto'))).toBe(line);
});

test("a server's script is found from the folder that it starts in", () => {
  const context = contextAt();
  expect(trustedArgv(['node', 'b.js', '.'], context, 'tools')).toEqual({
    argv: ['node', join(context.trusted.top, 'tools/b.js'), '.'],
  });
});

test.for([
  ['none', 'edit', 'with no sandbox, it runs only at auto'],
  ['none', 'auto', 'true'],
  ['cli', 'auto', 'there is no sandbox to run it in'],
])('with confinement %s at %s, a command gives "%s"', ([kind, access, expected]) => {
  expect(outcome('true', contextAt(access, kind))).toBe(expected);
});

test('a line that does not parse is left out', () => {
  expect(outcome('if tools/a.sh', contextAt('auto'))).toBe('its command cannot be parsed');
});
