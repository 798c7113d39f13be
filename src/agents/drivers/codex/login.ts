import type { Failure } from '../../../router/model/agent.ts';
import { AgentError } from '../../failures.ts';
import type { DriverContext } from '../driver.ts';
import { codexAccount } from './messages.ts';
import type { RpcCall } from './rpc.ts';

/** Logs in with a key from the environment, unless Codex has a login or needs none. */
export async function logIn(call: RpcCall, env: DriverContext['env']): Promise<void> {
  // Codex does not check this itself: it would send the prompt and retry the 401.
  const { account, requiresOpenaiAuth } = codexAccount.parse(await call('account/read', {}));
  if (requiresOpenaiAuth && !account) {
    // The app-server does not read a key from these variables.
    const apiKey = env.CODEX_API_KEY || env.OPENAI_API_KEY;
    if (!apiKey)
      throw new AgentError(
        env.CODEX_ACCESS_TOKEN ? TOKEN_REFUSED : { kind: 'logged-out', message: 'codex is not logged in.' },
      );
    await call('account/login/start', { type: 'apiKey', apiKey });
  }
}

/** Codex checks the token with OpenAI as it starts, and reports no account whether it was refused or got no answer. */
const TOKEN_REFUSED: Failure = {
  kind: 'logged-out',
  message: 'codex could not log in with CODEX_ACCESS_TOKEN.',
  fix: 'Put a new token in the .env, or check that the host can reach auth.openai.com.',
};
