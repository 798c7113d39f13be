import { join } from 'node:path';
import { z } from 'zod';
import { userHome } from '../../base/paths.ts';
import { QODER_ACTION_TOOLS } from '../catalog/acp-clis.ts';
import { type CliSetup, type CliSetupContext, readSettings } from './cli-setup.ts';
import { anchoredRules, forbidsReading, hasIgnoreFile, readInProjects, stringList } from './deny-rules.ts';
import { hookPrograms } from './hook-programs.ts';

const settingsFile = z.looseObject({ permissions: z.looseObject({ deny: stringList }).optional() });
const PATHS = ['.qoder/settings.json', '.qoder/settings.local.json'];

export function setUp(context: CliSetupContext): CliSetup {
  const { access, confinement, env, userFolder } = context;
  const user = readSettings(join(userFolder, 'settings.json'), settingsFile) ?? {};
  const deny = [
    ...(user.permissions?.deny ?? []),
    ...anchoredRules(context, (project) =>
      readInProjects(project, PATHS, settingsFile).flatMap(({ permissions }) => permissions?.deny ?? []),
    ),
  ];
  const settings = {
    autoMemoryEnabled: false,
    autoMemoryUserScopeEnabled: false,
    // An `ask` rule outranks any `allow` rule in the user's settings.
    permissions: { deny, ...(access !== 'full' && { ask: QODER_ACTION_TOOLS }) },
  };
  // A server's settings hold its secrets.
  const { mcpServers: _, ...kept } = user;
  return {
    args: ['--settings', JSON.stringify(settings)],
    files: confinement.kind === 'sandbox' ? { 'settings.json': JSON.stringify(kept) } : {},
    programs: hookPrograms({ hooks: user.hooks }, userHome(env)),
    hidesFiles: forbidsReading(deny) || hasIgnoreFile(context, ['.qoderignore']),
  };
}
