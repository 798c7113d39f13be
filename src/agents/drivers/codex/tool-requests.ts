import { deletedFileDiff, wholeFileDiff } from '../../permissions/edit-diff.ts';
import {
  commandRequest,
  editRequest,
  type FileEdit,
  pathInLine,
  type ToolFields,
  type ToolRequest,
  toolRequest,
  withReason,
} from '../../permissions/requests.ts';
import { type CodexChange, type CodexPermissions, codexApproval } from './messages.ts';

/** Fields that are not shown: ids, Codex's own parse of the command, and answers that Roomful never gives. */
const BOOKKEEPING = new Set([
  'threadId',
  'turnId',
  'approvalId',
  'startedAtMs',
  'commandActions',
  'availableDecisions',
  'proposedExecpolicyAmendment',
  'proposedNetworkPolicyAmendments',
]);

export function codexRequest(
  method: string,
  params: unknown,
  announced: Map<string, CodexChange[]>,
  cwd: string,
): ToolRequest {
  const { itemId, kind, command, cwd: folder, reason, grantRoot, ...others } = codexApproval.parse(params);
  const { networkApprovalContext, ...rest } = withoutBookkeeping(others);
  const [changes, network] = [announced.get(itemId), networkApprovalContext ?? undefined];
  if (method === 'item/fileChange/requestApproval' && changes && !grantRoot) {
    const files = changes.flatMap((change) => describeChange(change, cwd));
    return withReason(editRequest(cwd, files, { command, network, ...rest }), reason);
  }
  if (command && (kind ?? 'command') === 'command' && !network)
    return withReason(commandRequest(cwd, command, folder, { grantRoot, changes, ...rest }), reason);
  const elsewhere = folder && folder !== cwd ? folder : undefined;
  return toolRequest(method, { kind, command, reason, grantRoot, network, changes, cwd: elsewhere, ...rest });
}

/** What is granted holds for every later command of the turn, in Codex's own sandbox. */
export function permissionsRequest({ permissions, cwd: folder, reason }: CodexPermissions, cwd: string): ToolRequest {
  const request = toolRequest('permissions', { ...permissions, ...(folder && folder !== cwd && { cwd: folder }) });
  return withReason({ ...request, action: 'have more permissions for the rest of this turn' }, reason);
}

function withoutBookkeeping(fields: ToolFields): ToolFields {
  const matters = ([name, value]: [string, unknown]): boolean =>
    value !== null && !BOOKKEEPING.has(name) && !(name === 'environmentId' && value === 'local');
  return Object.fromEntries(Object.entries(fields).filter(matters));
}

/** For a file that is added or deleted, `diff` is its bare content. */
function describeChange({ path, kind, diff }: CodexChange, cwd: string): FileEdit[] {
  if (kind.type === 'add') return [{ path, diff: wholeFileDiff(diff) }];
  if (kind.type === 'delete') return [{ path, diff: deletedFileDiff(diff) }];
  const change = { path, diff: kind.type === 'update' ? diff : `@@ ${kind.type} @@\n${diff}` };
  if (!kind.move_path) return [change];
  return [change, { path: kind.move_path, diff: `@@ moved here from ${pathInLine(cwd, path)} @@` }];
}
