import { Document, isCollection, isScalar, visit } from 'yaml';
import { z } from 'zod';
import { SetupError } from '../../base/errors.ts';
import { MAX_ROUNDS, MAX_SEATS, RESERVED_NAMES } from '../../router/model/settings.ts';
import { withoutNullish } from '../value-types.ts';
import { withoutMarker } from './end-markers.ts';

/** A section of another tool's file. Keys that are not listed pass, so that `ConfigBuilder.skip` can name them. */
export function looseSection<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$loose> {
  return z.looseObject(shape, {
    error: ({ input }) => (input === undefined ? 'is missing.' : 'must hold keys and values.'),
  });
}

export function list<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(item, { error: ({ input }) => (input === undefined ? 'is missing.' : 'must be a list.') });
}

/** Zero means "not set" or "no limit" in both tools. */
export const wholeNumber = z.coerce
  .number('must be a whole number.')
  .int('must be a whole number.')
  .min(0, 'cannot be negative.');

type Keys = Record<string, unknown>;

/** A Roomful config that is being put together, and what could not go into it. */
export class ConfigBuilder {
  readonly notes: string[] = [];
  readonly room: Keys = {};
  readonly workspaces: Keys = {};
  /** The comment at the top of the file. */
  comment = '';
  readonly #agents = new Map<string, Keys>();
  readonly #taken = new Set(RESERVED_NAMES);
  readonly #skipped = new Map<string, string[]>();

  get agentCount(): number {
    return this.#agents.size;
  }

  note(where: string, notes: string[]): void {
    this.notes.push(...notes.map((note) => `${where}: ${note}`));
  }

  /** Lists the keys that have a value and no equivalent. Their values may be secret, and are never shown. */
  skip(where: string, keys: Keys, why = 'no equivalent'): void {
    const paths = Object.keys(withoutNullish(keys)).map((key) => (where ? `${where}.${key}` : key));
    if (paths.length > 0) this.#skipped.set(why, [...(this.#skipped.get(why) ?? []), ...paths]);
  }

  addAgent(id: string, displayName: string | null | undefined, keys: Keys): void {
    if (this.agentCount === MAX_SEATS)
      throw new SetupError(`The team has more agents than a room's limit of ${MAX_SEATS} seats. Import a smaller one.`);
    const stem = id
      .slice(0, 100)
      .normalize()
      .replace(/[^\p{L}\p{N}_-]+/gu, '-')
      .replace(/^[_-]+|-+$/g, '');
    const characters = Array.from(stem || 'agent');
    const cut = (length: number): string => characters.slice(0, length).join('');
    let name = cut(32);
    for (let n = 2; this.#taken.has(name.toLowerCase()); n++) name = `${cut(26)}-${n}`;
    if (name !== id) this.notes.push(`"${id}" cannot name an agent here, so it is now ${name}.`);
    const shown = displayName && displayName.length <= 80 && !this.#taken.has(displayName.toLowerCase());
    if (displayName && !shown) this.notes.push(`${name}: its display name is taken or too long, and was left out.`);
    this.#taken.add(name.toLowerCase());
    if (shown) this.#taken.add(displayName.toLowerCase());
    this.#agents.set(name, withoutNullish({ type: keys.type, display_name: shown ? displayName : undefined, ...keys }));
  }

  /** Joins instructions. In Roomful `[DONE]` makes an agent sit out, so whatever asks for it goes. */
  prompt(where: string, parts: (string | null | undefined)[], endMarker?: string | null): string | undefined {
    const cleaned = parts.map((part) => withoutMarker(part ?? '', endMarker));
    for (const words of cleaned.flatMap(({ removed }) => removed)) {
      this.notes.push(
        `${where}: removed "${words}". Roomful knows where a reply ends, and [DONE] makes an agent sit out.`,
      );
    }
    return cleaned.flatMap(({ text }) => text || []).join('\n\n') || undefined;
  }

  /** Sets `rounds` and `max_turns` so that the agents talk for this many turns after a message. */
  setTurns(turns: number): void {
    const rounds = Math.min(MAX_ROUNDS, Math.ceil(turns / this.agentCount));
    const most = Math.min(turns, rounds * this.agentCount);
    if (most < turns)
      this.notes.push(`The team now stops after ${most} turns, as a room has at most ${MAX_ROUNDS} rounds.`);
    Object.assign(this.room, { rounds, max_turns: most });
  }

  finish(): { yaml: string; notes: string[] } {
    // Named in the room as well, because a table's keys lose their order when they are numbers.
    const room = withoutNullish({ agents: [...this.#agents.keys()], ...this.room });
    const workspaces = Object.keys(this.workspaces).length > 0 ? this.workspaces : undefined;
    const document = new Document(
      { version: 1, agents: this.#agents, workspaces, room },
      { aliasDuplicateObjects: false },
    );
    const comment = `${this.comment}\nFor Slack or Discord, add who may use the bot, as in "allow: [U012ABCDEF]".`;
    document.commentBefore = comment.replace(/^/gm, ' ');
    visit(document, {
      Pair(_, { key, value }, path) {
        if (isScalar(key) && path.length === 2) key.spaceBefore = key.value !== 'version';
        if (isScalar(key) && key.value === 'rate_limit' && isCollection(value)) value.flow = true;
      },
      Seq(_, node) {
        node.flow = true;
      },
    });
    const skipped = [...this.#skipped].map(([why, paths]) => `${paths.join(', ')}: ${why}.`);
    return {
      yaml: document.toString({ lineWidth: 0, flowCollectionPadding: false }),
      notes: [...this.notes, ...skipped],
    };
  }
}
