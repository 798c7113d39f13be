import type { Access, Protection } from '../../router/model/agent.ts';
import { isCommandAllowed } from './allow-commands.ts';
import { isOutputCommand } from './output-commands.ts';
import { areInOutput, type OutputFolder } from './output-files.ts';
import type { ToolRequest } from './requests.ts';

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
  /** The room's folder, and that of its attachments. */
  cwd: string;
  files: string;
  outputFolder?: OutputFolder;
}

/** What the level and the workspace's rules say about a request. With no decision, a person decides. */
export async function decideByPolicy(
  policy: PermissionPolicy,
  request: ToolRequest,
): Promise<PermissionDecision | undefined> {
  const { access, protection, allowCommands, mayRead } = policy;
  const { kind, detail, inside } = request;
  if (kind === 'host') return undefined;
  if (await keepsToOutput(policy, request)) return { allow: true };
  if (access === 'read-only') return { allow: false, reason: 'This turn is read-only.' };
  // A CLI that confines itself asks only for what its own sandbox does not cover.
  if (access === 'full' || (access === 'auto' && protection !== 'cli')) return { allow: true };
  if (kind === 'edit') return access !== 'ask' && inside ? { allow: true } : undefined;
  if (kind !== 'command') return undefined;
  const reading = protection === 'sandbox' && mayRead(detail);
  if (reading && (await isReadingCommand(detail))) return { allow: true };
  const byRule = allowCommands.length > 0 && (await isCommandAllowed(detail, allowCommands, { reading }));
  return byRule ? { allow: true, byRule } : undefined;
}

/**
 * Decides for an agent that has no approved plan yet, or returns the request to put to a person.
 * Whatever its level, nothing that may change something outside the output folder is allowed unasked.
 * Once it has `shown` a plan in this turn, that is refused, since an earlier Allow for this turn would cover it.
 */
export async function decideBeforePlan(
  policy: PermissionPolicy,
  request: ToolRequest,
  { shown, onlyReads }: Record<'shown' | 'onlyReads', boolean>,
): Promise<PermissionDecision | ToolRequest> {
  const { kind, action, detail } = request;
  if (await keepsToOutput(policy, request)) return { allow: true };
  const decision = await decideByPolicy(policy, request);
  const isHarmless = onlyReads || kind === 'host' || (kind === 'command' && (await isReadingCommand(detail)));
  if (isHarmless || decision?.allow === false) return decision ?? request;
  if (shown) return { allow: false, reason: 'Nothing may be changed until a plan is approved.' };
  // Without `inside`, no grant for the room's edits covers it.
  return { ...request, inside: undefined, action: `${action}, before its plan is approved` };
}

/** Whether a request uses the output folder, and changes nothing else. That is allowed at every level. */
async function keepsToOutput(policy: PermissionPolicy, { kind, detail, files }: ToolRequest): Promise<boolean> {
  const { access, protection, allowCommands, mayRead, outputFolder } = policy;
  if (!outputFolder || kind !== 'command') return areInOutput(outputFolder, files);
  const reading = protection === 'sandbox' && mayRead(detail);
  // The sandbox also shows the CLI's login and variables, which a read-only turn's file tools cannot open.
  const within = [policy.cwd, policy.files, outputFolder.path];
  const limits = access === 'read-only' ? { rules: [], within } : { rules: allowCommands };
  return isOutputCommand(detail, outputFolder.path, { reading, ...limits });
}

export function isReadingCommand(command: string): Promise<boolean> {
  return isCommandAllowed(command, [], { reading: true });
}
