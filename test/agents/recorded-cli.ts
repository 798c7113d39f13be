import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TestContext } from 'vitest';
import { bench } from '../hosts/test-host.ts';
import { tempFolder } from '../support/folders.ts';

const SCRIPT = `#!/bin/sh
PATH=/usr/bin:/bin
here=$(dirname "$0")
printf '%s\\0' "$@" > "$here/argv"
cat > "$here/stdin"
while [ $# -gt 0 ]; do
  case $1 in
    --prompt-file | --message-file | --settings-file) cp "$2" "$here/given" ;;
    --out | --llm-history-file) [ -s "$here/output" ] && cat "$here/output" > "$2" ;;
  esac
  shift
done
cat "$here/stdout"
cat "$here/stderr" >&2
code=$(cat "$here/code")
[ "$code" = stay ] && exec sleep 600
exit "$code"
`;

export interface Recording {
  /** Text, or lines of JSON. */
  stdout?: string | object[];
  stderr?: string;
  /** What it writes to the file that it is given. */
  output?: string;
  code?: number | 'stay';
}

/** A program that notes what it was given, and prints what it is told to. */
export function replayProgram() {
  const folder = tempFolder();
  const path = join(folder, 'program');
  writeFileSync(path, SCRIPT, { mode: 0o755 });
  const read = (name: string) =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8') : undefined;
  return {
    path,
    record({ stdout = '', stderr = '', output = '', code = 0 }: Recording) {
      const text = typeof stdout === 'string' ? stdout : stdout.map((line) => `${JSON.stringify(line)}\n`).join('');
      for (const [name, value] of Object.entries({ stdout: text, stderr, output, code })) {
        writeFileSync(join(folder, name), String(value));
      }
    },
    given: () => ({ argv: read('argv')?.split('\0').slice(0, -1), stdin: read('stdin'), file: read('given') }),
  };
}

/** A real host whose agent, of any type, is that program. */
export async function replayBench(context: TestContext, type: string, agent: object = {}) {
  const program = replayProgram();
  const benched = await bench(context, type, { agent: { command: [program.path], ...agent } });
  const start = (recording: Recording, overrides = {}) => {
    program.record(recording);
    return benched.start([], overrides);
  };
  const turn = async (recording: Recording, overrides = {}) => {
    const started = start(recording, overrides);
    const result = await started.result();
    return { ...result, ...program.given(), tools: started.all('tool').map(({ title }) => title) };
  };
  return { ...benched, program, start, turn };
}
