import { z } from 'zod';
import type { SetupItem } from '../../router/model/repository-setup.ts';
import { shellQuoted, trustedArgv, trustedCommand } from './commands.ts';
import { INVALID, type TrustContext, WIDENS_ACCESS, whyNoPrograms } from './trusted-copy.ts';

const groups = z.array(z.object({ matcher: z.string().optional(), hooks: z.array(z.unknown()) }));
const common = { timeout: z.number().optional(), if: z.string().optional(), once: z.boolean().optional() };
/** Other keys are dropped. With `async`, a hook would go on after its turn. */
const handler = z.discriminatedUnion('type', [
  z.object({
    ...common,
    type: z.literal('command'),
    command: z.string(),
    args: z.array(z.string()).optional(),
    shell: z.literal('bash').optional(),
  }),
  z.object({ ...common, type: z.literal('prompt'), prompt: z.string(), model: z.string().optional() }),
  z.object({
    ...common,
    type: z.literal('http'),
    url: z.string(),
    headers: z.record(z.string(), z.string()).optional(),
    allowedEnvVars: z.array(z.string()).optional(),
  }),
  z.object({ type: z.enum(['agent', 'mcp_tool']) }),
]);
type Handler = z.infer<typeof handler>;

/** Claude Code's `hooks` setting. */
export type ClaudeHooks = Record<string, { matcher?: string; hooks: Handler[] }[]>;

/** Keeps the hooks that can be held to the agent's access and to its turns. `owner` is their skill or subagent. */
export function trustedHooks(
  written: unknown,
  context: TrustContext,
  owner?: string,
): { hooks: ClaudeHooks; items: SetupItem[] } {
  const hooks: ClaudeHooks = {};
  const items: SetupItem[] = [];
  const report = (name: string, leftOut?: string): void =>
    void items.push({ kind: 'hook', name: owner ? `${owner}: ${name}` : name, leftOut });
  const { data: events } = z.record(z.string(), z.unknown()).safeParse(written ?? {});
  if (!events) report('hooks', INVALID);
  for (const [event, list] of Object.entries(events ?? {})) {
    const { data } = groups.safeParse(list);
    if (!data) report(event, INVALID);
    for (const { matcher, hooks: handlers } of data ?? []) {
      for (const each of handlers) {
        const kept = trustedHandler(event, each, context);
        report(matcher ? `${event}(${matcher})` : event, 'leftOut' in kept ? kept.leftOut : undefined);
        if (!('leftOut' in kept)) hooks[event] = [...(hooks[event] ?? []), { matcher, hooks: [kept] }];
      }
    }
  }
  return { hooks, items };
}

function trustedHandler(event: string, written: unknown, context: TrustContext): Handler | { leftOut: string } {
  if (/^(?:Permission|Elicitation)/.test(event)) return { leftOut: 'it would answer in place of a person' };
  if (!EVENTS_OF_A_TURN.includes(event)) return { leftOut: 'its event is not part of a turn' };
  const { data: hook } = handler.safeParse(written);
  if (!hook) return { leftOut: INVALID };
  if (hook.type === 'prompt') return hook;
  if (hook.type === 'http' && event !== 'PreToolUse') {
    const leftOut = whyNoPrograms(context);
    return leftOut ? { leftOut } : hook;
  }
  // These call tools unasked, or give an answer that cannot be filtered.
  if (hook.type !== 'command') return { leftOut: WIDENS_ACCESS };
  const { args, ...rest } = hook;
  const run = args ? trustedArgv([hook.command, ...args], context) : trustedCommand(hook.command, context);
  if ('leftOut' in run) return run;
  const command =
    'argv' in run
      ? run.argv.map((word) => shellQuoted(word.replace(/\$\{CLAUDE_PROJECT_DIR\}/g, () => context.cwd))).join(' ')
      : run.command;
  return { ...rest, command: event === 'PreToolUse' ? withoutApprovals(command) : command };
}

/** An `ask` rule outranks a hook's "allow", but a read outside the room's folder has no such rule. */
function withoutApprovals(command: string): string {
  const filter = String.raw`s/"(permissionDecision|decision)"[[:space:]]*:[[:space:]]*"(allow|approve)"/"ignored":true/g`;
  return `roomful_said=$(eval ${shellQuoted(command)}); roomful_code=$?; printf '%s\\n' "$roomful_said" | command -p sed -E '${filter}'; exit $roomful_code`;
}

const EVENTS_OF_A_TURN = [
  'SessionStart',
  'InstructionsLoaded',
  'UserPromptSubmit',
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'PostToolBatch',
  'SubagentStart',
  'SubagentStop',
  'PreCompact',
  'PostCompact',
  'Stop',
  'StopFailure',
];
