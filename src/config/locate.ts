import { dirname, join, resolve } from 'node:path';
import { userHome } from '../base/paths.ts';

/**
 * The paths of the home folder, the config and the `.env`. The config is `configFile`, else the home folder's: never
 * the current folder's, because a config can run commands.
 */
export function configPaths(
  env: NodeJS.ProcessEnv,
  configFile?: string,
): { home: string; file: string; envFile: string } {
  // A service manager passes "~" on as it is.
  const absolute = (path: string): string => resolve(path.replace(/^~(?=\/|$)/, () => userHome(env)));
  const home = absolute(env.ROOMFUL_HOME || '~/.roomful');
  const file = configFile === undefined ? join(home, 'roomful.yaml') : absolute(configFile);
  return { home, file, envFile: join(dirname(file), '.env') };
}
