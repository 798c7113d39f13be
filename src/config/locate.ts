import { dirname, join } from 'node:path';
import { absolutePath } from '../base/paths.ts';

/**
 * The paths of the home folder, the config and the `.env`. The config is `configFile`, else the home folder's: never
 * the current folder's, because a config can run commands.
 */
export function configPaths(env: NodeJS.ProcessEnv, configFile?: string): Record<'home' | 'file' | 'envFile', string> {
  // A service manager passes "~" on as it is.
  const home = absolutePath(env.ROOMFUL_HOME || '~/.roomful', env);
  const file = configFile === undefined ? join(home, 'roomful.yaml') : absolutePath(configFile, env);
  return { home, file, envFile: join(dirname(file), '.env') };
}
