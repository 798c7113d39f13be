import { setImmediate } from 'node:timers/promises';
import type { SearchEntry } from '../../store/search-index.ts';
import type { Store } from '../../store/store.ts';

/** Other rooms run between two pages, so a page is about a millisecond's work. */
const PAGE = 32;
/** Each page takes two round trips to Redis, which would add up to most of a second. */
const PAGES_AHEAD = 4;

interface IndexPage {
  ids: string[];
  /** None for a room whose log has to be read. */
  entries: (SearchEntry | undefined)[];
}

/** Yields every room's entry, the last opened first. */
export async function* readIndex(store: Store): AsyncGenerator<IndexPage> {
  const reading: Promise<IndexPage>[] = [];
  const read = async (ids: string[]): Promise<IndexPage> => ({
    ids,
    // A damaged part of the database then costs only the rooms that are stored there.
    entries: await store.searchIndex.current(ids).catch(() => []),
  });
  const page: string[] = [];
  for await (const id of store.roomIds()) {
    if (page.push(id) < PAGE) continue;
    await setImmediate();
    reading.push(read(page.splice(0)));
    for (const ready of reading.splice(0, reading.length - PAGES_AHEAD)) yield await ready;
  }
  if (page.length > 0) reading.push(read(page));
  for (const ready of reading) yield await ready;
}
