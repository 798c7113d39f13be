import { z } from 'zod';
import { singleQuoted } from '../../base/invocation.ts';
import { trustedArgv, trustedCommand } from './commands.ts';
import { ANSWERS_FOR_PEOPLE, BETWEEN_TURNS, type CheckedHook } from './hooks.ts';
import { INVALID, type TrustContext, WIDENS_ACCESS, whyNoPrograms } from './trusted-copy.ts';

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

/** Keeps a hook only if it can be held to the agent's access and to its turns. */
export function claudeHook(event: string, written: unknown, context: TrustContext): CheckedHook {
  if (/^(?:Permission|Elicitation)/.test(event)) return { leftOut: ANSWERS_FOR_PEOPLE };
  if (!EVENTS_OF_A_TURN.includes(event)) return { leftOut: BETWEEN_TURNS };
  const { data: hook } = handler.safeParse(written);
  if (!hook) return { leftOut: INVALID };
  if (hook.type === 'prompt') return { hook };
  if (hook.type === 'http' && event !== 'PreToolUse') {
    const leftOut = whyNoPrograms(context);
    return leftOut ? { leftOut } : { hook };
  }
  // These call tools unasked, or give an answer that cannot be filtered.
  if (hook.type !== 'command') return { leftOut: WIDENS_ACCESS };
  const { args, ...rest } = hook;
  const run = args ? trustedArgv([hook.command, ...args], context) : trustedCommand(hook.command, context);
  if ('leftOut' in run) return run;
  const command =
    'argv' in run
      ? run.argv.map((word) => singleQuoted(word.replace(/\$\{CLAUDE_PROJECT_DIR\}/g, () => context.cwd))).join(' ')
      : run.command;
  return { hook: { ...rest, command: event === 'PreToolUse' ? withoutApprovals(command) : command } };
}

/** An `ask` rule outranks a hook's "allow", but a read outside the room's folder has no such rule. */
function withoutApprovals(command: string): string {
  const filter = String.raw`s/"(permissionDecision|decision)"[[:space:]]*:[[:space:]]*"(allow|approve)"/"ignored":true/g`;
  return `roomful_said=$(eval ${singleQuoted(command)}); roomful_code=$?; printf '%s\\n' "$roomful_said" | command -p sed -E '${filter}'; exit $roomful_code`;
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
