import type { JSX, TargetedKeyboardEvent } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { count, duration, joinWithDots } from '../../router/text/format.ts';
import type { RoomSummary, SearchResult } from '../api-types.ts';
import { ActionButton } from './components/buttons.tsx';
import { needsPerson, platformLabel, statusClass, statusLabel } from './labels.ts';
import { type BotState, newer } from './state/bot-state.ts';
import { useNow } from './state/observable.ts';
import { type SearchAnswer, useRoomSearch } from './state/room-search.ts';

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

/** Groups the rooms: those that need a person, then the open ones, then the rest, each with the latest on top. */
export function groupsOf(bot: BotState): { heading: string; rooms: RoomSummary[] }[] {
  const all = [...bot.rooms.values()].sort((a, b) => b.activeAt.localeCompare(a.activeAt));
  return [
    { heading: 'Needs you', rooms: all.filter(needsPerson) },
    { heading: 'Open', rooms: all.filter((room) => room.open && !needsPerson(room)) },
    { heading: 'Ended', rooms: all.filter((room) => !room.open && !needsPerson(room)) },
  ];
}

export function RoomList({ bot, shown }: { bot: BotState; shown: string | undefined }): JSX.Element {
  const [typed, setTyped] = useState('');
  // The words for which Enter was pressed, perhaps before their answer had come.
  const [entered, setEntered] = useState<string>();
  const box = useRef<HTMLInputElement>(null);
  const now = useNow(30_000);
  const words = typed.trim();
  const answer = useRoomSearch(bot, words);
  const found = answer && 'rooms' in answer ? answer.rooms : [];

  useEffect(() => {
    if (entered === undefined || entered !== answer?.words) return;
    setEntered(undefined);
    if (found[0]) location.hash = `#room=${found[0].id}`;
  });
  const type = (text: string): void => {
    setTyped(text);
    setEntered(undefined);
  };
  const keyDown = (event: TargetedKeyboardEvent<HTMLElement>): void => {
    const step = STEPS[event.key];
    if (event.isComposing) return;
    if (event.key === 'Enter' && event.target === box.current) setEntered(words);
    else if (event.key === 'Escape' && typed !== '') {
      // The room on show has its own use for this key.
      event.stopPropagation();
      type('');
      box.current?.focus();
    } else if (step) {
      event.preventDefault();
      const stops = [...event.currentTarget.querySelectorAll<HTMLElement>('input, a, button')];
      stops[stops.findIndex((stop) => stop === event.target) + step]?.focus();
    }
  };

  const link = (room: RoomSummary, match?: SearchResult['rooms'][number]['match']): JSX.Element => (
    <a key={room.id} href={`#room=${room.id}`} aria-current={room.id === shown ? 'page' : undefined}>
      <span class="topic">{room.card.title.slice(0, 200)}</span>
      {match && (
        <span class="match">
          <bdi>{match.name}</bdi>: <bdi>{match.text}</bdi>
        </span>
      )}
      <span class={`state ${statusClass(room)}`}>
        <span class={`dot ${statusClass(room)}`} />
        {statusLabel(room)}
      </span>
      <span>{joinWithDots(platformLabel(room), ago(now - Date.parse(room.activeAt)))}</span>
    </a>
  );
  // One flat list, so that a room keeps the keyboard's focus when it moves to another group.
  const rows =
    words === ''
      ? groupsOf(bot)
          .filter(({ rooms }) => rooms.length > 0)
          .flatMap(({ heading, rooms }) => [<h2 key={heading}>{heading}</h2>, ...rooms.map((room) => link(room))])
      : found.map((room) => link(newer(room, bot.rooms.get(room.id)), room.match));
  return (
    <nav aria-label="Rooms" onKeyDown={keyDown}>
      <input
        ref={box}
        type="search"
        aria-label="Find a room"
        placeholder="Find a room"
        value={typed}
        onInput={(event) => type(event.currentTarget.value)}
      />
      <p role="status">{words !== '' && (answer?.words === words ? answerWords(answer) : 'Searching…')}</p>
      {rows}
      {words === '' && rows.length === 0 && bot.connection === 'live' && <p class="nothing">No rooms yet.</p>}
      {/* If that fails, so has the stream, and the page says so. */}
      {words === '' && bot.mayHaveOlder && (
        <ActionButton label="Show older rooms" run={() => bot.showOlder().catch(() => {})} />
      )}
    </nav>
  );
}

function answerWords(answer: SearchAnswer): string {
  if ('error' in answer) return answer.error;
  const { rooms, more } = answer;
  if (rooms.length === 0) return 'No room has all of those words.';
  const rest = more > 0 ? `, and ${more} more. Add a word to narrow the list.` : '';
  return count(rooms.length, 'room') + rest;
}

function ago(ms: number): string {
  return ms < 120_000 ? 'now' : duration(ms);
}
