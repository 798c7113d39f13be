import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { userHome } from '../../base/paths.ts';
import { endpointsIn } from '../launch/environment.ts';
import { type CliSetup, type CliSetupContext, readSettings } from './cli-setup.ts';
import { readInProjects, stringList } from './deny-rules.ts';
import { hookPrograms } from './hook-programs.ts';
import { urlsIn } from './model-providers.ts';

const settingsFile = z.looseObject({
  commandDenylist: stringList,
  commandBlocklist: stringList,
  sandbox: z
    .looseObject({ filesystem: z.looseObject({ denyRead: stringList, denyWrite: stringList }).optional() })
    .optional(),
});
const FILE_NAMES = ['settings.json', 'settings.local.json'];
const HOSTS = ['api.factory.ai', 'api.eu.factory.ai', 'api.workos.com'];

export function setUp(context: CliSetupContext): CliSetup {
  const { confinement, cwd, env, userFolder } = context;
  const read = (name: string): z.infer<typeof settingsFile> => readSettings(join(userFolder, name), settingsFile) ?? {};
  const user = FILE_NAMES.map(read);
  const paths = FILE_NAMES.map((name) => `.factory/${name}`);
  const all = [...user, ...readInProjects(context, paths, settingsFile)];
  // Droid's deny-list only makes it ask, and at `auto` and `full` the answer is yes.
  const blocked = [...new Set(all.flatMap((each) => [each.commandBlocklist ?? [], each.commandDenylist ?? []].flat()))];
  const sandboxed = confinement.kind === 'sandbox';
  const own = {
    cloudSessionSync: false,
    ...(blocked.length > 0 && { commandBlocklist: blocked }),
    // Droid's own sandbox cannot start inside Roomful's, which takes over the paths that it denies.
    ...(sandboxed && { sandbox: { enabled: false } }),
  };
  const denied = (key: 'denyRead' | 'denyWrite'): string[] =>
    all
      .flatMap(({ sandbox }) => (sandboxed && sandbox?.filesystem?.[key]) || [])
      .map((path) => resolve(cwd, path.replace(/^~/, userHome(env))))
      .filter((path) => existsSync(path));
  // Showing any other path as read-only would open it.
  const readOnly = denied('denyWrite').filter((path) => context.limits().table.modeOf(path) === 'write');
  const hooks = [user.map((each) => each.hooks), read('hooks.json')];
  return {
    files: Object.fromEntries(FILE_NAMES.map((name, n) => [name, JSON.stringify({ ...user[n], ...own })])),
    endpoints: [
      ...HOSTS.map((host) => `https://${host}`),
      ...urlsIn([user.map(({ customModels }) => customModels), read('config.json').custom_models], env),
      ...endpointsIn(env),
    ],
    programs: [...hookPrograms({ hooks }, userHome(env)), ...readOnly],
    hidden: denied('denyRead'),
  };
}
