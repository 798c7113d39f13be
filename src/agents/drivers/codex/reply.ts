import { readMarkers } from '../../../router/text/markers.ts';
import type { TurnReporter } from '../driver.ts';
import type { CodexMessage } from './messages.ts';

/** The messages of one turn of Codex. Its commentary is shown as it works, and gives way to its answer. */
export class CodexReply {
  readonly #turn: TurnReporter;
  /** The commentary, and the questions that Codex did not wait for. */
  readonly #asides: string[] = [];
  #isCommentary = false;
  #hasAnswer = false;

  constructor(turn: TurnReporter) {
    this.#turn = turn;
  }

  begin({ phase }: CodexMessage): void {
    this.#isCommentary = phase === 'commentary';
  }

  addText(text: string): void {
    if (this.#isCommentary) this.#turn.markCommentary();
    else this.#turn.dropCommentary();
    this.#turn.say(text);
  }

  /** A provider may name the phase only now, or never. A message with none is part of the answer. */
  complete({ text, phase, questions }: CodexMessage): void {
    if (questions?.length) {
      const asked = questions.map(({ title, options }) => ({
        text: title,
        choices: (options ?? []).map((label) => ({ label })),
      }));
      this.#turn.inquireWithoutWaiting({ kind: 'questions', questions: asked });
    }
    if (text.trim() === '') return this.#turn.breakParagraph();
    if (phase === 'commentary' || questions?.length) {
      this.#asides.push(text);
      this.#turn.markCommentary();
    } else {
      this.#hasAnswer = true;
      this.#turn.dropCommentary();
    }
    this.#turn.finishMessage(text);
    this.#turn.breakParagraph();
  }

  /** Ends a turn that has completed. With no answer, the rest of what Codex said stands in for one. */
  end(): void {
    this.#turn.dropCommentary();
    if (!this.#hasAnswer) this.#turn.say(withoutMarkers(this.#asides.map(withoutMarkers).join('\n\n')));
  }
}

/** Taking a marker out can make another one count. */
function withoutMarkers(message: string): string {
  let text = message;
  for (let round = 0; round < 10; round++) {
    const rest = readMarkers(text, 'markdown').text;
    if (rest === text) return text;
    text = rest;
  }
  return text.replaceAll('[', '(');
}
