import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from '../../base/env-file.ts';
import { baseVariables, variablesMatching } from '../../process/environment.ts';
import type { CatalogRow } from '../catalog/catalog.ts';

/** The part of the bot's environment that a CLI may see. */
export function inheritedVariables(row: CatalogRow, env: NodeJS.ProcessEnv): Record<string, string> {
  const switched = Object.entries(row.variablesIf ?? {}).flatMap(([name, pattern]) => (env[name] ? [pattern] : []));
  const all = { ...savedFor(row, env), ...env };
  return { ...baseVariables(all), ...variablesMatching(all, [row.variables, ...switched]) };
}

/** The URLs that variables such as `OPENAI_BASE_URL`, or an agent's arguments, name. */
export function endpointsIn(variables: Record<string, string>, args: readonly string[] = []): string[] {
  const values = Object.values(variablesMatching(variables, [/(?:URL|ENDPOINT|HOST|API_BASE)(?:_[A-Z_]+)?$/]));
  return [...values, ...args].flatMap((text) => text.match(/\bhttps?:\/\/[^\s"',]+/g) ?? []);
}

function savedFor({ variablesFile }: CatalogRow, { HOME }: NodeJS.ProcessEnv): Record<string, string> {
  const file = variablesFile && HOME && join(HOME, variablesFile);
  return file && existsSync(file) ? parseEnv(readFileSync(file, 'utf8')) : {};
}
