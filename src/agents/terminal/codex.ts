import { parse, stringify } from 'smol-toml';
import { z } from 'zod';
import { LOCAL_PROVIDER } from '../drivers/codex/usage.ts';
import { type CliSetup, type CliSetupContext, pickKeys } from '../settings/cli-setup.ts';
import { readsRoomFolder } from '../trust/trusted-copy.ts';
import { addUsage, NO_USAGE, outputWithReasoning, tokenCount, usageOf } from '../usage/totals.ts';
import { contentText, type SessionFile, type SessionReader, type TerminalCli, timestamp } from './terminal-cli.ts';

export const terminalCli: TerminalCli = {
  adjust,
  sessions: '.codex/sessions',
  wanted: /"type":"(?:session_meta|turn_context|token_usage_record|UserMessage|AgentMessage|task_\w+)"/,
  reader,
};

function adjust(setup: CliSetup, context: CliSetupContext): CliSetup {
  const { cwd, env, projects, write } = context;
  const trust = readsRoomFolder(context) ? 'trusted' : 'untrusted';
  const folders = new Set([cwd, ...projects.map(({ folder }) => folder)]);
  const table = [...folders].map((folder) => `${JSON.stringify(folder)}={trust_level="${trust}"}`);
  const args = [...(setup.args ?? []), '-c', `projects={${table.join()}}`, '-c', 'approvals_reviewer="user"'];
  const files = { ...setup.files };
  const config = files['config.toml'];
  if (typeof config === 'string')
    files['config.toml'] = stringify(pickKeys(parse(config), (key) => key !== 'approval_policy'));
  // The driver would log in with the key. Its file is in the process's own folder, which goes with the process.
  if (args.includes('cli_auth_credentials_store="ephemeral"')) {
    const login = { auth_mode: 'apikey', OPENAI_API_KEY: env.CODEX_API_KEY || env.OPENAI_API_KEY };
    files['auth.json'] = { link: write('auth.json', JSON.stringify(login)) };
    args.push('-c', 'cli_auth_credentials_store="file"');
  }
  return { ...setup, files, args: [...args, ...levelArgs(context)] };
}

/** The same levels as the driver's `accessSettings`. */
function levelArgs({ access, confinement }: CliSetupContext): string[] {
  const asks = access === 'ask' || access === 'edit';
  const approval = ['--ask-for-approval', asks ? 'on-request' : 'never'];
  if (confinement.kind === 'cli')
    return [...approval, ...(access === 'auto' ? ['-c', 'default_permissions="roomful-write"'] : [])];
  if (confinement.kind === 'none' && access !== 'auto' && access !== 'full')
    return ['--sandbox', 'read-only', ...approval];
  // No flag makes Codex ask before each command. It does so in a folder that it does not trust, if no policy is set.
  return ['--sandbox', 'danger-full-access', ...(asks ? [] : approval)];
}

const tokens = z.object({
  input_tokens: tokenCount,
  cached_input_tokens: tokenCount,
  cache_write_input_tokens: tokenCount,
  output_tokens: tokenCount,
  reasoning_output_tokens: tokenCount,
  total_tokens: tokenCount,
});
const event = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('item_completed'),
    item: z.object({ type: z.enum(['UserMessage', 'AgentMessage']), content: contentText }),
  }),
  z.object({ type: z.enum(['task_started', 'task_complete']) }),
]);
const record = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('session_meta'),
    timestamp,
    payload: z.object({ id: z.string(), source: z.unknown(), model_provider: z.string().nullish() }),
  }),
  z.object({
    type: z.literal('turn_context'),
    timestamp,
    payload: z.object({ model: z.string(), service_tier: z.string().nullish() }),
  }),
  z.object({ type: z.literal('token_usage_record'), timestamp, payload: z.object({ usage: tokens }) }),
  z.object({ type: z.literal('event_msg'), timestamp, payload: event }),
]);

function reader({ since, source, say }: SessionFile): SessionReader {
  let thread: { session?: string; isLocal: boolean } | undefined;
  let turn: { model?: string; tier?: string } = {};
  let usage = NO_USAGE;
  let unfinishedTurns = 0;
  return {
    take(raw) {
      const { data } = record.safeParse(raw);
      if (!data) return;
      const { type, payload, timestamp: at } = data;
      if (type === 'session_meta') {
        // A subagent's source is an object that names its parent.
        const session = typeof payload.source === 'string' ? payload.id : undefined;
        thread ??= { session, isLocal: LOCAL_PROVIDER.test(payload.model_provider ?? '') };
      } else if (type === 'turn_context') {
        if (!thread?.isLocal) turn = { model: payload.model, tier: payload.service_tier ?? undefined };
      } else if (at < since) return;
      else if (type === 'token_usage_record') {
        const { input_tokens: prompt, cached_input_tokens: cached, ...rest } = payload.usage;
        const counts = {
          output: rest.output_tokens,
          reasoning: rest.reasoning_output_tokens,
          total: rest.total_tokens,
        };
        const output = outputWithReasoning({ prompt, ...counts });
        const call = {
          input: Math.max(0, prompt - cached),
          cached,
          output,
          cacheWrites: rest.cache_write_input_tokens,
        };
        usage = addUsage(usage, usageOf({ ...turn, ...call }, { ...source, model: undefined }));
      } else if (payload.type === 'item_completed')
        say({ at, from: payload.item.type === 'UserMessage' ? 'person' : 'agent', text: payload.item.content });
      else unfinishedTurns += payload.type === 'task_started' ? 1 : -1;
    },
    end: () => ({ session: thread?.session, usage: { ...usage, ...(unfinishedTurns > 0 && { incomplete: true }) } }),
  };
}
