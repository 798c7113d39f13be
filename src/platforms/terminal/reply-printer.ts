import type { Reply } from '../../router/model/views.ts';
import { checklistWords } from '../../router/text/checklist.ts';
import type { LiveTurn } from '../platform.ts';
import { indent, oneLine, renderFooter } from './render.ts';
import type { Screen } from './screen.ts';

const PALETTE = ['magenta', 'green', 'blue', 'yellow', 'cyan', 'red'] as const;

interface PrintedTurn extends LiveTurn {
  /** The start of `text` that has been printed. */
  printed: string;
  posted: boolean;
}

/** Prints agents' text as it streams, and of each finished reply only what has not been printed yet. */
export class ReplyPrinter {
  readonly #screen: Screen;
  /** The latest turn of each agent. */
  readonly #turns = new Map<string, PrintedTurn>();
  readonly #names: string[] = [];
  /** The turn whose agent's name is the latest heading on screen. */
  #current?: PrintedTurn;
  #afterHeading = false;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  /** The line that is still being written. */
  get unfinished(): string {
    const turn = this.#current;
    return turn ? this.#withoutBreak(unprinted(turn.printed, turn.text)) : '';
  }

  stream(live: LiveTurn): void {
    const known = this.#turns.get(live.name);
    const turn: PrintedTurn =
      known?.id === live.id ? known : { id: live.id, name: live.name, text: '', printed: '', posted: false };
    if (turn.posted) return;
    this.#turns.set(live.name, turn);
    const before = stepLines(turn);
    const steps = stepLines(live).filter((line) => !before.includes(line));
    Object.assign(turn, { text: live.text, tool: live.tool, checklist: live.checklist });
    this.#print(turn, steps.length > 0 ? 'all' : 'whole lines');
    for (const line of steps) {
      this.#printHeading(turn);
      this.#screen.print(this.#screen.colors.dim(`  ${line}`));
    }
  }

  reply(reply: Reply): void {
    const known = this.#turns.get(reply.name);
    const turn = known && !known.posted ? known : { id: '', name: reply.name, text: '', printed: '', posted: false };
    Object.assign(turn, { text: reply.markdown, posted: true });
    this.#printHeading(turn);
    this.#print(turn, 'all');
    const footer = renderFooter(reply, this.#screen.colors);
    if (footer) this.#screen.print(footer);
    this.#current = undefined;
  }

  /** Prints the rest of the current turn. Call it before anything else is printed. */
  flush(): void {
    if (this.#current) this.#print(this.#current, 'all');
    this.#current = undefined;
  }

  #print(turn: PrintedTurn, extent: 'all' | 'whole lines'): void {
    const rest = unprinted(turn.printed, turn.text);
    if (rest.trim() === '') return;
    this.#printHeading(turn);
    const block = (extent === 'all' ? rest : rest.slice(0, rest.lastIndexOf('\n') + 1)).trimEnd();
    if (block === '') return;
    turn.printed = turn.text.slice(0, turn.text.length - rest.length + block.length);
    this.#screen.print(indent(this.#withoutBreak(block)));
    this.#afterHeading = false;
  }

  /** Drops a leading line break: the line before has been ended already, and no blank line follows a name. */
  #withoutBreak(text: string): string {
    return text.replace(this.#afterHeading ? /^\s*\n/ : /^[^\S\n]*\n/, '');
  }

  #printHeading(turn: PrintedTurn): void {
    if (this.#current === turn) return;
    this.flush();
    this.#current = turn;
    this.#afterHeading = true;
    if (!this.#names.includes(turn.name)) this.#names.push(turn.name);
    const { colors } = this.#screen;
    const tint = colors[PALETTE[this.#names.indexOf(turn.name) % PALETTE.length] ?? 'white'];
    this.#screen.print(`\n${colors.bold(tint(oneLine(turn.name)))}`);
  }
}

function stepLines({ checklist, tool }: LiveTurn): string[] {
  const items = checklist?.map((item) => ({ ...item, text: oneLine(item.text) })) ?? [];
  return [checklistWords(items), tool ? `· ${oneLine(tool)}` : ''].filter(Boolean);
}

/** What `text` has beyond `printed`. Taking a marker out can change the spacing, so spacing is not compared. */
function unprinted(printed: string, text: string): string {
  if (text.startsWith(printed)) return text.slice(printed.length);
  let end = 0;
  for (const [word] of printed.matchAll(/\S+/g)) {
    while (/\s/.test(text.charAt(end))) end++;
    if (end === text.length) return '';
    if (!text.startsWith(word, end)) return text.slice(text.lastIndexOf('\n', end) + 1);
    end += word.length;
  }
  return text.slice(end);
}
