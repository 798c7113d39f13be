import { z } from 'zod';
import { decimal, durationOrZero, line, oneOf, text, withoutNullish } from '../value-types.ts';
import type { YamlFile } from '../yaml-file.ts';
import { endpoint, type Mapping, mapType, unknownTypeWords } from './agent-types.ts';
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
  temperature: decimal('must be a number, such as 0.7.', { zero: true, max: 1e6 }).nullish(),
  max_tokens: wholeNumber.nullish(),
  api_endpoint: text.nullish(),
  rate_limit: decimal('must be a number of requests a second.', { zero: true, max: 1e6 }).nullish(),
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

export function fromAgentPipe(yaml: YamlFile, builder: ConfigBuilder): void {
  const { version: _, agents, orchestrator, logging, ...rest } = yaml.read(file);
  const { mode, max_turns, turn_timeout, response_delay, initial_prompt, ...more } = orchestrator ?? {};
  builder.comment = 'Imported from AgentPipe.';
  for (const each of agents) addAgent(builder, each, turn_timeout);
  if (builder.agentCount === 0) return;

  const turns = max_turns || DEFAULT_TURNS;
  Object.assign(builder.room, { mode, delay: response_delay });
  builder.setTurns(turns);
  if ((mode ?? 'round-robin') === 'round-robin' && builder.agentCount > 1) {
    builder.notes.push(
      `orchestrator.max_turns: the team stops after ${turns} replies. AgentPipe's round-robin counts whole rounds instead; to talk that long, set rounds: ${turns} and max_turns: ${turns * builder.agentCount}.`,
    );
  }
  if (initial_prompt?.trim()) {
    builder.comment += ` It opened with:\n${initial_prompt.trim().replace(/^/gm, '  ')}`;
    builder.notes.push(
      "orchestrator.initial_prompt: a room starts with a person's message. Send the text, which is now a comment.",
    );
  }
  builder.skip('', { logging }, 'Roomful stores every room, and `/room export` gives its transcript');
  builder.skip('orchestrator', more);
  builder.skip('', rest);
}

function addAgent(builder: ConfigBuilder, written: z.output<typeof agent>, timeout: string | null | undefined): void {
  const { id, type: kind, name, prompt, announcement, model, rate_limit, rate_limit_burst, ...more } = written;
  const { temperature, max_tokens, api_endpoint, api_key, ...rest } = more;
  const label = id?.trim() || name?.trim() || kind;
  const where = `agents.${label}`;
  const isCustom = kind.toLowerCase() === 'api';
  const chosen = model?.trim() || undefined;
  const mapping = isCustom ? customEndpoint(builder.agentCount + 1, api_endpoint, chosen) : mapType(kind, chosen);
  if (!mapping) {
    const why = isCustom ? 'it has no api_endpoint. Give it one, and import again.' : unknownTypeWords(kind);
    builder.notes.push(`${where}: left out, because ${why}`);
    return;
  }
  builder.note(where, mapping.notes);
  // Zero means "not set".
  const sampling = { temperature: temperature || undefined, max_tokens: max_tokens || undefined };
  const isApi = mapping.keys.type === 'api';
  builder.addAgent(label, name?.replace(/\s+/g, ' ').trim(), {
    ...mapping.keys,
    ...(isApi && sampling),
    prompt: builder.prompt(`${where}.prompt`, [prompt]),
    announcement: announcement?.trim() || undefined,
    timeout,
    rate_limit: rate_limit
      ? withoutNullish({ ...turnsFor(rate_limit), burst: rate_limit_burst || undefined })
      : undefined,
  });
  if (!isApi) builder.skip(where, sampling, 'only type api takes these, not a CLI');
  builder.skip(where, { api_key }, 'a key belongs in the .env, so it was not copied');
  builder.skip(where, { ...rest, ...(!isCustom && { api_endpoint }) });
}

/** The type `api` of an AgentPipe fork, which has the key itself in its file and `auto` as its default model. */
function customEndpoint(position: number, url: string | null | undefined, model = 'auto'): Mapping | undefined {
  // A variable named after the agent could be one that CLIs inherit, such as OPENAI_API_KEY.
  return url?.trim() ? endpoint(url.trim(), `API_KEY_${position}`, model) : undefined;
}

function turnsFor(perSecond: number): { turns: number; per: string } {
  return Number.isInteger(perSecond)
    ? { turns: perSecond, per: '1s' }
    : { turns: 1, per: `${Math.ceil(1000 / perSecond)}ms` };
}
