import type { Batch, RoomEvent } from '../events.ts';
import { wordsInEdits } from '../findings/edits.ts';
import { asOneLine, asQuotation, showInvisible } from '../text/invisible-characters.ts';
import { CUT_OFF } from '../turns/cut-off-reply.ts';
import { isNotPassed } from '../turns/file-posts.ts';
import { isUnknownNames } from '../turns/posts.ts';

const MARK = '[deleted]';
/** A shorter text is found in other messages by chance, and so is what people say all the time. */
const SHORTEST_QUOTE = 8;
const EVERYDAY =
  /^(?:(?:continue|proceed|approved|go ahead|carry on|keep going|try again|thank you|looks good|sounds good|please|yes|ok)[\s,.!?]*)+$/i;
/** Keeps the search for half a quote linear in a text that repeats itself. */
const MOST_OPENINGS = 100;
/** The fields in which an agent, or the bot, may repeat a message. */
const PROSE = ['text', 'markdown', 'title', 'code', 'detail', 'unwritten', 'why', 'covers', 'reason'];
/** More such fields, whose names mean something else in other events. */
const MORE_PROSE: Partial<Record<RoomEvent['type'], string[]>> = {
  requested: ['action'],
  audit: ['action'],
  'file-held': ['source'],
  inquired: ['label', 'description', 'header', 'intro'],
  owed: ['label'],
  work: ['message', 'summary'],
  race: ['message', 'summary'],
  attempt: ['message', 'summary'],
  task: ['message', 'summary'],
};

/**
 * Takes one entry out of a room's batches, which must be given oldest first. Store the results newest first: it learns
 * what to look for from the older ones, so a redaction that was cut off can then be run again.
 */
export class Redaction {
  readonly #entry: number;
  /** Each text that the entry has had, and the typed and the pasted part of the first. */
  readonly #texts = new Set<string>();
  /** Every form in which those texts may be repeated, the longest first. */
  #quotes: string[] = [];
  readonly #fetches = new Set<number>();

  constructor(entry: number) {
    this.#entry = entry;
  }

  /** Returns the batch without the entry, or `undefined` if it held none of it. */
  of(batch: Batch): Batch | undefined {
    for (const event of batch.events) this.#learn(event);
    const said = batch.events.some((event) => event.type === 'said' && event.entry.n === this.#entry);
    const fetched = batch.events.some((event) => event.type === 'task-done' && this.#fetches.has(event.task));
    const isAbout = (text: string): boolean =>
      (said && isUnknownNames(text)) || ((said || fetched) && isNotPassed(text));
    // A note is repeated by each later form of its progress message.
    for (const event of batch.events)
      if (event.type === 'noted' && isAbout(event.note.text)) this.#add(event.note.text);
    const events = batch.events.map((event) => this.#withoutQuotes(this.#withoutCopies(event, said, isAbout)));
    return JSON.stringify(events) === JSON.stringify(batch.events) ? undefined : { ...batch, events };
  }

  #learn(event: RoomEvent): void {
    if (event.type === 'said' && event.entry.n === this.#entry) {
      const { text, pasted } = event.entry;
      for (const part of pasted ? [text, text.slice(0, -pasted), text.slice(-pasted)] : [text]) this.#add(part);
      for (const words of wordsInEdits(text)) this.#add(words);
    } else if (event.type === 'opened' && event.topicFrom === this.#entry) this.#add(event.topic);
    else if (event.type === 'amended' && event.entry === this.#entry && event.change !== 'deleted')
      this.#add(event.change.text);
    else if (event.type === 'task' && event.task.op === 'fetch' && event.task.entry === this.#entry)
      this.#fetches.add(event.task.id);
  }

  #add(text = ''): void {
    if (text.trim() === '') return;
    this.#texts.add(text.trim());
    const forms = [...this.#texts].filter(isDistinctive).flatMap(formsOf);
    this.#quotes = [...new Set(forms)].sort((a, b) => b.length - a.length);
  }

  /** `said` is true in the batch that took the message in. `isAbout` knows the bot's notes that name parts of it. */
  #withoutCopies(event: RoomEvent, said: boolean, isAbout: (text: string) => boolean): RoomEvent {
    switch (event.type) {
      case 'opened':
      case 'titled':
        return this.#texts.has(event.topic.trim()) ? { ...event, topic: '' } : event;
      case 'said': {
        const { n, from, text } = event.entry;
        if (n === this.#entry) return { ...event, entry: { ...event.entry, text: '', pasted: undefined } };
        return from === 'room' && isAbout(text) ? { ...event, entry: { ...event.entry, text: MARK } } : event;
      }
      case 'amended':
        return event.entry === this.#entry && event.change !== 'deleted' ? { ...event, change: {} } : event;
      case 'task': {
        const { task } = event;
        if (task.op === 'fetch' && task.entry === this.#entry) return { ...event, task: { ...task, attachments: [] } };
        if (task.op !== 'commit') return event;
        const subject = [...this.#texts].map(oldSubjectOf).find((each) => task.message.startsWith(`${each}\n`));
        return subject
          ? { ...event, task: { ...task, message: oldSubjectOf('') + task.message.slice(subject.length) } }
          : event;
      }
      case 'inquiry':
      case 'turn-told': {
        const blank = (_: string, value: { entry?: number; text?: string } | null): unknown =>
          value?.entry === this.#entry && value.text ? { ...value, text: MARK } : value;
        return JSON.parse(JSON.stringify(event, blank)) as RoomEvent;
      }
      case 'owed': {
        const item = event.errand;
        if (item.op === 'settle' && item.quotes === this.#entry)
          return { ...event, errand: { ...item, panel: { ...item.panel, text: MARK } } };
        if (item.op !== 'post') return event;
        const { view } = item;
        if (view.kind === 'card' && this.#texts.has(view.title?.trim() ?? ''))
          return { ...event, errand: { ...item, view: { ...view, title: MARK } } };
        // An agent's checklist, tool and text are cut short here, so a quote in them could not be found.
        if (view.kind === 'progress' && view.buttons && this.#texts.size > 0)
          return { ...event, errand: { ...item, view: { ...view, text: 'Working', code: undefined } } };
        if (view.kind === 'notice' && ((said && item.echo) || isAbout(view.text)))
          return { ...event, errand: { ...item, view: { ...view, text: MARK } } };
        return event;
      }
      default:
        return event;
    }
  }

  /** Blanks quotes of the entry. Other people's messages stay, even where they say the same. */
  #withoutQuotes(event: RoomEvent): RoomEvent {
    const quotes = this.#quotes;
    const theirs =
      event.type === 'amended' ||
      (event.type === 'said' && ['person', 'context'].includes(event.entry.from) && !event.entry.quoted);
    // Something waits for exactly this host.
    const isHost =
      event.type === 'requested'
        ? event.request.request.kind === 'host'
        : event.type === 'granted' && event.grant.covers.startsWith('["host"');
    if (quotes.length === 0 || theirs || isHost) return event;
    const fields = event.type === 'turn-ended' ? ['message'] : [...PROSE, ...(MORE_PROSE[event.type] ?? [])];
    const erase = (text: string, quote: string): string =>
      isCutOff(event) ? withoutOpening(withoutQuote(text, quote), quote) : withoutQuote(text, quote);
    const replacer = (key: string, value: unknown): unknown =>
      typeof value === 'string' && fields.includes(key) ? quotes.reduce(erase, value) : value;
    return JSON.parse(JSON.stringify(event, replacer)) as RoomEvent;
  }
}

/** A text as a request may repeat it, also as the lines of a diff or a quotation, and as its question and its grant then store that. */
function formsOf(text: string): string[] {
  return ['', '+', '-', ' ', '> '].flatMap((mark) => {
    const lines = text.replaceAll('\n', `\n${mark}`);
    const shown = showInvisible(lines);
    return [lines, shown, asOneLine(shown), asQuotation(shown), JSON.stringify(lines).slice(1, -1)];
  });
}

/** Format 1 made a commit's subject from the room's topic in this way, and stored it with the task. */
function oldSubjectOf(topic: string): string {
  const line = /[^\s#].*/.exec(topic)?.[0].trim() ?? 'Work from a Roomful room';
  return line.length <= 72 ? line : `${line.slice(0, 72).replace(/\s*\S*$/, '')}…`;
}

function isDistinctive(quote: string): boolean {
  return quote.length >= SHORTEST_QUOTE && !EVERYDAY.test(quote);
}

function isCutOff(event: RoomEvent): boolean {
  if (event.type === 'said') return event.entry.cutOff === true;
  const view = event.type === 'owed' && event.errand.op === 'post' ? event.errand.view : undefined;
  return view?.kind === 'reply' && view.footer === CUT_OFF;
}

/** A text that was cut off may end in the middle of a quote. */
function withoutOpening(text: string, quote: string): string {
  const opening = quote.slice(0, SHORTEST_QUOTE);
  let at = text.indexOf(opening, text.length - quote.length);
  for (let tries = 0; at >= 0 && tries < MOST_OPENINGS; tries++, at = text.indexOf(opening, at + 1))
    if (quote.startsWith(text.slice(at))) return text.slice(0, at) + MARK;
  return text;
}

/** Blanks a quote in a text. A one-word quote stays where it is part of a longer word. */
export function withoutQuote(text: string, quote: string): string {
  if (!isDistinctive(quote)) return text;
  return text.replaceAll(/^[a-z]{1,30}$/i.test(quote) ? new RegExp(`(?<![a-z])${quote}(?![a-z])`, 'g') : quote, MARK);
}
