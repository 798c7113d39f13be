import type { CheckResult } from '../../../router/model/workspace.ts';
import { withoutCredentials } from '../repository.ts';

const DENIED =
  /Authentication failed|could not read (?:Username|Password)|Permission denied \(|Permission to \S+ denied|Invalid username or|error: 40[13]|HTTP 40[13]|Write access to repository not granted/i;
const NOT_FOUND = /repository (?:'.*' )?not found|does not appear to be a git repository|error: 404/i;
const DOWN =
  /Could not resolve (?:host|proxy)|Failed to connect|Couldn't connect|Connection (?:refused|reset|closed)|timed out|unreachable|No route to host|Empty reply|hung up unexpectedly|early EOF|error: (?:5\d\d|429)|HTTP (?:5\d\d|429)/i;

/** Says why git could not work with a remote and what to do about it, if git's own words tell. */
export function remoteProblem(remote: string, { how, output }: CheckResult): string | undefined {
  if (output.includes('Host key verification failed'))
    return `The host does not know the SSH key of ${remote}. Run \`git fetch ${remote}\` there once, and accept it.`;
  if (DENIED.test(output))
    return `${remote} did not accept the host's git credentials. On the host, set up a credential helper or an SSH key that needs no prompt.`;
  if (NOT_FOUND.test(output))
    return `There is no repository at ${remote}, or the host's git credentials cannot see it. Check \`git remote -v\` on the host.`;
  if (DOWN.test(output) || how.startsWith('was stopped'))
    return `${remote} does not answer. Check the host's network, and try again when it is back.`;
  return undefined;
}

export function commandError(subject: string, { how, output }: CheckResult): Error {
  return new Error(`${subject} ${how}.\n${withoutCredentials(output)}`.trimEnd());
}
