// Loaded before the bot. Kills it just before or after one store write, which no timer could hit.
import Database from 'libsql';

const { write, after } = JSON.parse(process.env.TRIPWIRE);
const prepare = Reflect.get(Database.prototype, 'prepare');
let writes = 0;

Database.prototype.prepare = function (sql) {
  const statement = prepare.call(this, sql);
  if (!sql.startsWith('INSERT')) return statement;
  const run = statement.run.bind(statement);
  statement.run = (...values) => {
    if (++writes === write && !after) process.kill(process.pid, 'SIGKILL');
    const written = run(...values);
    if (writes === write) process.kill(process.pid, 'SIGKILL');
    return written;
  };
  return statement;
};
