import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '../..');

/** Each guard that can be taken out of a copy of the build, and the promise that must then be found broken. */
export const SABOTAGE = {
  dedupe: { file: 'store/store.js', from: 'async handled(cause) {', to: '$& return false;', breaks: 'messages' },
  lookup: { file: 'rooms/poster.js', from: 'look || unclear ?', to: 'false ?', breaks: 'replies' },
  rerun: { file: 'router/failures.js', from: "if (turn.access === 'read-only' &&", to: 'if (', breaks: 'reruns' },
  sweep: { file: 'hosts/ledger.js', from: 'await tree.end(clock);', to: '', breaks: 'processes' },
};

/** Copies the build into `folder`, so that it cannot change during the run, and returns its `dist`. */
export function copyBuild(folder, guard) {
  for (const name of ['dist', 'config', 'package.json'])
    cpSync(join(root, name), join(folder, name), { recursive: true });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
  if (guard) {
    const { file, from, to } = SABOTAGE[guard];
    const path = join(folder, 'dist', file);
    const code = readFileSync(path, 'utf8');
    if (!code.includes(from)) throw new Error(`${file} no longer holds "${from}". Update test/chaos/sabotage.js.`);
    writeFileSync(path, code.replace(from, to));
  }
  return join(folder, 'dist');
}
