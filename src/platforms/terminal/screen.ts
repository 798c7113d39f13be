import { clearScreenDown, createInterface, cursorTo, type Interface, type Key, moveCursor } from 'node:readline';
import { ANSWER_DELAY_MS } from '../../base/answer-delay.ts';
import { type Clock, systemClock } from '../../base/clock.ts';
import { type Colors, colorsFor, escapeTerminal } from '../../base/terminal.ts';

interface TerminalStreams {
  input: NodeJS.ReadStream;
  output: NodeJS.WriteStream;
  env: Record<string, string | undefined>;
}

interface InputLine {
  text: string;
  /** When the line's first key was pressed, by the monotonic clock. Absent for a line from a pipe. */
  begunAt?: number;
}

const BRACKETED_PASTE = { on: '\x1b[?2004h', off: '\x1b[?2004l' };

/** Reads and writes lines. Printed lines scroll up; in a terminal, the status lines and the prompt stay below them. */
export class Screen {
  readonly colors: Colors;
  readonly clock: Clock;
  /** A person is typing, as opposed to a pipe. */
  readonly interactive: boolean;
  /** The cursor can be moved. */
  readonly canRedraw: boolean;
  readonly #streams: TerminalStreams;
  readonly #prompt: string;
  #editor?: Interface;
  #statusLines: string[] = [];
  /** What has been printed while another program has the terminal. */
  #held?: string;

  constructor(streams: TerminalStreams, clock = systemClock) {
    this.clock = clock;
    this.#streams = streams;
    this.colors = colorsFor(streams.output, streams.env);
    this.interactive = streams.input.isTTY === true;
    this.canRedraw = this.interactive && streams.output.isTTY === true && streams.env.TERM !== 'dumb';
    this.#prompt = this.colors.bold('you> ');
  }

  /** How many characters fit in a third of the window. */
  get previewLength(): number {
    const { columns, rows } = this.#streams.output;
    return (columns || 80) * Math.ceil((rows || 24) / 3);
  }

  print(text: string): void {
    this.#redraw(`${text}\n`);
  }

  /** Shows a line as if it had been typed at the prompt. */
  echo(line: string): void {
    this.print(`\n${this.#prompt}${escapeTerminal(line)}`);
  }

  setStatusLines(lines: string[]): void {
    if (lines.join('\n') === this.#statusLines.join('\n')) return;
    this.#statusLines = lines;
    if (this.#editor) this.#redraw('');
  }

  /** Lends the terminal to another program, such as an editor, and prints afterwards what came meanwhile. */
  async lend<Result>(job: () => Promise<Result>): Promise<Result> {
    const { input, output } = this.#streams;
    const editor = this.#editor;
    if (!editor) return job();
    this.#erase(editor.getCursorPos().rows);
    output.write(BRACKETED_PASTE.off);
    this.#held = '';
    editor.pause();
    input.setRawMode(false);
    try {
      return await job();
    } finally {
      const held = this.#held;
      this.#held = undefined;
      output.write(held);
      if (this.#editor) {
        input.setRawMode(true);
        output.write(BRACKETED_PASTE.on + '\n'.repeat(editor.getCursorPos().rows));
        this.#showPrompt(editor);
      }
    }
  }

  /** Yields what is typed or piped in, until the input ends or `signal` aborts. A pasted block comes whole. */
  async *read(signal: AbortSignal, onInterrupt: () => void, completions: () => string[]): AsyncGenerator<InputLine> {
    const { input, output } = this.#streams;
    if (signal.aborted) return;
    const completer = (line: string): [string[], string] => [
      completions().filter((word) => line && word.startsWith(line)),
      line,
    ];
    const reader = createInterface({
      input,
      signal,
      crlfDelay: Infinity,
      ...(this.canRedraw && { output, completer }),
    });
    const startTimes = this.interactive ? this.#trackStartTimes(reader) : [];
    const unfinished = this.canRedraw ? this.#attachEditor(reader, onInterrupt) : [];
    let block: string[] = [];
    for await (const line of reader) {
      if (signal.aborted) return;
      block.push(line.replace(/^\ufeff/, ''));
      if (unfinished.shift()) continue;
      yield { text: block.join('\n'), begunAt: startTimes.splice(0, block.length)[0] };
      block = [];
    }
  }

  /** Returns a queue that tells for each line read when it was begun. Without an editor, only its end is known. */
  #trackStartTimes(reader: Interface): number[] {
    const startTimes: number[] = [];
    const openedAt = this.clock.monotonic();
    let firstKeyAt: number | undefined;
    this.#streams.input.prependListener('keypress', () => {
      if (reader.line === '') firstKeyAt = this.clock.monotonic();
    });
    reader.on('line', () => {
      const at = firstKeyAt ?? this.clock.monotonic();
      // What was typed while the program started arrives now, and may be of any age.
      startTimes.push(at < openedAt + ANSWER_DELAY_MS ? Number.NEGATIVE_INFINITY : at);
    });
    return startTimes;
  }

  /** Returns a queue that tells for each line read whether a paste goes on after it. */
  #attachEditor(editor: Interface, onInterrupt: () => void): boolean[] {
    const { input, output } = this.#streams;
    const unfinished: boolean[] = [];
    let pasting = false;
    let continued = false;
    input.on('keypress', (_, key?: Key) => {
      if (key?.name?.startsWith('paste-')) pasting = key.name === 'paste-start';
    });
    editor.on('line', (line) => {
      unfinished.push(pasting);
      // Enter has left the status lines on screen, above the typed one.
      editor.setPrompt(editor.getPrompt() + line);
      this.#erase(editor.getCursorPos().rows + 1);
      if (continued) output.write(`     ${escapeTerminal(line)}\n`);
      else if (line.trim() !== '') output.write(`\n${this.#prompt}${escapeTerminal(line)}\n`);
      continued = pasting;
      this.#showPrompt(editor);
    });
    editor.on('SIGINT', () => {
      if (editor.line === '') return onInterrupt();
      editor.write(null, { ctrl: true, name: 'e' });
      editor.write(null, { ctrl: true, name: 'u' });
    });
    editor.once('close', () => {
      this.#erase(editor.getCursorPos().rows);
      output.write(BRACKETED_PASTE.off);
      this.#editor = undefined;
    });
    output.write(BRACKETED_PASTE.on);
    this.#editor = editor;
    this.#showPrompt(editor);
    return unfinished;
  }

  #redraw(finished: string): void {
    if (this.#held !== undefined) return void (this.#held += finished);
    const editor = this.#editor;
    if (!editor) return void this.#streams.output.write(finished);
    const { rows } = editor.getCursorPos();
    this.#erase(rows);
    // Readline climbs over the rows it drew before it draws again, so they must be there.
    this.#streams.output.write(finished + '\n'.repeat(rows));
    this.#showPrompt(editor);
  }

  #showPrompt(editor: Interface): void {
    editor.setPrompt([...this.#statusLines, this.#prompt].join('\n'));
    editor.prompt(true);
  }

  #erase(rowsAbove: number): void {
    const { output } = this.#streams;
    moveCursor(output, 0, -rowsAbove);
    cursorTo(output, 0);
    clearScreenDown(output);
  }
}
