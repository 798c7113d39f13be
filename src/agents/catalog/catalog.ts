import { ACCESS_LEVELS, type Access } from '../../router/model/agent.ts';
import { ACP_CLIS } from './acp-clis.ts';
import { EXEC_CLIS } from './exec-clis.ts';
import { MAIN_CLIS } from './main-clis.ts';
import type { CatalogRow, LevelOptions } from './row.ts';

export type { CatalogRow };

export const DEFAULT_TIMEOUT_MS = 15 * 60_000;

const CATALOG: Readonly<Record<string, CatalogRow>> = {
  ...MAIN_CLIS,
  ...ACP_CLIS,
  ...EXEC_CLIS,
  acp: { driver: 'acp', args: [], writesOutputFrom: 'read-only' },
  exec: { driver: 'exec', args: [], writesOutputFrom: 'read-only' },
  api: { driver: 'api', args: [] },
};

/** Every valid `type`. */
export const AGENT_TYPES: readonly string[] = Object.keys(CATALOG);

/** The types that name a CLI, in order of preference. */
export const CLI_TYPES: readonly string[] = AGENT_TYPES.filter((type) => CATALOG[type]?.command);

/** The most preferred CLI types. */
export const MAIN_TYPES: readonly string[] = Object.keys(MAIN_CLIS);

/** The CLI types that can take a seat with no config: they need no `model` or `access`, and can be probed. */
export const AUTO_DETECTED_TYPES: readonly string[] = CLI_TYPES.filter((type) => {
  const { driver, statusArgs } = catalogRow(type);
  return !needsModel(type) && supportedAccess(type, 'ask') && (driver !== 'exec' || statusArgs);
});

/** A type that is not in the catalog is a plugin's. */
export function catalogRow(type: string): CatalogRow {
  return (Object.hasOwn(CATALOG, type) && CATALOG[type]) || { driver: 'plugin', args: [] };
}

/** Whether nothing enforces this type's access level, so that it cannot take a turn stricter than it declares. */
export function ignoresAccess(type: string): boolean {
  return type === 'exec' || catalogRow(type).driver === 'plugin';
}

/** The level that a type runs at when asked for this one: the same, the next stricter one it has, or none. */
export function supportedAccess(type: string, wanted: Access): Access | undefined {
  const row = catalogRow(type);
  const within = ACCESS_LEVELS.slice(0, ACCESS_LEVELS.indexOf(wanted) + 1);
  return within.findLast((level) => !row.levels || levelOptions(row, level));
}

/** At `auto`, Roomful allows each request itself. A CLI that cannot ask runs as at `full`, and the sandbox holds it. */
export function levelOptions({ levels }: CatalogRow, access: Access): LevelOptions | undefined {
  return levels?.[access] ?? (access === 'auto' ? (levels?.edit ?? levels?.full) : undefined);
}

export function needsModel(type: string): boolean {
  return catalogRow(type).args.includes('{model}');
}

/** Whether an agent remembers its earlier turns. */
export function keepsSession(type: string): boolean {
  const { resumeFlag, resumeCommand } = catalogRow(type);
  return staysAlive(type) || Boolean(resumeFlag ?? resumeCommand);
}

/** Whether one process serves many turns. */
export function staysAlive(type: string): boolean {
  return !['exec', 'api', 'plugin'].includes(catalogRow(type).driver);
}
