import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { tempFolder } from '../support/folders.ts';

export const example = (name: string) => join(import.meta.dirname, `../../config/plugins/${name}.mjs`);

/** Saves a plugin in a folder of its own. */
export function plugin(code: string) {
  const file = join(tempFolder(), 'plugin.mjs');
  writeFileSync(file, code);
  return file;
}

/** Everything in the bot's store. */
export function stored(world) {
  const db = new Database(join(world.machine.home, 'roomful.db'));
  const text = JSON.stringify(db.prepare('SELECT value FROM entries').all());
  db.close();
  return text;
}
