import type { Logger } from 'pino';
import { AGENT_TYPES } from '../agents/catalog/catalog.ts';
import type { Clock } from '../base/clock.ts';
import { SetupError } from '../base/errors.ts';
import type { Config } from '../config/config.ts';
import { didYouMean } from '../config/value-types.ts';
import type { Plugins } from '../plugins/plugins.ts';

/** Nothing for a config that lists none. Throws a `SetupError` for one that cannot be loaded. */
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

/** The config's own check cannot know which types the plugins add. */
export function checkAgentTypes({ file, agents }: Config, plugins: Plugins | undefined): void {
  const known = [...(plugins?.types ?? []), ...AGENT_TYPES];
  const odd = agents.find(({ type }) => !known.includes(type));
  if (!odd) return;
  throw new SetupError(
    `${file}: agents.${odd.name} has the type "${odd.type}", which no loaded plugin adds. ${didYouMean(odd.type, known)} A change to plugins needs a restart.`,
  );
}
