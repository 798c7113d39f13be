import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { BotStatus } from '../api-types.ts';
import { App, Brand } from './app.tsx';
import { errorText, isUnauthorized, PageClient } from './state/api-client.ts';
import { BotState } from './state/bot-state.ts';
import { readStored, writeStored } from './state/browser-storage.ts';
import { useWindowEvent } from './state/observable.ts';

const WRONG_TOKEN = 'That is not this bot’s token.';

/** Shows the app to whoever has the token: from the link, from an earlier visit, or pasted into the form. */
export function SignIn(): JSX.Element | null {
  const [state, setState] = useState<{ bot?: BotState; problem?: string }>();
  const [pasted, setPasted] = useState('');

  /** The browser's own sign-in comes before `token`, so that all its tabs share one and Sign out ends it for each. */
  const signIn = async (token = ''): Promise<void> => {
    let problem = token && WRONG_TOKEN;
    const keys = [readStored('sessionStorage', 'token'), readStored('localStorage', 'token'), token];
    for (const key of keys.filter((each) => /^[!-~]+$/.test(each))) {
      try {
        const api = await new PageClient(key).signIn();
        const status = await api.json<BotStatus>('/status');
        writeStored(status.kind === 'demo' ? 'sessionStorage' : 'localStorage', 'token', api.key);
        setPasted('');
        return setState({ bot: new BotState(api, status) });
      } catch (error) {
        if (!isUnauthorized(error)) return setState({ problem: errorText(error) });
        forget(key);
        problem ||= 'You are signed out.';
      }
    }
    setState({ problem });
  };
  const signOut = (problem?: string): void => {
    const api = state?.bot?.api;
    if (!api) return;
    forget(api.key);
    document.title = 'Roomful';
    setState({ problem });
    // If the bot cannot be reached, the other tabs still drop the key, and then nobody has it.
    api.signOut().catch(() => undefined);
  };
  useLayoutEffect(() => void signIn(takeTokenFromAddress()), []);
  useWindowEvent('hashchange', () => {
    const token = takeTokenFromAddress();
    if (token) void signIn(token);
  });
  useWindowEvent('storage', () => {
    const key = readStored('sessionStorage', 'token') || readStored('localStorage', 'token');
    if (!state?.bot || key === state.bot.api.key) return;
    if (key === '') signOut('You are signed out: Sign out was pressed in another tab.');
    // Two tabs have followed the link at once, and the later sign-in is the browser's.
    else void signIn();
  });

  if (!state) return null;
  if (state.bot) return <App bot={state.bot} signOut={signOut} />;
  const submit = (event: Event): void => {
    event.preventDefault();
    void signIn(tokenIn(pasted) ?? pasted.trim());
  };
  return (
    <main class="sign-in">
      <form onSubmit={submit}>
        <h1>
          <Brand />
        </h1>
        <p>
          Run <code>roomful web</code> on the bot’s host, and open the link that it prints. Or paste it here.
        </p>
        <label>
          Link or token
          <input
            type="password"
            autocomplete="off"
            autofocus
            required
            value={pasted}
            onInput={(event) => setPasted(event.currentTarget.value)}
          />
        </label>
        {state.problem && (
          <p class="problem" role="alert">
            {state.problem}
          </p>
        )}
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}

/** Another tab may have signed in again meanwhile, and its key stays. */
function forget(key: string): void {
  for (const area of ['localStorage', 'sessionStorage'] as const)
    if (readStored(area, 'token') === key) writeStored(area, 'token', '');
}

/** A browser sends no fragment to a server. It is taken out of the address so that it is not copied or shown. */
function takeTokenFromAddress(): string | undefined {
  const token = tokenIn(location.hash);
  if (token !== undefined) history.replaceState(null, '', location.pathname);
  return token;
}

function tokenIn(link: string): string | undefined {
  return new URLSearchParams(link.trim().split('#')[1]).get('token') ?? undefined;
}
