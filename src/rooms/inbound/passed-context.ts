import { type Attachment, type ContextMessage, type Message, NOT_PASSED_ON } from '../../router/model/chat.ts';
import type { BotMessage } from '../../router/model/views.ts';
import type { PlatformDeps } from '../platform-deps.ts';
import { runContextMiddleware } from './middleware.ts';
import type { FoundMessage } from './quotes.ts';

const MAX_FILES = 10;
/** Together half of a prompt, so that what others wrote cannot push out a request that is still unread. */
const CHARACTERS = { matters: 100_000, background: 50_000 };

/** What agents are given beside a person's message, whose `leftOut` now also names the messages that could not be read. */
export interface Gathered {
  message: Message;
  context: ContextMessage[];
  /** For the person, if a plugin failed. */
  warning?: BotMessage;
}

/** A message that `matters` goes before the background within the limits, and the person is told what it lacks. */
export type Candidate = FoundMessage & { withFiles: boolean; matters: boolean };

/** A message that the person pointed at. The preview of a web page is only background, as agents have its address. */
export function pointedAt(found: FoundMessage): Candidate {
  const isPage = found.quoted?.how === 'link' && found.quoted.source === undefined;
  return { ...found, withFiles: true, matters: !isPage };
}

/** Fits messages into the limits on files and text, writes what is missing into each, and runs the plugins. */
export async function passOn(
  { services }: PlatformDeps,
  message: Message,
  all: Candidate[],
  unread: string[],
): Promise<Gathered> {
  const [main, background] = [all.filter(({ matters }) => matters), all.filter(({ matters }) => !matters)];
  const files = [...background, ...main].flatMap(({ withFiles, attachments = [] }) => (withFiles ? attachments : []));
  const fetched = new Set(files.slice(-MAX_FILES));
  const longest = {
    main: longestWithin(main, CHARACTERS.matters),
    other: longestWithin(background, CHARACTERS.background),
  };
  const messages = all.map((each) => fitted(each, fetched, each.matters ? longest.main : longest.other));
  const leftOut = [...(message.leftOut ?? []), ...unread];
  return { message: { ...message, leftOut }, ...(await runContextMiddleware(services, messages)) };
}

export function withWarning(answer: BotMessage | undefined, warning: BotMessage | undefined): BotMessage | undefined {
  return answer && warning ? { ...answer, text: `${warning.text}\n${answer.text}` } : (answer ?? warning);
}

/** The length to cut texts at, so that together they fit. */
function longestWithin(messages: Candidate[], characters: number): number {
  const lengths = messages.map(({ text }) => text.length).sort((a, b) => a - b);
  let left = characters;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return Infinity;
}

function fitted(candidate: Candidate, fetched: Set<Attachment>, longest: number): ContextMessage {
  const { id, place, at, author, quoted, text, attachments = [], leftOut = [], matters } = candidate;
  const isCut = text.length > longest;
  const missing = [
    ...(isCut ? ['the end of a long message'] : []),
    ...leftOut,
    ...attachments.filter((file) => !fetched.has(file)).map(({ name }) => `the file "${name}"`),
  ];
  // A description goes into the text, where plugins see it and agents are told not to trust it.
  const described = attachments.flatMap(({ name, description }) =>
    description ? [`[The file "${name}" is described as: ${description}]`] : [],
  );
  const lines = [
    isCut ? opening(text, longest) : text,
    ...described,
    ...missing.map((part) => `${NOT_PASSED_ON} ${part}]`),
  ];
  return {
    id,
    place,
    at,
    author,
    quoted,
    text: lines.filter(Boolean).join('\n'),
    attachments: attachments.filter((file) => fetched.has(file)).map((file) => ({ ...file, description: undefined })),
    leftOut: matters ? missing : [],
  };
}

/** Cuts between words, so that no secret is halved before it is masked. */
function opening(text: string, length: number): string {
  const kept = text.slice(0, length);
  const space = Math.max(kept.lastIndexOf(' '), kept.lastIndexOf('\n'));
  return space > length / 2 ? kept.slice(0, space) : kept.toWellFormed();
}
