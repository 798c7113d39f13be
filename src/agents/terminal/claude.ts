import { basename, resolve } from 'node:path';
import { z } from 'zod';
import type { Usage } from '../../router/model/agent.ts';
import { tokensIn } from '../../router/text/format.ts';
import { type ModelTotals, modelTotals, tokens } from '../drivers/claude/messages.ts';
import { subtract } from '../drivers/claude/usage.ts';
import type { CliSetup, CliSetupContext } from '../settings/cli-setup.ts';
import type { ModelCall } from '../usage/prices.ts';
import { addUsage, NO_USAGE, usageOf } from '../usage/totals.ts';
import { contentText, type SessionFile, type SessionReader, type TerminalCli, timestamp } from './terminal-cli.ts';

export const terminalCli: TerminalCli = {
  adjust,
  sessions: '.claude/projects',
  wanted: /"type":"(?:user|assistant|cost-state|queued_command)"/,
  reader,
};

const state = z.looseObject({ projects: z.looseObject({}).optional() });
const settings = z.object({ env: z.object({ ANTHROPIC_API_KEY: z.string().optional() }).optional() });

/** A turn skips these dialogs too. Trust loads nothing of the folder's that `--setting-sources` leaves out. */
function adjust(setup: CliSetup, { cwd, env, projects }: CliSetupContext, added: string[]): CliSetup {
  const file = (name: string): unknown => {
    const text = setup.files?.[name];
    return typeof text === 'string' ? JSON.parse(text) : {};
  };
  const known = state.parse(file('.claude.json'));
  const keys = [env.ANTHROPIC_API_KEY, settings.parse(file('settings.json')).env?.ANTHROPIC_API_KEY];
  const folders = [cwd, ...added.map((folder) => resolve(cwd, folder)), ...projects.map(({ folder }) => folder)];
  const answered = {
    ...known,
    hasCompletedOnboarding: true,
    // Claude knows a key by its end.
    customApiKeyResponses: { approved: keys.flatMap((key) => key?.slice(-20) ?? []) },
    projects: {
      ...known.projects,
      ...Object.fromEntries(folders.map((folder) => [folder, { hasTrustDialogAccepted: true }])),
    },
  };
  return { ...setup, files: { ...setup.files, '.claude.json': JSON.stringify(answered) } };
}

const record = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('user'),
    timestamp,
    origin: z.object({ kind: z.string() }).optional(),
    message: z.object({ content: contentText }),
  }),
  // What is typed while Claude works joins its turn.
  z.object({
    type: z.literal('attachment'),
    timestamp,
    attachment: z.object({ type: z.literal('queued_command'), commandMode: z.literal('prompt'), prompt: contentText }),
  }),
  z.object({
    type: z.literal('assistant'),
    timestamp,
    isApiErrorMessage: z.literal(false).optional(),
    message: z.object({ id: z.string(), model: z.string(), content: contentText, usage: tokens }),
  }),
  z.object({ type: z.literal('cost-state'), modelUsage: modelTotals, hasUnknownModelCost: z.boolean().optional() }),
]);

/** Claude writes its totals as it leaves a session. Without those, only the conversation's own calls are known. */
function reader({ path, since, source, say }: SessionFile): SessionReader {
  const calls = new Map<string, ModelCall>();
  let before: ModelTotals = {};
  let after: ModelTotals | undefined;
  let hasBegun = false;
  const sum = (all: ModelCall[]): Usage => all.map((call) => usageOf(call, source)).reduce(addUsage, NO_USAGE);
  return {
    take(raw) {
      const { data } = record.safeParse(raw);
      if (!data) return;
      if (data.type === 'cost-state') {
        if (!hasBegun) before = data.modelUsage;
        // Claude prices a model that it does not know as if it were its default one.
        else after = data.hasUnknownModelCost ? undefined : data.modelUsage;
        return;
      }
      const { timestamp: at } = data;
      if (at < since) return;
      hasBegun = true;
      if (data.type === 'attachment') return say({ at, from: 'person', text: data.attachment.prompt });
      // Claude's own commands, their output and the results of tools are `user` records too.
      if (data.type === 'user')
        return data.origin?.kind === 'human' ? say({ at, from: 'person', text: data.message.content }) : undefined;
      const { id, model, content, usage } = data.message;
      if (model === '<synthetic>') return;
      after = undefined;
      calls.set(id, { ...usage, model });
      say({ at, from: 'agent', text: content });
    },
    end() {
      // The totals of a session include its subagents'.
      if (path.includes('/subagents/')) return { usage: NO_USAGE };
      const seen = sum([...calls.values()]);
      const gains = Object.entries(after ? subtract(after, before) : {});
      const whole = sum(gains.map(([model, gain]) => ({ ...gain, model, summed: true })));
      const usage = tokensIn(whole) >= tokensIn(seen) ? whole : { ...seen, incomplete: true };
      return { session: basename(path, '.jsonl'), usage };
    },
  };
}
