import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { duration, joinWithDots } from '../../router/text/format.ts';
import type { RoomSummary } from '../api-types.ts';
import { ActionButton } from './components/buttons.tsx';
import { needsPerson, placeLabel, platformLabel, statusClass, statusLabel } from './labels.ts';
import type { BotState } from './state/bot-state.ts';
import { useNow } from './state/observable.ts';
import { searchPattern } from './state/room-history.ts';

/** The search box shows from this many rooms on. */
const SEARCH_FROM = 8;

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
  const [search, setSearch] = useState('');
  const now = useNow(30_000);
  const wanted = searchPattern(search.trim());
  const matches = (room: RoomSummary): boolean =>
    [room.card.title, placeLabel(room), ...room.agents.map(({ name }) => name)].some(
      (text) => text.search(wanted) >= 0,
    );
  const groups = groupsOf(bot)
    .map(({ heading, rooms }) => ({ heading, rooms: rooms.filter(matches) }))
    .filter(({ rooms }) => rooms.length > 0);
  // One flat list, so that a room keeps the keyboard's focus when it moves to another group.
  const rows = groups.flatMap(({ heading, rooms }) => [
    <h2 key={heading}>{heading}</h2>,
    ...rooms.map((room) => (
      <a key={room.id} href={`#room=${room.id}`} aria-current={room.id === shown ? 'page' : undefined}>
        <span class="topic">{room.card.title.slice(0, 200)}</span>
        <span class={`state ${statusClass(room)}`}>
          <span class={`dot ${statusClass(room)}`} />
          {statusLabel(room)}
        </span>
        <span>{joinWithDots(platformLabel(room), ago(now - Date.parse(room.activeAt)))}</span>
      </a>
    )),
  ]);
  return (
    <nav aria-label="Rooms">
      {bot.rooms.size >= SEARCH_FROM && (
        <input
          type="search"
          aria-label="Find a room"
          placeholder="Find a room"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      )}
      {rows}
      {rows.length === 0 && bot.connection === 'live' && <p class="nothing">No rooms{search === '' && ' yet'}.</p>}
      {/* If that fails, so has the stream, and the page says so. */}
      {bot.mayHaveOlder && <ActionButton label="Show older rooms" run={() => bot.showOlder().catch(() => {})} />}
    </nav>
  );
}

function ago(ms: number): string {
  return ms < 120_000 ? 'now' : duration(ms);
}
