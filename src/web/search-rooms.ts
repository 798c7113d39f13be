import { searchWords } from '../rooms/search/words.ts';
import type { Services } from '../rooms/services.ts';
import type { SearchResult } from './api-types.ts';
import { refuse } from './auth.ts';
import { summarize } from './responses.ts';

/** Searches every room. `signal` aborts when the caller has gone, as the page does when more is typed. */
export async function searchRooms(
  { searcher }: Services,
  typed: string,
  limit: number,
  signal: AbortSignal,
): Promise<SearchResult> {
  const words = searchWords(typed);
  if ('error' in words) return refuse(400, words.error);
  const search = { words, signal };
  try {
    const { rooms, more } = await searcher.read(await searcher.matches(search), search, limit);
    return { rooms: rooms.map((room) => ({ ...summarize(room), match: room.excerpt })), more };
  } catch (error) {
    if (signal.aborted) refuse(400, 'The search was cancelled.');
    throw error;
  }
}
