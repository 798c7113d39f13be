import { z } from 'zod';
import { CLI_TYPES } from '../../agents/catalog/catalog.ts';
import { decimal, durationOrZero, line, oneOf, text, withoutNullish } from '../value-types.ts';
import type { YamlFile } from '../yaml-file.ts';
import { type ConfigBuilder, list, looseSection, wholeNumber } from './config-builder.ts';

/** AgentPipe's own default, which it also takes for zero. */
const DEFAULT_TURNS = 10;

/** Go's lengths of time are Roomful's too, so they are kept as written. Zero means "not set". */
const time = line
  .refine((value) => durationOrZero.safeParse(value).success, 'must be a length of time with its unit, such as 30s.')
  .transform((value) => (durationOrZero.parse(value) > 0 ? value : undefined));

const agent = looseSection({
  id: text.nullish(),
  type: line,
  name: text.nullish(),
  prompt: text.nullish(),
  announcement: text.nullish(),
  model: text.nullish(),
  rate_limit: decimal('must be a number of requests a second.', { zero: true, most: 1e6 }).nullish(),
  rate_limit_burst: wholeNumber.nullish(),
});

const file = looseSection({
  version: z.unknown().optional(),
  agents: list(agent),
  orchestrator: looseSection({
    mode: oneOf(['round-robin', 'reactive', 'free-form']).nullish(),
    max_turns: wholeNumber.nullish(),
    turn_timeout: time.nullish(),
    response_delay: time.nullish(),
    initial_prompt: text.nullish(),
  }).nullish(),
});

export function fromAgentPipe(source: YamlFile, draft: ConfigBuilder): void {
  const { version: _, agents, orchestrator, logging, ...rest } = source.read(file);
  const { mode, max_turns, turn_timeout, response_delay, initial_prompt, ...more } = orchestrator ?? {};
  draft.comment = 'Imported from AgentPipe.';
  for (const each of agents) addAgent(draft, each, turn_timeout);
  if (draft.agentCount === 0) return;

  const turns = max_turns || DEFAULT_TURNS;
  Object.assign(draft.room, { mode, delay: response_delay });
  draft.setTurns(turns);
  if ((mode ?? 'round-robin') === 'round-robin' && draft.agentCount > 1) {
    draft.notes.push(
      `orchestrator.max_turns: the team stops after ${turns} replies. AgentPipe's round-robin counts whole rounds instead; to talk that long, set rounds: ${turns} and max_turns: ${turns * draft.agentCount}.`,
    );
  }
  if (initial_prompt?.trim()) {
    draft.comment += ` It opened with:\n${initial_prompt.trim().replace(/^/gm, '  ')}`;
    draft.notes.push(
      "orchestrator.initial_prompt: a room starts with a person's message. Send the text, which is now a comment.",
    );
  }
  draft.skip('', { logging }, 'Roomful stores every room, and `/room export` gives its transcript');
  draft.skip('orchestrator', more);
  draft.skip('', rest);
}

function addAgent(draft: ConfigBuilder, written: z.output<typeof agent>, timeout: string | null | undefined): void {
  const { id, type: kind, name, prompt, announcement, model, rate_limit, rate_limit_burst, ...more } = written;
  const { temperature, max_tokens, ...rest } = more;
  const label = id?.trim() || name?.trim() || kind;
  const type = kind.toLowerCase().replace(/^factory$/, 'droid');
  if (!CLI_TYPES.includes(type)) {
    draft.notes.push(
      `agents.${label}: left out, because Roomful has no CLI called ${kind}. Add it as type acp, exec or api.`,
    );
    return;
  }
  draft.addAgent(label, name?.replace(/\s+/g, ' ').trim(), {
    type,
    model: model?.trim() || undefined,
    prompt: draft.prompt(`agents.${label}.prompt`, [prompt]),
    announcement: announcement?.trim() || undefined,
    timeout,
    rate_limit: rate_limit
      ? withoutNullish({ ...turnsFor(rate_limit), burst: rate_limit_burst || undefined })
      : undefined,
  });
  draft.skip(`agents.${label}`, { temperature, max_tokens }, 'only type api takes these, not a CLI');
  draft.skip(`agents.${label}`, rest);
}

function turnsFor(perSecond: number): { turns: number; per: string } {
  return Number.isInteger(perSecond)
    ? { turns: perSecond, per: '1s' }
    : { turns: 1, per: `${Math.ceil(1000 / perSecond)}ms` };
}
