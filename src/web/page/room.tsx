import type { JSX } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { parseAction } from '../../router/actions.ts';
import type { Panel } from '../../router/views.ts';
import { dotted } from '../../router/words.ts';
import { Agents } from './agents.tsx';
import { explain } from './api.ts';
import type { Bot } from './bot.ts';
import { Composer } from './composer.tsx';
import { Conversation } from './conversation.tsx';
import { History, matching } from './history.ts';
import { type Actions, Buttons, PanelBody, Press, RoomActions } from './panel.tsx';
import { Plain } from './text.tsx';
import { useWatched, useWindow } from './watch.ts';
import { placeOf } from './words.ts';

/** What only this reader is told. */
export type Answer = Omit<Panel, 'kind'> & { failed?: boolean };

export function Room({ bot, id }: { bot: Bot; id: string }): JSX.Element {
  const history = useMemo(() => new History(bot, id), [bot, id]);
  useWatched(history);
  useEffect(() => {
    const left = new AbortController();
    void history.follow(left.signal);
    return () => left.abort();
  }, [history]);

  const [typed, setTyped] = useState('');
  const [agent, setAgent] = useState<string>();
  const [answer, show] = useState<Answer>();
  const [sent, setSent] = useState(0);
  const box = useRef<HTMLTextAreaElement>(null);
  const searchBox = useRef<HTMLInputElement>(null);
  const search = typed.trim();
  const items = useMemo(() => matching(history.items, search, agent), [history.items, search, agent]);

  const showAll = (): void => {
    setTyped('');
    setAgent(undefined);
  };
  const showLatest = (): void => {
    showAll();
    setSent((n) => n + 1);
  };
  const failed = (error: unknown): void => show({ text: explain(error), failed: true });
  const post = async (path: string, body: object): Promise<void> => {
    const byKeyboard = document.activeElement?.matches(':focus-visible');
    await bot.post(`/rooms/${id}/${path}`, body).then((receipt) => {
      show(receipt.answer);
      showLatest();
      // The button is about to go.
      if (byKeyboard) box.current?.focus();
    }, failed);
  };
  const actions = useMemo<Actions>(
    () => ({
      answer: (action) => post('answers', { action }),
      download: (notice, name) => bot.api.file(id, notice).then((file) => save(file, name), failed),
    }),
    [bot, id],
  );
  useWindow('keydown', (event) => {
    if (document.querySelector('dialog[open]') || event.isComposing) return;
    if (event.key === 'Escape') return answer ? show(undefined) : showAll();
    if (event.key !== '/' || event.ctrlKey || event.metaKey) return;
    if (document.activeElement?.matches('input, textarea')) return;
    event.preventDefault();
    searchBox.current?.focus();
  });

  const { room, questions } = history;
  if (!room) {
    return (
      <div class="welcome">
        <p role="status">{history.missing ? 'There is no such room.' : 'Loading…'}</p>
        <a href="#rooms">All rooms</a>
      </div>
    );
  }
  const { title, text, buttons } = room.card;
  const [setup, ...status] = text.split('\n');
  const about = dotted(placeOf(room), setup);
  const canPause = room.open && !buttons.some(({ action }) => parseAction(action)?.verb === 'resume');
  const filtered = search !== '' || agent !== undefined;
  return (
    <RoomActions.Provider value={actions}>
      <header class="head">
        <a class="back" href="#rooms">
          ‹ Rooms
        </a>
        <div class="about">
          <h1 title={title}>{title}</h1>
          <p title={about}>{about}</p>
        </div>
        <div class="buttons">
          {canPause && <Press label="Pause" run={() => post('commands', { command: 'pause' })} />}
          <Buttons buttons={buttons} />
        </div>
      </header>
      <div class="tools">
        <Agents room={room} only={agent} choose={setAgent} />
        <input
          ref={searchBox}
          type="search"
          aria-label="Search this room"
          placeholder="Search this room"
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
      </div>
      {room.flow && (
        <p class="flow">
          <strong>Flow {room.flow.name}</strong> · {room.flow.outcome ?? room.flow.step ?? 'starting'}
        </p>
      )}
      {filtered && (
        <p class="filter" role="status">
          {items.length.toLocaleString()} of {history.items.length.toLocaleString()}
          {agent && ` from ${agent}`}
          {search && ` with “${search}”`}{' '}
          <button type="button" class="small" onClick={showAll}>
            Show all
          </button>
        </p>
      )}
      <Conversation
        key={`${agent} ${search}`}
        bot={bot}
        room={room}
        items={items}
        speaking={room.speaking.filter((turn) => search === '' && turn.agent === (agent ?? turn.agent))}
        search={search}
        empty={filtered ? 'Nothing matches.' : 'Nothing has been said yet. Write below to begin.'}
        sent={sent}
      />
      <div class="dock column">
        <div class="asks" aria-live="polite">
          {questions.map((question) => (
            <section key={question.key} class="question" aria-label="Question">
              <PanelBody {...question} />
            </section>
          ))}
        </div>
        {answer && (
          <section class={answer.failed ? 'answer failed' : 'answer'} role={answer.failed ? 'alert' : 'status'}>
            <button type="button" class="small" onClick={() => show(undefined)}>
              Dismiss
            </button>
            <PanelBody {...answer} />
          </section>
        )}
        <div class="standing" role="status" title={room.why}>
          <span class={`dot ${room.status}`} />
          <Plain text={status.join(' · ')} />
        </div>
        <Composer bot={bot} room={room} box={box} show={show} onSent={showLatest} />
      </div>
    </RoomActions.Provider>
  );
}

function save(file: Blob, download: string): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
