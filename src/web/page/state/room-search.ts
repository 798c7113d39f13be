import { useEffect, useState } from 'preact/hooks';
import { sleep, systemClock } from '../../../base/clock.ts';
import type { SearchResult } from '../../api-types.ts';
import { errorText } from './api-client.ts';
import type { BotState } from './bot-state.ts';

const TYPING_PAUSE_MS = 200;

/** The bot's answer to a search for `words`. */
export type SearchAnswer = { words: string } & (SearchResult | { error: string });

/** Searches all rooms once typing has paused. Until the bot answers, this is the answer to the words before. */
export function useRoomSearch(bot: BotState, words: string): SearchAnswer | undefined {
  const [answer, setAnswer] = useState<SearchAnswer>();
  useEffect(() => {
    if (words === '') return setAnswer(undefined);
    const outdated = new AbortController();
    const { signal } = outdated;
    void sleep(systemClock, TYPING_PAUSE_MS, signal)
      .then(() => bot.api.json<SearchResult>(`/rooms?${new URLSearchParams({ search: words })}`, { signal }))
      .catch((error: unknown) => ({ error: errorText(error) }))
      .then((result) => signal.aborted || setAnswer({ words, ...result }));
    return () => outdated.abort();
  }, [bot, words, bot.connection]);
  return answer;
}
