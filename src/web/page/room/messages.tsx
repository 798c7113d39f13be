import type { JSX, RenderableProps } from 'preact';
import { useMemo } from 'preact/hooks';
import { OF_JUDGE } from '../../../router/race/state.ts';
import { CHECKLIST_MARKS } from '../../../router/text/checklist.ts';
import { duration, joinWithDots } from '../../../router/text/format.ts';
import type { Notice, RoomMessage, RoomSummary } from '../../api-types.ts';
import { BotMessageBody } from '../components/buttons.tsx';
import { Code, Folded, Markdown, Plain, Streamed } from '../components/text.tsx';
import { timeLabel } from '../labels.ts';
import type { BotState } from '../state/bot-state.ts';
import { useNow, useObservable } from '../state/observable.ts';
import type { ConversationItem } from '../state/room-history.ts';
import { FileButtons } from './file-buttons.tsx';

type Turn = RoomSummary['speaking'][number];

/** An agent that has lost its seat has no tint, and is grey. */
export function tintOf({ agents }: RoomSummary, name: string): string {
  return `tint${agents.find((agent) => agent.name === name)?.tint ?? ''}`;
}

export function ItemView({ item, tint }: { item: ConversationItem; tint: string }): JSX.Element {
  return useMemo(() => {
    if (item.type === 'notice') return <NoticeView notice={item} />;
    if (item.type === 'message' && item.attempt !== undefined) return <AttemptMessage message={item} />;
    if (item.type === 'message' && item.from !== 'room') return <MessageView message={item} tint={tint} />;
    // People are told these things in a notice too, so the detail is folded away.
    return (
      <details class={`note ${item.type}`}>
        <summary class={item.type === 'failure' ? 'problem' : undefined}>
          {item.type === 'failure'
            ? `A turn of ${item.name} failed: ${item.reason.replaceAll('-', ' ')}`
            : 'What Roomful told the agents'}
        </summary>
        <Folded text={item.text} as={Code} />
      </details>
    );
  }, [item, tint]);
}

export function RunningTurn({ bot, room, turn }: { bot: BotState; room: RoomSummary; turn: Turn }): JSX.Element {
  useObservable(bot.liveTurns);
  const elapsed = duration(useNow(1000) - Date.parse(turn.startedAt));
  const live = bot.liveTurns.of(room.id, turn.turn);
  const awaited = room.approvals.some((approval) => approval.turn === turn.turn)
    ? 'an approval'
    : turn.asking && 'an answer';
  const name = room.agents.find((agent) => agent.name === turn.agent)?.displayName ?? turn.agent;
  const writing = live?.text ? 'Writing' : 'Working';
  const activity = live?.tool ? <code>{live.tool}</code> : writing;
  const beside = (
    <>
      <span>{elapsed}</span>
      {turn.attempt !== undefined && (
        <span class="tag">{turn.attempt === OF_JUDGE ? 'ranking the attempts' : `attempt ${turn.attempt}`}</span>
      )}
    </>
  );
  return (
    <MessageFrame class={`live ${tintOf(room, turn.agent)}`} name={name} beside={beside}>
      {live?.text && turn.attempt === undefined && <Streamed text={live.text} />}
      {live?.checklist && (
        <ul class="checklist" aria-label="Checklist">
          {live.checklist.map(({ text, status }, index) => (
            <li key={index} class={status}>
              {CHECKLIST_MARKS[status]} <bdi>{text}</bdi>
            </li>
          ))}
        </ul>
      )}
      <footer>
        {!awaited && <span class="dot working" />}
        {awaited ? `Waiting for ${awaited}` : activity}
      </footer>
    </MessageFrame>
  );
}

function MessageView({ message, tint }: { message: RoomMessage; tint: string }): JSX.Element {
  const { from, name, displayName, at, text, aside, files, ping, next, footer, deleted } = message;
  const isAgent = from === 'agent';
  const footerText = joinWithDots(
    deleted && 'This message was deleted.',
    ping && ping.length > 0 && `→ ${ping.map((person) => `@${person}`).join(', ')}`,
    footer ?? (next && next.length > 0 && `→ ${next.join(', ')}`),
    files && files.length > 0 && `Attached: ${files.join(', ')}`,
  );
  const tag = from === 'context' ? 'context' : aside && 'aside';
  const beside = (
    <>
      <time dateTime={at}>{timeLabel(at)}</time>
      {tag && <span class="tag">{tag}</span>}
    </>
  );
  return (
    <MessageFrame class={isAgent ? tint : from} name={displayName ?? name} beside={beside}>
      <Folded text={text} as={isAgent ? Markdown : Plain} />
      {footerText && <footer>{footerText}</footer>}
    </MessageFrame>
  );
}

/** What was said in a race is no part of the conversation, and the other agents do not read it. */
function AttemptMessage({ message }: { message: RoomMessage }): JSX.Element {
  const { from, name, text, attempt, cutOff, footer } = message;
  const said = from === 'room' ? `What Roomful told attempt ${attempt}` : `What ${name} said in attempt ${attempt}`;
  return (
    <details class="note attempt">
      <summary>
        {joinWithDots(attempt === OF_JUDGE ? 'What the judge said' : said, cutOff && 'cut off', footer)}
      </summary>
      <Folded text={text} as={from === 'room' ? Code : Markdown} />
    </details>
  );
}

function MessageFrame(props: RenderableProps<{ class: string; name: string; beside: JSX.Element }>): JSX.Element {
  return (
    <article class={`speech ${props.class}`}>
      <span class="avatar" aria-hidden="true">
        {/[\p{L}\p{N}]/u.exec(props.name)?.[0].toUpperCase()}
      </span>
      <div>
        <header>
          <bdi class="name">{props.name}</bdi>
          {props.beside}
        </header>
        {props.children}
      </div>
    </article>
  );
}

function NoticeView({ notice }: { notice: Notice }): JSX.Element {
  return (
    <article class="note">
      <BotMessageBody {...notice} />
      {notice.file && <FileButtons notice={notice.id} name={notice.file} />}
    </article>
  );
}
