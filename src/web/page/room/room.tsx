import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { BotMessage } from '../../../router/model/views.ts';
import { BotMessageBody, type ButtonActions, RoomActions } from '../components/buttons.tsx';
import { scrollBox } from '../components/click-delay.ts';
import { Plain } from '../components/text.tsx';
import { statusClass } from '../labels.ts';
import { errorText } from '../state/api-client.ts';
import type { BotState } from '../state/bot-state.ts';
import { useObservable, useWindowEvent } from '../state/observable.ts';
import { filterItems, RoomHistory } from '../state/room-history.ts';
import { AgentFilter } from './agent-filter.tsx';
import { Composer } from './composer.tsx';
import { Conversation } from './conversation.tsx';
import { Findings } from './findings.tsx';
import { RoomHeader } from './header.tsx';
import { RaceProgress } from './race.tsx';
import { ReasonDialog } from './reason-dialog.tsx';

export type PrivateReply = Omit<BotMessage, 'kind'> & { failed?: boolean };

/** A table of figures, such as the scoreboard, has a header in capitals. Wrapped, its columns could not be told apart. */
function answerClass({ failed, code = '' }: PrivateReply): string {
  if (failed) return 'answer failed';
  return /^[A-Z]+(?: {2,}[A-Z]+)+\n/.test(code) ? 'answer figures' : 'answer';
}

export function RoomView({ bot, id }: { bot: BotState; id: string }): JSX.Element {
  const history = useMemo(() => new RoomHistory(bot, id), [bot, id]);
  useObservable(history);
  useEffect(() => {
    const unmounted = new AbortController();
    void history.follow(unmounted.signal);
    return () => unmounted.abort();
  }, [history]);

  const [typed, setTyped] = useState('');
  const [agent, setAgent] = useState<string>();
  const [answer, show] = useState<PrivateReply>();
  const [sent, setSent] = useState(0);
  const box = useRef<HTMLTextAreaElement>(null);
  const searchBox = useRef<HTMLInputElement>(null);
  const questionBox = useRef<HTMLDivElement>(null);
  const search = typed.trim();
  const items = useMemo(() => filterItems(history.items, search, agent), [history.items, search, agent]);

  const showAll = (): void => {
    setTyped('');
    setAgent(undefined);
  };
  const showLatest = (): void => {
    showAll();
    setSent((n) => n + 1);
  };
  const failed = (error: unknown): void => show({ text: errorText(error), failed: true });
  const post = async (path: string, body: object): Promise<void> => {
    const byKeyboard = document.activeElement?.matches(':focus-visible');
    await bot.post(`/rooms/${id}/${path}`, body).then((result) => {
      show(result.answer);
      showLatest();
      // The button is about to go.
      if (byKeyboard) box.current?.focus();
    }, failed);
  };
  const actions = useMemo<ButtonActions>(
    () => ({
      answer: (action) => post('answers', { action }),
      file: (notice) => bot.api.blob(`/rooms/${id}/files/${notice}`).catch(failed),
    }),
    [bot, id],
  );
  useWindowEvent('keydown', (event) => {
    if (document.querySelector('dialog[open]') || event.isComposing) return;
    if (event.key === 'Escape') return answer ? show(undefined) : showAll();
    if (event.key !== '/' || event.ctrlKey || event.metaKey) return;
    if (document.activeElement?.matches('input, textarea')) return;
    event.preventDefault();
    searchBox.current?.focus();
  });

  const { room, questions } = history;
  // A new question is read from its start, however far the last one was scrolled.
  useLayoutEffect(() => {
    if (questionBox.current) scrollBox(questionBox.current, 0);
  }, [questions[0]?.key]);
  if (!room) {
    return (
      <div class="welcome">
        <p role="status">{history.missing ? 'There is no such room.' : 'Loading…'}</p>
        <a href="#rooms">All rooms</a>
      </div>
    );
  }
  const filtered = search !== '' || agent !== undefined;
  return (
    <RoomActions.Provider value={actions}>
      <RoomHeader room={room} pause={() => post('commands', { command: 'pause' })} />
      <div class="tools">
        <AgentFilter room={room} only={agent} choose={setAgent} />
        <label class="search">
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path d="M11 6.5a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0M10 10l4.5 4.5" />
          </svg>
          <input
            ref={searchBox}
            type="search"
            aria-label="Search this room"
            placeholder="Search this room"
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
        </label>
      </div>
      {room.flow && (
        <p class="flow">
          <strong>Flow {room.flow.name}</strong> · {room.flow.outcome ?? room.flow.step ?? 'starting'}
        </p>
      )}
      {room.race && <RaceProgress race={room.race} />}
      {room.findings && <Findings findings={room.findings} />}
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
        key={`${agent} ${filtered}`}
        bot={bot}
        room={room}
        items={items}
        speaking={room.speaking.filter((turn) => search === '' && turn.agent === (agent ?? turn.agent))}
        search={search}
        empty={filtered ? 'Nothing matches.' : 'Nothing has been said yet. Write below to begin.'}
        sent={sent}
      />
      <div class="dock column">
        <div class="asks" ref={questionBox} aria-live="polite">
          {questions.map((question) => (
            <section key={question.key} class="question" aria-label="Question">
              <BotMessageBody {...question} />
            </section>
          ))}
        </div>
        {answer?.form && <ReasonDialog bot={bot} room={id} form={answer.form} onClose={() => show(undefined)} />}
        {answer && !answer.form && (
          <section class={answerClass(answer)} role={answer.failed ? 'alert' : 'status'}>
            <button type="button" class="small" onClick={() => show(undefined)}>
              Dismiss
            </button>
            <BotMessageBody {...answer} />
          </section>
        )}
        <div class="standing" role="status" title={room.why}>
          <span class={`dot ${statusClass(room)}`} />
          <Plain text={room.card.text.split('\n').slice(1).join(' · ')} />
        </div>
        <Composer bot={bot} room={room} box={box} show={show} onSent={showLatest} />
      </div>
    </RoomActions.Provider>
  );
}
