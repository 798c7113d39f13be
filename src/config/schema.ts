import { z } from 'zod';
import { AGENT_TYPES } from '../agents/catalog.ts';
import { ACCESS_LEVELS } from '../router/agent.ts';
import { LISTEN, MAX_ROUNDS, MODES, NAME_PATTERN, RESERVED_NAMES } from '../router/settings.ts';
import { count, duration, flag, id, line, listOf, oneOf, section, table, text } from './values.ts';

// The file as it is written. Each message completes a sentence that starts with the key.

const name = z
  .string()
  .regex(NAME_PATTERN, 'must be a name of at most 32 letters, digits, "-" and "_".')
  .refine((value) => !RESERVED_NAMES.includes(value.toLowerCase()), 'has a meaning in [NEXT: …]. Pick another name.');

const PERSON_HINT =
  "must be a member id such as U012ABCDEF. In Slack, open the person's profile and choose Copy member ID.";
const person = id(/^(?:[UW][A-Z0-9_]+|\d+)$/, PERSON_HINT);

const channel = z
  .string()
  .regex(
    /^(?:[CGD][A-Z0-9_]+|\d+)$/,
    "must be a channel id such as C0123456789. Slack shows it in the channel's details.",
  );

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
  env: table(z.string().regex(/^[A-Za-z_]\w*$/, 'is not the name of a variable.'), text),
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
};

const room = section(roomKeys);

export const fileSchema = section({
  version: z.literal([1, '1'], 'must be 1. A higher version needs a newer Roomful.'),
  allow: listOf(id(/^(?:everyone|[UW][A-Z0-9_]+|\d+)$/, PERSON_HINT)),
  approvers: listOf(person),
  people: table(name, person),
  agents: table(name, agent.nullable()),
  workspaces: table(name, section({ path: line }).nullable()),
  room,
  teams: table(name, room.nullable()),
  channels: table(channel, section({ ...roomKeys, team: line }).nullable()),
  limits: section({ turns: count(1000), processes: count(1000) }),
});

export type FileConfig = z.output<typeof fileSchema>;
export type FileAgent = z.output<typeof agent>;
export type FileRoom = z.output<typeof room>;
