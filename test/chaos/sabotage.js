import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '../..');

/** Each guard that can be taken out of a copy of the build, and the promise that must then be found broken. */
export const SABOTAGE = {
  dedupe: { from: 'async handled(cause) {', to: '$& return false;', breaks: 'messages' },
  lookup: { from: 'mustLookUp || unclear ?', to: 'false ?', breaks: 'replies' },
  rerun: { from: 'if (turn.access === "read-only" &&', to: 'if (', breaks: 'reruns' },
  sweep: { from: 'await tree.end(clock);', to: '', breaks: 'processes' },
  status: { from: '...questions.length > 0 &&', to: '...false &&', breaks: 'questions' },
};

/** Copies the build into `folder`, so that it cannot change during the run, and returns its `dist`. */
export function copyBuild(folder, guard) {
  for (const name of ['dist', 'config', 'package.json'])
    cpSync(join(root, name), join(folder, name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
  if (guard) {
    const { from, to } = SABOTAGE[guard];
    const chunks = readdirSync(join(folder, 'dist/cli')).map((name) => join(folder, 'dist/cli', name));
    const holders = chunks.filter((chunk) => readFileSync(chunk, 'utf8').includes(from));
    if (holders.length === 0) throw new Error(`The build no longer holds "${from}". Update test/chaos/sabotage.js.`);
    for (const path of holders) writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
  }
  return join(folder, 'dist');
}
