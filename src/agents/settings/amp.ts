import { join } from 'node:path';
import { z } from 'zod';
import { endpointsIn } from '../launch/environment.ts';
import { type CliSetup, type CliSetupContext, readSettings } from './cli-setup.ts';
import { readInProjects, stringList } from './deny-rules.ts';

const rule = z.looseObject({ action: z.string() });
const settingsFile = z.looseObject({
  'amp.url': z.string().optional(),
  'amp.permissions': z.array(rule).optional(),
  'amp.tools.disable': stringList,
});

const FILE_NAMES = ['settings.json', 'settings.jsonc'];
const READ_TOOLS = ['Read', 'Grep', 'glob'];
const HOSTS = ['ampcode.com', 'auth.ampcode.com', 'production.ampworkers.com'];

export function setUp(context: CliSetupContext): CliSetup {
  const { access, confinement, env, userFolder } = context;
  const files = env.AMP_SETTINGS_FILE ? [env.AMP_SETTINGS_FILE] : FILE_NAMES.map((name) => join(userFolder, name));
  const user = files.map((file) => readSettings(file, settingsFile)).find(Boolean) ?? {};
  const paths = FILE_NAMES.map((name) => `.amp/${name}`);
  const all = [user, ...readInProjects(context, paths, settingsFile)];
  const rejected = all.flatMap((each) => each['amp.permissions'] ?? []).filter(({ action }) => action === 'reject');
  const isReadOnly = access === 'read-only';
  const allowed = (isReadOnly ? READ_TOOLS : ['*']).map((tool) => ({ tool, action: 'allow' }));
  const settings = {
    ...(isReadOnly ? { 'amp.url': user['amp.url'], 'amp.tools.enable': READ_TOOLS } : user),
    // The first two search every thread of the account.
    'amp.tools.disable': ['find_thread', 'read_thread', ...all.flatMap((each) => each['amp.tools.disable'] ?? [])],
    // The first rule that matches decides.
    'amp.permissions': [...rejected, ...allowed, { tool: '*', action: 'reject' }],
    'amp.dangerouslyAllowAll': undefined,
    // A server's settings hold its secrets.
    ...(confinement.kind === 'sandbox' && { 'amp.mcpServers': undefined, 'amp.updates.mode': 'disabled' }),
  };
  return {
    args: [
      // This flag also skips the rules that reject.
      ...(isReadOnly || rejected.length > 0 ? [] : ['--dangerously-allow-all']),
      '--settings-file',
      context.write('settings.json', JSON.stringify(settings)),
    ],
    endpoints: [...HOSTS.map((host) => `https://${host}`), ...endpointsIn(env, [user['amp.url'] ?? ''])],
  };
}
