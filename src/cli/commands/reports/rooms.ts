import { CommandError, messageOf } from '../../../base/errors.ts';
import { commandHint, type Invocation } from '../../../base/invocation.ts';
import type { Mask } from '../../../base/secrets/mask.ts';
import { escapeTerminal } from '../../../base/terminal.ts';
import { openStoreToRead, storeName } from '../../../bot/open-store.ts';
import { loadSetup } from '../../../config/load.ts';
import { textTable } from '../../../export/table.ts';
import { shorten } from '../../../platforms/cut-text.ts';
import { RoomSearch } from '../../../rooms/search/room-search.ts';
import { searchWords } from '../../../rooms/search/words.ts';
import { LOCAL, placeKey } from '../../../router/model/chat.ts';
import { count, dollars, total, utcTime } from '../../../router/text/format.ts';
import { spentBy } from '../../../router/turns/spending.ts';
import type { ListedRoom, Store } from '../../../store/store.ts';
import { printError } from '../../print-error.ts';

const RECENT = 20;
const HEADER = ['ROOM', 'STATE', 'LAST ACTIVE', 'TURNS', 'COST', 'PLACE', 'TOPIC'];

/** Prints the table of rooms alone on standard output, so that it can be piped. */
export async function rooms(invocation: Invocation, typed: string, { all = false }: { all?: boolean }): Promise<void> {
  if (typed.trim() !== '') return findRooms(invocation, typed, all);
  const setup = loadSetup(invocation.env, invocation.configFile);
  const { mask } = setup;
  const store = await openStoreToRead(setup);
  const rows: string[][] = [];
  let more = false;
  try {
    for await (const room of store?.rooms() ?? []) {
      more = !all && rows.length === RECENT;
      if (more) break;
      rows.push(rowOf(room, mask));
    }
    if (store && more) for (const room of await olderOpenRooms(store, rows)) rows.push(rowOf(room, mask));
  } finally {
    await store?.close();
  }
  if (rows.length === 0) return printError(`There are no rooms in ${storeName(setup)}.`);
  process.stdout.write(textTable([HEADER, ...rows]));
  if (more)
    printError(`Older rooms that have ended are left out. ${commandHint(invocation, 'rooms --all')} lists them.`);
}

async function findRooms(invocation: Invocation, typed: string, all: boolean): Promise<void> {
  const words = searchWords(typed);
  if ('error' in words) throw new CommandError(words.error);
  const search = { words };
  const setup = loadSetup(invocation.env, invocation.configFile);
  const { mask } = setup;
  const store = await openStoreToRead(setup);
  if (!store) return printError(`There are no rooms in ${storeName(setup)}.`);
  const onDamage = (room: string, error: unknown): void =>
    printError(`Room ${room} cannot be read (${messageOf(error)}), so it is left out.`);
  const roomSearch = new RoomSearch({ store, mask, onDamage });
  const { rooms: found, more } = await roomSearch
    .matches(search)
    .then((matches) => roomSearch.read(matches, search, all ? Infinity : RECENT))
    .finally(() => store.close());
  if (found.length === 0) return printError(`No room in ${storeName(setup)} has all of those words.`);
  const rows = found.map(({ state, excerpt }) => [
    ...rowOf({ id: state.id, state }, mask),
    excerpt ? `${excerpt.name}: ${excerpt.text}` : '',
  ]);
  process.stdout.write(textTable([[...HEADER, 'MATCH'], ...rows]));
  if (more > 0) printError(`${count(more, 'more room')}. Add a word to narrow the list, or --all to see every one.`);
}

async function olderOpenRooms(store: Store, listed: string[][]): Promise<ListedRoom[]> {
  const ids = (await store.allActive()).filter((id) => !listed.some(([shown]) => shown === id)).reverse();
  const found = await Promise.all(ids.map((id) => store.room(id)));
  return found.flatMap((room) => (room && ('damage' in room || room.state.open) ? [room] : []));
}

function rowOf(room: ListedRoom, mask: Mask): string[] {
  const line = (text: string): string => escapeTerminal(mask(text).replace(/\s+/g, ' '));
  if ('damage' in room) return [room.id, 'damaged', '-', '-', '-', '-', line(room.damage)];
  const { open, activeAt, place, topic } = room.state;
  const { turns, usd, unpriced, unreported, cutOff } = total(spentBy(room.state));
  const unknown = unpriced + unreported + cutOff > 0;
  const cost = usd > 0 ? `${dollars(usd)}${unknown ? '+' : ''}` : unknown ? '?' : '-';
  return [
    room.id,
    open ? 'open' : 'ended',
    utcTime(activeAt),
    String(turns),
    cost,
    // A local room's channel is a hash that nobody has seen.
    place.platform === LOCAL ? LOCAL : line(placeKey(place)),
    shorten(line(topic), 60),
  ];
}
