import { type JSX, render } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { BotStatus } from '../shapes.ts';
import { Api, explain, Refused } from './api.ts';
import { App, Brand } from './app.tsx';
import { Bot } from './bot.ts';
import { keep, recall } from './kept.ts';
import { useWindow } from './watch.ts';

const WRONG = 'That is not this bot’s token.';

/** Lets in whoever has the token: from the link, from an earlier visit, or pasted. */
function Gate(): JSX.Element | null {
  const [state, setState] = useState<{ bot?: Bot; problem?: string }>();
  const [pasted, setPasted] = useState('');

  const signIn = async (token: string): Promise<void> => {
    if (!/^[!-~]+$/.test(token)) return setState({ problem: token && WRONG });
    const api = new Api(token);
    try {
      const status = await api.get<BotStatus>('/status');
      keep(status.kind === 'demo' ? 'sessionStorage' : 'localStorage', 'token', token);
      setPasted('');
      setState({ bot: new Bot(api, status) });
    } catch (error) {
      setState({ problem: error instanceof Refused && error.status === 401 ? WRONG : explain(error) });
    }
  };
  const signOut = (problem?: string): void => {
    for (const shelf of ['localStorage', 'sessionStorage'] as const) keep(shelf, 'token', '');
    document.title = 'Roomful';
    setState({ problem });
  };
  useLayoutEffect(
    () => void signIn(fromLink() ?? (recall('sessionStorage', 'token') || recall('localStorage', 'token'))),
    [],
  );
  useWindow('hashchange', () => {
    const token = fromLink();
    if (token) void signIn(token);
  });

  if (!state) return null;
  if (state.bot) return <App bot={state.bot} signOut={signOut} />;
  const submit = (event: Event): void => {
    event.preventDefault();
    void signIn(tokenIn(pasted) ?? pasted.trim());
  };
  return (
    <main class="gate">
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

/** A browser sends no fragment to a server. It is taken out of the address so that it is not copied or shown. */
function fromLink(): string | undefined {
  const token = tokenIn(location.hash);
  if (token !== undefined) history.replaceState(null, '', location.pathname);
  return token;
}

function tokenIn(link: string): string | undefined {
  return new URLSearchParams(link.trim().split('#')[1]).get('token') ?? undefined;
}

render(<Gate />, document.body);
