import type { APIPoll, APIPollAnswer, APIPollMedia, APIPollResults } from 'discord.js';
import { z } from 'zod';
import { type EveryField, notRead } from '../../schemas.ts';
import { Emoji, emojiText, inBrackets, type Reading, Text } from './reading.ts';

export const PollMedia = z.object({ text: Text, emoji: Emoji } satisfies EveryField<APIPollMedia>);
export const PollAnswer = z.object({
  answer_id: z.number(),
  poll_media: PollMedia,
} satisfies EveryField<APIPollAnswer>);
export const PollResults = z.object({
  is_finalized: z.boolean(),
  answer_counts: z.array(z.object({ id: z.number(), count: z.number() })),
} satisfies EveryField<APIPollResults>);

export const Poll = z.object({
  question: PollMedia,
  answers: z.array(PollAnswer),
  allow_multiselect: z.boolean().nullish(),
  expiry: Text,
  results: PollResults.nullish(),
  ...notRead('layout_type'),
} satisfies EveryField<APIPoll>);

export function readPoll(reading: Reading, part: unknown): void {
  reading.each([part], Poll, 'a poll', ({ question, answers, allow_multiselect: several, expiry, results }) => {
    const state = results?.is_finalized ? 'closed' : expiry && `open until ${expiry}`;
    const notes = [several && 'several answers allowed', state].filter(Boolean).join(', ');
    reading.line('A poll asks:', emojiText(question.emoji), question.text, inBrackets(notes));
    for (const { answer_id: answer, poll_media: media } of answers) {
      // Without results the count is unknown. With them, an answer that is not listed has no votes.
      const votes = results && `votes: ${results.answer_counts.find(({ id }) => id === answer)?.count ?? 0}`;
      reading.line('-', emojiText(media.emoji), media.text, inBrackets(votes));
    }
  });
}
