import { AgentError } from '../../failures.ts';
import type { DriverContext } from '../driver.ts';
import { codexAccount } from './messages.ts';
import type { connectRpc } from './rpc.ts';

export async function logIn(call: ReturnType<typeof connectRpc>, env: DriverContext['env']): Promise<void> {
  // Codex does not check this itself: it would send the prompt and retry the 401.
  const { account, requiresOpenaiAuth } = codexAccount.parse(await call('account/read', {}));
  if (requiresOpenaiAuth && !account) {
    // The app-server does not read a key from these variables.
    const apiKey = env.CODEX_API_KEY || env.OPENAI_API_KEY;
    if (!apiKey) throw new AgentError({ kind: 'logged-out', message: 'codex is not logged in.' });
    await call('account/login/start', { type: 'apiKey', apiKey });
  }
}
