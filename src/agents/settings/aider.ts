import { join } from 'node:path';
import { z } from 'zod';
import { parseYaml } from '../../base/yaml-limits.ts';
import { type CliSetup, type CliSetupContext, readSettings } from './cli-setup.ts';
import { providerEndpoints, refuseRepositoryEndpoint } from './model-providers.ts';

export function setUp(context: CliSetupContext): CliSetup {
  const { confinement, userFolder } = context;
  refuseRepositoryEndpoint(context, ['.env', '.aider.model.settings.yml']);
  if (confinement.kind !== 'sandbox') return {};
  const files = ['.aider.conf.yml', '.aider.model.settings.yml'].map((name) => join(userFolder, name));
  const settings = files.map((file) => readSettings(file, z.unknown(), parseYaml));
  // Aider's settings can hold a key, as `anthropic-api-key: …` or `api-key: [gemini=…]`.
  const keyed = [...JSON.stringify(settings).matchAll(/"(\w+)(?:-api-key":|=)/g)].map(([, provider]) => provider);
  return {
    env: { LITELLM_LOCAL_MODEL_COST_MAP: 'True' },
    programs: [...files, join(userFolder, '.aider.model.metadata.json')],
    endpoints: providerEndpoints(context, keyed, settings),
  };
}
