import { mkdir, readdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { CommandError, messageOf } from '../../base/errors.ts';
import type { Invocation } from '../../base/invocation.ts';
import { contains } from '../../base/paths.ts';
import { escapeTerminal } from '../../base/terminal.ts';
import { loadSetup } from '../../config/load.ts';
import { configPaths } from '../../config/locate.ts';
import { backUp } from '../../store/backup.ts';
import { readStore } from '../../store/open.ts';

export async function backup(invocation: Invocation, target: string): Promise<void> {
  const { env } = invocation;
  if (usesRedis(invocation))
    throw new CommandError('The config keeps the rooms in Redis. Back that up, with `redis-cli --rdb FILE`.');
  const { home } = configPaths(env);
  const folder = resolve(target);
  const store = await readStore(home);
  if (!store) throw new CommandError(`There is no roomful.db in ${home}. Set ROOMFUL_HOME to the bot's home folder.`);
  await store.close();
  if (contains(home, folder)) throw new CommandError(`${folder} is inside the home folder. Name a folder outside it.`);
  const failed = (error: unknown): never => {
    throw new CommandError(`The backup in ${folder} is not complete: ${messageOf(error)}`);
  };
  await mkdir(folder, { recursive: true, mode: 0o700 }).catch(failed);
  if ((await readdir(folder).catch(failed)).length > 0)
    throw new CommandError(`${folder} is not empty. Name a new folder for each backup.`);
  await backUp(home, folder).catch(failed);
  console.log(
    escapeTerminal(`The rooms of ${home} and their files are copied to ${folder}. The config and the .env are not.`),
  );
}

/** False for a broken config, which must not stop a nightly backup. */
function usesRedis({ env, configFile }: Invocation): boolean {
  try {
    return loadSetup(env, configFile).config.store !== undefined;
  } catch {
    return false;
  }
}
