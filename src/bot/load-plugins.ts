import type { Logger } from 'pino';
import { AGENT_TYPES } from '../agents/catalog/catalog.ts';
import type { Clock } from '../base/clock.ts';
import { SetupError } from '../base/errors.ts';
import type { Config } from '../config/config.ts';
import { didYouMean } from '../config/value-types.ts';
import type { Plugins } from '../plugins/plugins.ts';

/** Loads the config's plugins, if it lists any. Throws a `SetupError` for a plugin that cannot be loaded. */
export async function loadPlugins(config: Config, clock: Clock, log: Logger): Promise<Plugins | undefined> {
  if (!config.plugins) return undefined;
  const plugins = new (await import('../plugins/plugins.ts')).Plugins(clock, log);
  try {
    for (const file of config.plugins) await plugins.add(file, AGENT_TYPES);
    checkAgentTypes(config, plugins);
  } catch (error) {
    await plugins.close();
    throw error;
  }
  return plugins;
}

/** Throws for an agent of an unknown type. Parsing cannot, as it does not know which types the plugins add. */
export function checkAgentTypes({ file, agents }: Config, plugins: Plugins | undefined): void {
  const known = [...(plugins?.types ?? []), ...AGENT_TYPES];
  const unknown = agents.find(({ type }) => !known.includes(type));
  if (!unknown) return;
  throw new SetupError(
    `${file}: agents.${unknown.name} has the type "${unknown.type}", which no loaded plugin adds. ${didYouMean(unknown.type, known)} A change to plugins needs a restart.`,
  );
}
