import { join } from 'node:path';
import { z } from 'zod';
import { readEnvFile } from '../launch/environment.ts';
import { type CliSetup, type CliSetupContext, readSettings } from './cli-setup.ts';
import { anchoredRules, forbidsReading, hasIgnoreFile, readInProjects, stringList } from './deny-rules.ts';
import { providerEndpoints, proxyVariables } from './model-providers.ts';

const section = z.looseObject({}).optional();
const settingsFile = z.looseObject({
  permissions: z.looseObject({ deny: stringList }).optional(),
  tools: z.looseObject({ exclude: stringList, disabled: stringList }).optional(),
  context: z.looseObject({ fileFiltering: z.looseObject({ customIgnoreFiles: stringList }).optional() }).optional(),
  security: z.looseObject({ auth: z.looseObject({ selectedType: z.string().optional() }).optional() }).optional(),
  env: z.record(z.string(), z.coerce.string()).optional(),
  general: section,
  agents: section,
  ui: section,
});
type Settings = z.infer<typeof settingsFile>;

export function setUp(context: CliSetupContext): CliSetup {
  const { access, confinement, cwd, userFolder, seatHome } = context;
  const user = readSettings(join(userFolder, 'settings.json'), settingsFile) ?? {};
  const repository = (where: CliSetupContext): Settings[] =>
    readInProjects(where, ['.qwen/settings.json'], settingsFile);
  const denied = [...deniedBy(user), ...anchoredRules(context, (project) => repository(project).flatMap(deniedBy))];
  const ignoreFiles = [
    ...(user.context?.fileFiltering?.customIgnoreFiles ?? ['.agentignore', '.aiignore']),
    ...repository(context).flatMap((each) => each.context?.fileFiltering?.customIgnoreFiles ?? []),
  ];
  const settings: Settings = {
    ...user,
    context: { ...user.context, fileFiltering: { ...user.context?.fileFiltering, customIgnoreFiles: ignoreFiles } },
    // Off by default. Its list arrives as a `plan`.
    tools: { ...user.tools, todoWrite: { enabled: true } },
    // These call the model after a turn.
    memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
    ui: { ...user.ui, enableFollowupSuggestions: false },
    agents: { ...user.agents, crossSessionMessaging: false },
    // Safe mode still takes a provider from the settings and the .env of a folder that it trusts.
    ...(access !== 'full' && { security: { ...user.security, folderTrust: { enabled: true } } }),
  };
  const env = { ...user.env, ...readEnvFile(join(userFolder, '.env')), ...context.env };
  return {
    // Safe mode drops the rules in settings, but not these.
    args: denied.length > 0 ? ['--exclude-tools', denied.flatMap(withoutCommas).join()] : [],
    env: {
      QWEN_RUNTIME_DIR: join(seatHome, '.qwen'),
      ...(confinement.kind === 'sandbox' && proxyVariables(user.proxy)),
    },
    files: {
      'settings.json': JSON.stringify(confinement.kind === 'sandbox' ? confined(settings) : settings),
      ...(access !== 'full' && { 'trustedFolders.json': JSON.stringify({ [cwd]: 'DO_NOT_TRUST' }) }),
    },
    endpoints: providerEndpoints(
      { ...context, env },
      // With no address, Qwen's OpenAI client calls DashScope.
      [env.OPENAI_BASE_URL ? undefined : 'dashscope'],
      [user.modelProviders, user.model, user.security?.auth],
    ),
    hidesFiles: forbidsReading(denied) || hasIgnoreFile(context, ['.qwenignore', ...ignoreFiles]),
  };
}

function deniedBy({ permissions, tools }: Settings): string[] {
  return [permissions?.deny, tools?.exclude, tools?.disabled].flatMap((rules) => rules ?? []);
}

/** Rewrites a rule without commas, at which the flag's value is split. The result forbids no less. */
function withoutCommas(rule: string): string[] {
  const [whole, choices] = /\{([^{}]*,[^{}]*)\}/.exec(rule) ?? [];
  const plain = rule.replaceAll(',', '*');
  if (!whole || !choices) return [plain];
  return [plain, ...choices.split(',').map((choice) => rule.replace(whole, () => choice).replace(/\{.*\}|,/g, '*'))];
}

/** Drops MCP servers, whose settings hold secrets, Qwen's own sandbox, and every call but those to the model. */
function confined(settings: Settings): Settings {
  return {
    ...settings,
    mcpServers: undefined,
    proxy: undefined,
    tools: { ...settings.tools, sandbox: false, executionSandbox: undefined },
    general: { ...settings.general, enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
  };
}
