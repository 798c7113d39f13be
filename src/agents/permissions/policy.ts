import type { Access, PermissionRequest, Protection } from '../../router/model/agent.ts';
import { isCommandAllowed } from './allow-commands.ts';

/** `byRule` is a command of `allow_commands`, which may change files. */
export type PermissionDecision = { allow: true; byRule?: boolean } | { allow: false; reason: string };

/** The rules that decide a turn's requests without asking a person. */
export interface PermissionPolicy {
  access: Access;
  protection: Protection;
  /** The workspace's `allow_commands`. */
  allowCommands: readonly string[];
  /** Whether a command may run unasked if it only reads. */
  mayRead: (command: string) => boolean;
}

/** What the level and the workspace's rules say about a request. With no decision, a person decides. */
export async function decideByPolicy(
  policy: PermissionPolicy,
  { kind, detail, inside }: PermissionRequest,
): Promise<PermissionDecision | undefined> {
  const { access, protection, allowCommands, mayRead } = policy;
  if (kind === 'host') return undefined;
  if (access === 'read-only') return { allow: false, reason: 'This turn is read-only.' };
  // A CLI that confines itself asks only for what its own sandbox does not cover.
  if (access === 'full' || (access === 'auto' && protection !== 'cli')) return { allow: true };
  if (kind === 'edit') return access !== 'ask' && inside ? { allow: true } : undefined;
  if (kind !== 'command') return undefined;
  const reading = protection === 'sandbox' && mayRead(detail);
  if (reading && (await isCommandAllowed(detail, [], { reading }))) return { allow: true };
  const byRule = allowCommands.length > 0 && (await isCommandAllowed(detail, allowCommands, { reading }));
  return byRule ? { allow: true, byRule } : undefined;
}
