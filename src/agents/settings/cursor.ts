import { join } from 'node:path';
import { z } from 'zod';
import { userHome } from '../../base/paths.ts';
import { type CliSetup, type CliSetupContext, readSettings } from './cli-setup.ts';
import { forbidsReading, hasIgnoreFile, readInProjects, stringList } from './deny-rules.ts';

const configFile = z.looseObject({ permissions: z.looseObject({ allow: stringList, deny: stringList }).optional() });

export function setUp(context: CliSetupContext): CliSetup {
  const { confinement, env, userFolder } = context;
  const moved = !env.CURSOR_CONFIG_DIR && env.XDG_CONFIG_HOME && join(env.XDG_CONFIG_HOME, 'cursor');
  const user = readSettings(join(moved || userFolder, 'cli-config.json'), configFile) ?? {};
  const all = [user, ...readInProjects(context, ['.cursor/cli.json'], configFile)];
  const deny = [...new Set(all.flatMap(({ permissions }) => permissions?.deny ?? []))];
  const config = {
    version: 1,
    editor: { vimMode: false },
    ...user,
    permissions: { allow: [], ...user.permissions, deny },
    // Cursor's own sandbox cannot start inside Roomful's, and its HTTP/2 client is reported to ignore a proxy.
    ...(confinement.kind === 'sandbox' && { sandbox: { mode: 'disabled' }, network: { useHttp1ForAgent: true } }),
  };
  return {
    files: { 'cli-config.json': JSON.stringify(config) },
    // Cursor's launcher runs the files beside it.
    programs: [join(userHome(env), '.local/share/cursor-agent/versions')],
    hidesFiles: forbidsReading(deny) || hasIgnoreFile(context, ['.cursorignore']),
  };
}
