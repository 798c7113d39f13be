import type { AgentEvent } from '../../agents/agent.ts';
import { refusal } from '../../agents/failures.ts';
import { LONGEST_REPLY } from '../../router/model/agent.ts';
import { readMarkers } from '../../router/text/markers.ts';

export interface ReplyOptions {
  emit: (event: AgentEvent) => void;
  fail: (error: unknown) => void;
}

/** Builds a turn's reply from a CLI's messages, which may be restarted, cut short by steering, or only commentary. */
export class StreamedReply {
  /** Once set, nothing more is reported. */
  protected closed = false;
  readonly #options: ReplyOptions;
  #finished = '';
  #draft = '';
  #needsBreak = false;
  /** Whether the draft is shown only until there is new text to replace it. */
  #abandoned = false;
  /** The length of the finished text when the turn was last steered. */
  #steeredAt = 0;
  /** The length of the finished text where commentary begins. */
  #commentaryAt: number | undefined;

  constructor(options: ReplyOptions) {
    this.#options = options;
  }

  get text(): string {
    const text = this.#finished + this.#draft;
    return this.#steeredAt > 0
      ? withoutStaleMarkers(text.slice(0, this.#steeredAt), text.slice(this.#steeredAt))
      : text;
  }

  say(text: string): void {
    if (text === '' || this.closed) return;
    if (this.#abandoned) this.#replaceDraft('');
    if (!this.#fits(this.#draft.length + text.length)) return;
    const gap = this.#needsBreak && this.#finished !== '' && !this.#finished.endsWith('\n\n') ? '\n\n' : '';
    this.#needsBreak = false;
    this.#finished += gap;
    this.#draft += text;
    this.emit({ type: 'text', text: gap + text });
  }

  finishMessage(text: string): void {
    if (this.closed || !this.#fits(text.length)) return;
    this.#abandoned = false;
    if (text.startsWith(this.#draft)) this.say(text.slice(this.#draft.length));
    else this.#replaceDraft(text);
    this.#finished += text;
    this.#draft = '';
  }

  restart(): void {
    this.#abandoned = true;
  }

  breakParagraph(): void {
    this.finishMessage(this.#abandoned ? '' : this.#draft);
    this.#needsBreak = true;
  }

  markCommentary(): void {
    this.#commentaryAt ??= this.#finished.length;
  }

  dropCommentary(): void {
    if (this.#commentaryAt === undefined) return;
    this.#finished = this.#finished.slice(0, this.#commentaryAt);
    this.#steeredAt = Math.min(this.#steeredAt, this.#commentaryAt);
    this.#commentaryAt = undefined;
    this.#draft = '';
    this.#needsBreak = true;
    this.emit({ type: 'text', text: this.text, replaces: true });
  }

  protected markSteered(): void {
    // Half a message could hold an open code fence, which would swallow the marker of the next.
    this.#replaceDraft('');
    this.#needsBreak = true;
    this.#steeredAt = this.#finished.length;
  }

  protected emit(event: AgentEvent): void {
    if (!this.closed) this.#options.emit(event);
  }

  #replaceDraft(text: string): void {
    this.#abandoned = false;
    if (text === this.#draft) return;
    this.#draft = text;
    this.emit({ type: 'text', text: this.text, replaces: true });
  }

  /** Fails the turn unless a message of this length can follow the finished text. */
  #fits(length: number): boolean {
    if (this.#finished.length + length <= LONGEST_REPLY) return true;
    const message = `The reply grew past the limit of ${LONGEST_REPLY.toLocaleString('en')} characters.`;
    this.#options.fail(refusal(message, 'Ask for a shorter answer, or for the long part as a file.'));
    return false;
  }
}

/** Drops the markers from before a person's correction, which no longer decide who is next or that the work is done. */
function withoutStaleMarkers(before: string, after: string): string {
  const [early, late] = [readMarkers(before, 'markdown'), readMarkers(after, 'markdown')];
  const stale = early.done || (early.next.length > 0 && (late.done || late.next.length > 0));
  if (!stale || after.trim() === '') return before + after;
  const kept = [
    ...early.files.map((path) => `[FILE: ${path}]`),
    ...early.remember.map((text) => `[REMEMBER: ${text}]`),
  ];
  return [early.text, ...kept, after.trimStart()].filter(Boolean).join('\n\n');
}
