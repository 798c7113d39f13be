import { join } from 'node:path';
import { z } from 'zod';
import { type CliSetup, type CliSetupContext, readSettings } from './cli-setup.ts';
import { providerEndpoints, proxyVariables } from './model-providers.ts';

const settingsFile = z.looseObject({ defaultProvider: z.string().optional() });

export function setUp(context: CliSetupContext): CliSetup {
  const { confinement, userFolder, seatHome } = context;
  // The user's or the repository's `sessionDir` would be one folder for all rooms.
  const env = { PI_CODING_AGENT_SESSION_DIR: join(seatHome, '.pi/agent/sessions') };
  if (confinement.kind !== 'sandbox') return { env };

  // Pi would install the packages anew for each turn.
  const { packages: _, httpProxy, ...kept } = readSettings(join(userFolder, 'settings.json'), settingsFile) ?? {};
  const models = readSettings(join(userFolder, 'models.json'), z.unknown());
  return {
    env: { ...env, PI_OFFLINE: '1', ...proxyVariables(httpProxy) },
    files: { 'settings.json': JSON.stringify(kept) },
    endpoints: providerEndpoints(context, [kept.defaultProvider], models),
  };
}
