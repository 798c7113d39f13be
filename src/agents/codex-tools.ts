import type { PermissionRequest } from '../router/agent.ts';
import { type CodexChange, codexApproval } from './codex-messages.ts';
import { commandRequest, diffOf, editRequest, toolRequest, withReason } from './permissions.ts';

export function requestOf(
  method: string,
  params: unknown,
  announced: Map<string, CodexChange[]>,
  cwd: string,
): PermissionRequest {
  const { itemId, kind, command, cwd: folder, reason, grantRoot, ...rest } = codexApproval.parse(params);
  const changes = announced.get(itemId);
  if (method === 'item/fileChange/requestApproval' && changes && !grantRoot) {
    return withReason(editRequest(cwd, changes.flatMap(describeChange)), reason);
  }
  const network = rest.networkApprovalContext ?? undefined;
  if (command && (kind ?? 'command') === 'command' && !network)
    return withReason(commandRequest(cwd, command, folder), reason);
  return toolRequest(method, { kind, command, reason, grantRoot, network, changes });
}

/** For a file that is added or deleted, `diff` is its bare content. */
function describeChange({ path, kind, diff }: CodexChange): { path: string; diff: string }[] {
  if (kind.type === 'add') return [{ path, diff: diffOf('', diff) }];
  if (kind.type === 'delete') return [{ path, diff: `@@ deleted @@\n${diffOf(diff, '')}` }];
  return [{ path, diff }, ...(kind.move_path ? [{ path: kind.move_path, diff: '@@ moved here @@' }] : [])];
}
