import { z } from 'zod';
import { trustedCommand } from './commands.ts';
import type { SetupReader } from './setup-files.ts';
import { INVALID, type TrustContext } from './trusted-copy.ts';

export const BETWEEN_TURNS = 'its event is not part of a turn';
export const ANSWERS_FOR_PEOPLE = 'it would answer in place of a person';

/** Groups of hooks, by event. All three CLIs write them this way. */
export type Hooks = Record<string, object[]>;
export type CheckedHook = { hook: object } | { leftOut: string };

interface HookRules {
  /** The hook as it is passed on, or why it is left out. */
  check: (event: string, hook: Record<string, unknown>) => CheckedHook;
  /** The fields of a group that are passed on. By default, its matcher. */
  group?: z.ZodType<object>;
  /** The skill or subagent that the hooks belong to. */
  owner?: string;
}

const hookGroups = z.array(z.looseObject({ hooks: z.array(z.looseObject({})) }));
const plainGroup = z.object({ matcher: z.string().optional() });

/** The hooks of these tables that may run. */
export function readHooks(
  { items }: SetupReader,
  tables: unknown[],
  { check, group: schema, owner }: HookRules,
): Hooks {
  const kept = new Map<string, object[]>();
  const report = (name: string, leftOut?: string): void =>
    void items.push({ kind: 'hook', name: owner ? `${owner}: ${name}` : name, ...(leftOut && { leftOut }) });
  const events = tables.flatMap((table) => {
    const { data } = z.record(z.string(), z.unknown()).safeParse(table ?? {});
    if (!data) report('hooks', INVALID);
    return Object.entries(data ?? {});
  });
  for (const [event, value] of events) {
    const groups = hookGroups.safeParse(value).data;
    if (!groups) report(event, INVALID);
    for (const group of groups ?? []) {
      const fields = (schema ?? plainGroup).safeParse(group).data;
      const name = typeof group.matcher === 'string' && group.matcher ? `${event}(${group.matcher})` : event;
      const hooks = group.hooks.flatMap((hook) => {
        const result = fields ? check(event, hook) : { leftOut: INVALID };
        report(name, 'leftOut' in result ? result.leftOut : undefined);
        return 'leftOut' in result ? [] : result.hook;
      });
      if (hooks.length > 0) kept.set(event, [...(kept.get(event) ?? []), { ...fields, hooks }]);
    }
  }
  return Object.fromEntries(kept);
}

/** Keeps a hook only if it is a command, with its scripts taken from the copy and the other fields that `schema` has. */
export function commandHook(
  context: TrustContext,
  hook: Record<string, unknown>,
  schema: z.ZodType<object>,
): CheckedHook {
  if (typeof hook.type === 'string' && hook.type !== 'command')
    return { leftOut: 'it would call a tool or a model unasked' };
  const fields = schema.safeParse(hook).data;
  if (!fields || hook.type !== 'command' || typeof hook.command !== 'string') return { leftOut: INVALID };
  const result = trustedCommand(hook.command, context);
  return 'leftOut' in result ? result : { hook: { ...fields, type: 'command', ...result } };
}
