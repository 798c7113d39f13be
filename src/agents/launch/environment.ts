import { join } from 'node:path';
import { parseEnv } from '../../base/env-file.ts';
import { readRegularFile } from '../../base/read-file.ts';
import { baseVariables, variablesMatching } from '../../process/environment.ts';
import type { AgentConfig } from '../agent.ts';
import { catalogRow } from '../catalog/catalog.ts';

/** The part of the bot's environment that a CLI may see. */
export function inheritedVariables(agent: AgentConfig, env: NodeJS.ProcessEnv): Record<string, string> {
  const row = catalogRow(agent.type);
  const providers = row.providerVariables?.({ ...env, ...agent.env }, [...(agent.command ?? []), ...agent.args]) ?? [];
  const saved = row.variablesFile && env.HOME ? readEnvFile(join(env.HOME, row.variablesFile)) : {};
  const all = { ...saved, ...env };
  return { ...baseVariables(all), ...variablesMatching(all, [row.variables, ...providers]) };
}

/** The URLs that variables such as `OPENAI_BASE_URL`, or an agent's arguments, name. */
export function endpointsIn(variables: Record<string, string>, args: readonly string[] = []): string[] {
  const values = Object.values(variablesMatching(variables, [/(?:URL|ENDPOINT|HOST|API_BASE)(?:_[A-Z_]+)?$/]));
  return [...values, ...args].flatMap((text) => text.match(/\bhttps?:\/\/[^\s"',]+/g) ?? []);
}

export function readEnvFile(file: string): Record<string, string> {
  return parseEnv(readRegularFile(file) ?? '');
}
