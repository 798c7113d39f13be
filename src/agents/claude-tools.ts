import type { PermissionRequest } from '../router/agent.ts';
import { hostRequest } from '../router/permissions.ts';
import { commandRequest, diffOf, editRequest, shortPath, toolRequest, withReason } from './permissions.ts';

type Input = Record<string, unknown>;

export function titleOf(name: string, input: Input, cwd: string): string {
  if (name === 'Bash') return textOf(input.command);
  const path = textOf(input.file_path ?? input.notebook_path);
  const subject = path ? shortPath(cwd, path) : textOf(input.pattern ?? input.url ?? input.query ?? input.description);
  return `${name} ${subject}`;
}

export function requestOf(name: string, input: Input, cwd: string): PermissionRequest {
  const edit = (path: unknown, diff: string): PermissionRequest => editRequest(cwd, [{ path: textOf(path), diff }]);
  switch (name) {
    case 'Bash':
      return withReason(commandRequest(cwd, textOf(input.command)), input.description);
    case 'SandboxNetworkAccess':
      return hostRequest(textOf(input.host));
    case 'Write':
      return edit(input.file_path, `@@ the whole file @@\n${diffOf('', textOf(input.content))}`);
    case 'Edit': {
      const diff = diffOf(textOf(input.old_string), textOf(input.new_string));
      return edit(input.file_path, input.replace_all ? `@@ every occurrence @@\n${diff}` : diff);
    }
    case 'NotebookEdit':
      return edit(input.notebook_path, JSON.stringify(input, undefined, 2));
    default:
      return toolRequest(name, input);
  }
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}
