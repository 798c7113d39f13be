import type { Access } from '../../router/model/agent.ts';
import type { Confinement } from '../launch/confinement.ts';

/** The files of the commit that a room started from. The sandbox shows them read-only, and no link leads out. */
export interface TrustedCopy {
  commit: string;
  /** The top of the repository, and the workspace's folder at or below it. */
  top: string;
  folder: string;
  /** The top of the room's own files, which `top` stands in for. */
  roomTop: string;
}

export interface TrustContext {
  trusted: TrustedCopy;
  access: Access;
  confinement: Confinement;
  cwd: string;
  changedSetup?: string[];
}

/** The files in a repository that set up each CLI that can be given them. */
export const SETUP_PATHS_BY_TYPE: Readonly<Record<string, string[]>> = {
  claude: ['.claude', '.mcp.json'],
  codex: ['.codex', '.agents'],
  gemini: ['.gemini', '.agents'],
};
export const SETUP_PATHS = [...new Set(Object.values(SETUP_PATHS_BY_TYPE).flat())];

/** Whether a CLI is left to load its set-up from the room's folder. `changedSetup` is what agents may have written there. */
export function readsRoomFolder({ access, changedSetup }: { access: Access; changedSetup?: string[] }): boolean {
  return access === 'full' && !changedSetup?.length;
}

export const WIDENS_ACCESS = 'it would widen access';
export const INVALID = 'it is not valid';

/** Why no hook or MCP server may start, if so. They run unasked, so only the sandbox holds them to the agent's level. */
export function whyNoPrograms({ access, confinement }: Omit<TrustContext, 'trusted' | 'cwd'>): string | undefined {
  if (confinement.kind === 'sandbox') return undefined;
  if (confinement.kind !== 'none') return 'there is no sandbox to run it in';
  return access === 'auto' || access === 'full' ? undefined : 'with no sandbox, it runs only at auto';
}
