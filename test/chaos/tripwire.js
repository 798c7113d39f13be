// Loaded before the bot. Kills it just before or after one store write, which no timer could hit.
import { pathToFileURL } from 'node:url';

const { dist, write, after } = JSON.parse(process.env.TRIPWIRE);
const { SqliteStore } = await import(pathToFileURL(`${dist}/store/sqlite.js`).href);
const set = Reflect.get(SqliteStore.prototype, 'set');
let writes = 0;

SqliteStore.prototype.set = function (key, value) {
  if (++writes === write && !after) process.kill(process.pid, 'SIGKILL');
  const written = set.call(this, key, value);
  if (writes === write) process.kill(process.pid, 'SIGKILL');
  return written;
};
