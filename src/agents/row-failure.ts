import type { Failure } from '../router/model/agent.ts';
import type { CatalogRow } from './catalog/catalog.ts';
import { AgentError } from './failures.ts';

/** Adds what a CLI's row knows of its failures. `inSession` means that the room will come back to this session. */
export function cliError(row: CatalogRow, failure: Failure, inSession: boolean): AgentError {
  const { message, kind } = failure;
  if (inSession && row.sessionLost?.test(message)) return new AgentError({ kind: 'session-lost', message });
  if (row.loggedOut?.test(message)) return new AgentError({ kind: 'logged-out', message });
  if (kind === 'crashed' && row.refusedRequest?.test(message))
    return new AgentError({ kind: 'invalid-request', message });
  // Only these prove that the prompt got as far as the provider. Sending it twice is better than losing it.
  const promptKept = row.keepsFailedPrompt && inSession && ['throttled', 'out-of-quota', 'cut-off'].includes(kind);
  return new AgentError({ ...(promptKept && { promptKept }), ...failure });
}
