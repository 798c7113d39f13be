import { join } from 'node:path';
import { z } from 'zod';
import { parseYaml } from '../../base/yaml-limits.ts';
import { readEnvFile } from '../launch/environment.ts';
import { type CliSetup, type CliSetupContext, readSettings } from './cli-setup.ts';
import { readInProjects } from './deny-rules.ts';
import { providerEndpoints, refuseRepositoryEndpoint } from './model-providers.ts';

const configFile = z
  .looseObject({
    tools: z.looseObject({ approval: z.record(z.string(), z.unknown()).optional() }).nullish(),
    bash: z.looseObject({ patterns: z.array(z.looseObject({ approval: z.unknown() })).optional() }).nullish(),
    modelRoles: z.record(z.string(), z.coerce.string()).nullish(),
  })
  .nullable();

export function setUp(context: CliSetupContext): CliSetup {
  const { access, confinement, userFolder } = context;
  refuseRepositoryEndpoint(context, ['.env', '.env.local', '.env.development']);
  const read = <Value>(files: string[], schema: z.ZodType<Value>): Value | undefined =>
    files.map((name) => readSettings(join(userFolder, name), schema, parseYaml)).find(Boolean);
  const user = read(['config.yml', 'config.yaml'], configFile);
  const repository = [
    ...readInProjects(context, ['.omp/config.yml'], configFile, parseYaml),
    ...readInProjects(context, ['.omp/settings.json'], configFile),
  ];
  const denied = [user, ...repository]
    .flatMap((each) => Object.entries(each?.tools?.approval ?? {}))
    .filter(([, policy]) => isDenial(policy));
  // The first pattern that matches decides, and a repository's list would replace the user's.
  const patterns = [
    ...repository.flatMap((each) => each?.bash?.patterns ?? []).filter(({ approval }) => isDenial(approval)),
    ...(user?.bash?.patterns ?? []),
  ];
  const config = {
    // By default omp waits out a throttle for many minutes, in silence.
    retry: { maxRetries: 1 },
    memory: { backend: 'off' },
    autolearn: { enabled: false },
    // With an unfinished checklist, omp would call the model again after its reply.
    todo: { reminders: false },
    tools: { approval: Object.fromEntries(denied) },
    bash: { patterns, autoBackground: OFF },
    ...NO_BACKGROUND_WORK,
    ...(access !== 'full' && { mcp: { enableProjectConfig: false } }),
    ...(confinement.kind === 'sandbox' && NO_OTHER_HOSTS),
  };
  const env = { ...readEnvFile(join(userFolder, '.env')), ...context.env };
  const models = read(['models.yml', 'models.yaml', 'models.json'], z.unknown());
  return {
    args: ['--config', context.write('config.yml', JSON.stringify(config))],
    endpoints: providerEndpoints({ ...context, env }, Object.values(user?.modelRoles ?? {}), models),
    hidesFiles: denied.some(([tool]) => tool === 'read' || tool === 'grep'),
  };
}

const OFF = { enabled: false };
/** Features that keep running after the reply. */
const NO_BACKGROUND_WORK = {
  async: OFF,
  launch: OFF,
  goal: OFF,
  advisor: OFF,
  eval: { autoBackground: OFF },
  compaction: { asyncEnabled: false, idleEnabled: false },
};
const NO_OTHER_HOSTS = { startup: { checkUpdate: false }, marketplace: { autoUpdate: 'off' }, dev: { autoqa: false } };

function isDenial(policy: unknown): boolean {
  return typeof policy === 'string' && policy.trim().toLowerCase() === 'deny';
}
