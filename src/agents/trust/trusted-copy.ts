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
}

/** The CLIs' own files in a repository. */
export const SETUP_PATHS = ['.claude', '.mcp.json', '.codex', '.gemini', '.agents'];

export const WIDENS_ACCESS = 'it would widen access';

/** Why no hook or MCP server may start, if so. They run unasked, so only the sandbox holds them to the agent's level. */
export function whyNoPrograms({ access, confinement }: Omit<TrustContext, 'trusted' | 'cwd'>): string | undefined {
  if (confinement.kind === 'sandbox') return undefined;
  if (confinement.kind !== 'none') return 'there is no sandbox to run it in';
  return access === 'auto' || access === 'full' ? undefined : 'with no sandbox, it runs only at auto';
}
