import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { DEFAULT_PERIOD } from '../../router/model/usage-report.ts';
import { needsPerson } from './labels.ts';
import { NewRoom } from './new-room.tsx';
import { RoomView } from './room/room.tsx';
import { groupsOf, RoomList } from './room-list.tsx';
import type { BotState } from './state/bot-state.ts';
import { useObservable, useWindowEvent } from './state/observable.ts';
import { UsageView } from './usage/usage.tsx';

interface Props {
  bot: BotState;
  signOut(this: void, why?: string): void;
}

export function App({ bot, signOut }: Props): JSX.Element {
  useObservable(bot);
  const [hash, setHash] = useState(location.hash);
  const [opening, setOpening] = useState(false);
  const main = useRef<HTMLElement>(null);
  const { connection, status } = bot;
  const id = /^#room=(\w+)$/.exec(hash)?.[1];
  const [usage, period = DEFAULT_PERIOD] = /^#usage(?:=(.+))?$/.exec(hash) ?? [];
  const view = usage ? 'usage' : id;
  const firstRoom = groupsOf(bot).flatMap(({ rooms }) => rooms)[0];
  const waitingCount = [...bot.rooms.values()].filter(needsPerson).length;
  const topic = usage ? 'Usage' : bot.rooms.get(id ?? '')?.card.title.slice(0, 60);

  useWindowEvent('hashchange', () => setHash(location.hash));
  useEffect(() => {
    const unmounted = new AbortController();
    void bot.follow(unmounted.signal);
    return () => unmounted.abort();
  }, [bot]);
  useEffect(() => {
    if (connection === 'refused') signOut('You are signed out. The bot has a new token, or this sign-in was ended.');
    else if (connection === 'live' && location.hash === '' && firstRoom?.open)
      location.replace(`#room=${firstRoom.id}`);
  });
  // Not `useEffect`, which waits for a frame: the title matters most in a hidden tab.
  useLayoutEffect(() => {
    document.title = `${waitingCount > 0 ? `(${waitingCount}) ` : ''}${topic ? `${topic} · ` : ''}Roomful`;
  }, [waitingCount, topic]);
  useLayoutEffect(() => {
    if (view) main.current?.focus();
  }, [view]);

  const newRoom = (
    <button type="button" class="primary" onClick={() => setOpening(true)}>
      New room
    </button>
  );
  return (
    <div class={view ? 'app in-view' : 'app'}>
      <div class="banners">
        {status.kind === 'demo' && (
          <p class="banner">
            <strong>Scripted demo.</strong> No model is called, no file is touched and nothing is stored.
          </p>
        )}
        {status.draining && connection === 'live' && (
          <p class="banner" role="status">
            <strong>The bot stops once its running turns have finished.</strong> New messages run when it is back.
          </p>
        )}
        {connection === 'lost' && (
          <p class="banner lost" role="alert">
            <strong>The bot cannot be reached.</strong> This page will catch up when it is back.
          </p>
        )}
      </div>
      <aside>
        <header>
          <Brand />
          {newRoom}
        </header>
        <RoomList bot={bot} shown={id} />
        <a class="to-usage" href="#usage" aria-current={usage ? 'page' : undefined}>
          Usage
        </a>
        <footer>
          <input
            aria-label="Your name"
            placeholder="Your name"
            title="One word. Without it you write as the bot's user."
            maxLength={32}
            value={bot.name}
            onInput={(event) => bot.setName(event.currentTarget.value.replace(NOT_IN_A_NAME, ''))}
          />
          <button type="button" class="small" onClick={() => signOut()}>
            Sign out
          </button>
        </footer>
      </aside>
      <main ref={main} tabIndex={-1}>
        {usage && <UsageView bot={bot} period={period} />}
        {id && <RoomView key={id} bot={bot} id={id} />}
        {!view && connection !== 'connecting' && (
          <div class="welcome">
            <img src="icon.svg" alt="" width={56} height={56} />
            <h1>{firstRoom ? 'Pick a room' : 'No rooms yet'}</h1>
            <p>A room shows here as soon as it opens, in chat or in a terminal. Or open a local one.</p>
            {newRoom}
          </div>
        )}
      </main>
      {opening && <NewRoom bot={bot} onClose={() => setOpening(false)} />}
    </div>
  );
}

const NOT_IN_A_NAME = /^[^\p{L}\p{N}]+|[^\p{L}\p{M}\p{N}._-]/gu;

export function Brand(): JSX.Element {
  return (
    <span class="brand">
      <img src="icon.svg" alt="" width={22} height={22} /> Roomful
    </span>
  );
}
