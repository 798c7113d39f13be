import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import { packageFile } from '../../base/package-files.ts';

const BUILT_IN = packageFile('config/flows');

/** The flows that can be started by name: the built-in ones, and over them those in `flows/` beside the config. */
export function flowLibrary(configFile: string): Map<string, string> {
  return new Map(
    [BUILT_IN, flowsFolder(configFile)].flatMap((folder) =>
      (existsSync(folder) ? readdirSync(folder) : [])
        .filter((file) => /^[^.].*\.ya?ml$/.test(file))
        .map((file): [string, string] => [basename(file, extname(file)).toLowerCase(), join(folder, file)]),
    ),
  );
}

export function flowsFolder(configFile: string): string {
  return join(dirname(configFile), 'flows');
}
