import { z } from 'zod';
import { AGENT_TYPES } from '../agents/catalog.ts';
import { ACCESS_LEVELS } from '../router/agent.ts';
import { LISTEN, MAX_ROUNDS, MODES, NAME_PATTERN, RESERVED_NAMES } from '../router/settings.ts';
import {
  count,
  decimal,
  duration,
  flag,
  id,
  line,
  listOf,
  oneOf,
  pause,
  section,
  table,
  text,
  tokenCount,
} from './values.ts';

// The file as it is written. Each message completes a sentence that starts with the key.

const name = z
  .string()
  .regex(NAME_PATTERN, 'must be a name of at most 32 letters, digits, "-" and "_".')
  .refine((value) => !RESERVED_NAMES.includes(value.toLowerCase()), 'has a meaning in [NEXT: …]. Pick another name.');

const PERSON_HINT =
  "must be a member id such as U012ABCDEF. Open the person's profile and choose Copy member ID (Slack) or Copy User ID (Discord, in Developer Mode).";
const person = id(/^(?:[UW][A-Z0-9_]+|\d+)$/, PERSON_HINT);
const MEMBERS_HINT = `${PERSON_HINT} The id of a Slack user group or a Discord role works too.`;

const channel = z
  .string()
  .regex(
    /^(?:[CGD][A-Z0-9_]+|\d+)$/,
    "must be a channel id such as C0123456789. Slack shows it in the channel's details, and Discord under Copy Channel ID.",
  );

const VARIABLE = /^[A-Za-z_]\w*$/;

const rate = decimal('must be the dollars that a million tokens cost, such as 1.25.', { zero: true, sign: '$' });

const budget = section({
  usd: decimal('must be an amount of dollars above zero, such as 5 or 2.50.', { sign: '$' }),
  tokens: tokenCount,
  minutes: decimal('must be a number of minutes above zero, with no unit.'),
});

const agent = section({
  type: oneOf(AGENT_TYPES),
  model: line,
  prompt: text,
  prompt_file: line,
  access: oneOf(ACCESS_LEVELS),
  avatar: line.refine(
    (value) => /^(?::[^\s:]+:)+$|^https?:\/\/\S+$/.test(value),
    'must be an emoji name in quotes, such as ":hammer:", or the URL of an image.',
  ),
  display_name: line.refine((value) => value.length <= 80, 'must be at most 80 characters.'),
  env: table(z.string().regex(VARIABLE, 'is not the name of a variable.'), text),
  command: z.preprocess(
    // A lone string with a space is left to fail: it could be a path, or a program and its arguments.
    (value) => (typeof value === 'string' && /^\S+$/.test(value) ? [value] : value),
    z
      .array(text, 'must be a list of the program and its arguments, such as [kimi, acp].')
      .refine(([program]) => Boolean(program), 'must name a program.'),
  ),
  args: z.array(text, 'must be a list with one item for each argument, such as [--flag, value].'),
  timeout: duration,
  end_marker: line,
  announcement: text,
  price: section({ input: rate, cached: rate, output: rate }),
  rate_limit: section({ turns: count(1_000_000), per: duration, burst: count(1_000_000) }),
  fallback: line,
  base_url: line.refine(
    (value) => /^https?:\/\/[^\s/@?#]+(?:\/[^\s?#]*)?$/.test(value) && URL.canParse(value),
    'must be an http or https address with no password or query, such as http://localhost:11434/v1.',
  ),
  api_key_env: line
    .refine(
      (value) => VARIABLE.test(value),
      'must be the name of a variable, such as OPENAI_API_KEY. The key itself goes in the .env.',
    )
    .refine(
      (value) => !/^(?:SLACK|DISCORD|ROOMFUL)_/.test(value),
      "names one of Roomful's own variables, which no agent gets.",
    ),
  temperature: decimal('must be a number from 0 to 2.', { most: 2, zero: true }),
  max_tokens: tokenCount,
});

const roomKeys = {
  agents: listOf(line).refine((seats) => seats.length > 0, 'must name an agent. Leave it out to seat them all.'),
  workspace: line,
  prompt: text,
  prompt_file: line,
  mode: oneOf(MODES),
  rounds: count(MAX_ROUNDS),
  listen: oneOf(LISTEN),
  max_turns: count(10_000),
  threads: flag,
  window: count(10_000),
  idle: duration,
  close_after: duration,
  delay: pause,
  budget,
};

const room = section(roomKeys);

const workspace = section({
  path: line,
  worktree: flag,
  setup: text,
  check: text,
  remote: line.refine((value) => /^\w[\w./-]*$/.test(value), 'must be the name of a git remote, such as origin.'),
  timeout: duration,
});

export const fileSchema = section({
  version: z.literal([1, '1'], 'must be 1. A higher version needs a newer Roomful.'),
  allow: listOf(id(/^(?:everyone|[UWS][A-Z0-9_]+|\d+)$/, MEMBERS_HINT)),
  approvers: listOf(id(/^(?:[UWS][A-Z0-9_]+|\d+)$/, MEMBERS_HINT)),
  people: table(name, person),
  agents: table(name, agent.nullable()),
  workspaces: table(name, workspace.nullable()),
  room,
  teams: table(name, room.nullable()),
  channels: table(channel, section({ ...roomKeys, team: line }).nullable()),
  daily_budget: budget,
  limits: section({ turns: count(1000), processes: count(1000) }),
});

export type FileConfig = z.output<typeof fileSchema>;
export type FileAgent = z.output<typeof agent>;
export type FileRoom = z.output<typeof room>;
export type FileWorkspace = z.output<typeof workspace>;
export type FileBudget = z.output<typeof budget>;
