import { join } from 'node:path';
import { z } from 'zod';
import { userHome } from '../../base/paths.ts';
import { type CliSetup, type CliSetupContext, filesIn, pickKeys, readSettings } from './cli-setup.ts';
import { readInProjects, stringList } from './deny-rules.ts';
import { hookPrograms } from './hook-programs.ts';
import { providerEndpoints, proxyVariables } from './model-providers.ts';

const settingsFile = z.looseObject({ deniedUrls: stringList });
const ACCOUNT = /^(?:copilot_?tokens|logged_?in_?users|last_?logged_?in_?user)$/i;
/** Settings that let Copilot act unasked, or bring in a repository's hooks and servers. */
const WIDENS_ACCESS = /^(?:allowed_?urls|trusted_?folders|defaultPermissionMode)$/i;

export function setUp(context: CliSetupContext): CliSetup {
  const { agent, access, confinement, env, userFolder, login } = context;
  const read = (folder: string | undefined, name: string): z.infer<typeof settingsFile> =>
    (folder && readSettings(join(folder, name), settingsFile)) || {};
  const [user, state] = [read(userFolder, 'settings.json'), read(userFolder, 'config.json')];
  const repository = readInProjects(context, REPOSITORY_FILES, settingsFile);
  const deniedUrls = [user, state, ...repository].flatMap((each) => each.deniedUrls ?? []);
  const isKept = (key: string): boolean =>
    !ACCOUNT.test(key) &&
    (access === 'full' || !WIDENS_ACCESS.test(key)) &&
    (confinement.kind !== 'sandbox' || !/^(?:sandbox|proxyUrl)$/.test(key));
  // Agents can write the bot's login, so nothing but the account is taken from there.
  const account = pickKeys(read(login, 'config.json'), (key) => ACCOUNT.test(key));
  const usesGitHub = !env.COPILOT_PROVIDER_BASE_URL || env.COPILOT_GITHUB_TOKEN || login;
  const host = (env.COPILOT_GH_HOST ?? env.GH_HOST)?.replace(/^https:\/\//, '');
  const enterprise = host ? [`https://api.${host}`, `https://copilot-api.${host}`] : [];
  const hooks = filesIn(join(userFolder, 'hooks'), '.json').map((file) => readSettings(file, z.unknown()));
  return {
    env: confinement.kind === 'sandbox' ? proxyVariables(user.proxyUrl) : {},
    files: {
      'settings.json': JSON.stringify({ ...pickKeys(user, isKept), deniedUrls, memory: false }),
      'config.json': JSON.stringify({ ...pickKeys(state, (key) => isKept(key) && key !== 'memory'), ...account }),
    },
    endpoints: [
      ...providerEndpoints({ agent: { ...agent, model: undefined }, env }, [usesGitHub && 'github-copilot'], {}),
      ...enterprise,
    ],
    programs: hookPrograms({ hooks: [user.hooks, hooks, env.COPILOT_PROVIDER_API_KEY_COMMAND] }, userHome(env)),
  };
}

const REPOSITORY_FILES = ['.github/copilot/settings.json', '.github/copilot/settings.local.json'];
