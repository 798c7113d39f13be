import type { CheckResult } from '../../../router/model/workspace.ts';
import { withoutCredentials } from '../repository.ts';

const DENIED =
  /Authentication failed|could not read (?:Username|Password)|Permission denied \(|Permission to \S+ denied|Invalid username or|error: 40[13]|HTTP 40[13]|Write access to repository not granted/i;
const NO_LOGIN = /Authentication failed for|could not read (?:Username|Password)|Git credentials for \S+ not found/i;
/** GitHub's codes for a protected branch and for a ruleset, and Gitea's words. */
const PROTECTED = /GH006|GH013|protected branch|is protected from/i;
const NOT_FOUND = /repository (?:'.*' )?not found|does not appear to be a git repository|error: 404/i;
const DOWN =
  /Could not resolve (?:host|proxy)|Failed to connect|Couldn't connect|Connection (?:refused|reset|closed)|timed out|unreachable|No route to host|Empty reply|hung up unexpectedly|early EOF|error: (?:5\d\d|429)|HTTP (?:5\d\d|429)/i;

/** Ends the output of a second try. */
export const TOKEN_TRIED = "(with the forge's token, since the host has no login there)";

/** Says why git could not work with a remote and what to do about it, if git's own words tell. */
export function remoteProblem(remote: string, { how, output }: CheckResult): string | undefined {
  if (output.includes('Host key verification failed'))
    return `The host does not know the SSH key of ${remote}. Run \`git fetch ${remote}\` there once, and accept it.`;
  if (output.endsWith(TOKEN_TRIED) && (DENIED.test(output) || NOT_FOUND.test(output)))
    return `${remote} did not accept the forge's token, and the host has no git credentials that it takes. Put a token that may push there in the bot's .env, or set up a credential helper on the host.`;
  if (DENIED.test(output))
    return `${remote} did not accept the host's git credentials. On the host, set up a credential helper or an SSH key that needs no prompt.`;
  if (NOT_FOUND.test(output))
    return `There is no repository at ${remote}, or the host's git credentials cannot see it. Check \`git remote -v\` on the host.`;
  if (DOWN.test(output) || how.startsWith('was stopped'))
    return `The connection to ${remote} failed. Check the host's network, and try again when the remote is back.`;
  return undefined;
}

/** As `remoteProblem`, and also for a remote that refuses this commit. */
export function pushProblem(remote: string, branch: string, result: CheckResult): string | undefined {
  const { output } = result;
  if (/\[rejected\].*\((?:fetch first|non-fast-forward)\)/.test(output))
    return `Someone else has pushed to ${branch}. \`/room sync\` brings their commits in, and then you can push.`;
  if (/push cannot contain secrets/i.test(output))
    return `${remote} found a secret in these commits. It has to leave their history, so start a new room without it.`;
  if (PROTECTED.test(output))
    return `A rule on ${remote} protects ${branch}. Meet the rule that is named below, or have an admin let the host's account push there, and push again.`;
  return remoteProblem(remote, result);
}

/** Whether the remote refused the host's credentials, and so took nothing. */
export function wasTurnedAway({ output }: CheckResult): boolean {
  return DENIED.test(output);
}

/** Whether an http remote wants a login, and the host has none or a wrong one. An account that may not push is neither. */
export function lacksLogin({ output }: CheckResult): boolean {
  return NO_LOGIN.test(output);
}

export function commandError(subject: string, { how, output }: CheckResult): Error {
  return new Error(`${subject} ${how}.\n${withoutCredentials(output)}`.trimEnd());
}
