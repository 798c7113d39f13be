import { z } from 'zod';
import { AGENT_TYPES } from '../agents/catalog/catalog.ts';
import { ruleProblem } from '../agents/permissions/allow-commands.ts';
import { CHAT_PLATFORMS, idPattern, isBotVariable } from '../base/platforms.ts';
import { FOLLOW_UPS, REPOSITORY_PATTERN } from '../forge/forge.ts';
import { baseVariables } from '../process/environment.ts';
import { isBranchName } from '../router/branches/start-point.ts';
import { ACCESS_LEVELS } from '../router/model/agent.ts';
import { FORGE_TYPES } from '../router/model/pull-request.ts';
import { LISTEN, MAX_ROUNDS, MAX_SEATS, MODES, NAME_PATTERN, RESERVED_NAMES } from '../router/model/settings.ts';
import { clusterSchema, redisUrl } from './cluster.ts';
import { sandboxKeys, sandboxSchema } from './sandbox.ts';
import {
  count,
  decimal,
  duration,
  durationOrZero,
  flag,
  id,
  line,
  listOf,
  oneOf,
  section,
  table,
  text,
  tokenCount,
} from './value-types.ts';
import { webSchema } from './web.ts';

// The file as it is written. Each message completes a sentence that starts with the key.
// Editors show the descriptions: after any change here, run `npm run schema`.

const name = z
  .string()
  .regex(NAME_PATTERN, 'must be a name of at most 32 letters, digits, "-" and "_".')
  .refine((value) => !RESERVED_NAMES.includes(value.toLowerCase()), 'has a meaning in [NEXT: …]. Pick another name.');

const PERSON_HINT =
  "must be a member id such as U012ABCDEF. Open the person's profile and choose Copy member ID (Slack) or Copy User ID (Discord, in Developer Mode).";
const person = id(idPattern('person'), PERSON_HINT);
const MEMBERS_HINT = `${PERSON_HINT} The id of a Slack user group or a Discord role works too.`;
const allow = listOf(id(idPattern('member', CHAT_PLATFORMS, ['everyone']), MEMBERS_HINT));
const approvers = listOf(id(idPattern('member'), MEMBERS_HINT));

const CHANNEL_HINT =
  "must be a channel id such as C0123456789. Slack shows it in the channel's details, and Discord under Copy Channel ID.";
const channel = z.string().regex(idPattern('channel'), CHANNEL_HINT);

const VARIABLE = /^[A-Za-z_]\w*$/;

const isPlainAddress = (value: string): boolean =>
  /^https?:\/\/[^\s/@?#]+(?:\/[^\s?#]*)?$/.test(value) && URL.canParse(value);

const rate = decimal('must be the dollars that a million tokens cost, such as 1.25.', { zero: true, sign: '$' });

const budgetKeys = section({
  usd: decimal('must be an amount of dollars above zero, such as 5 or 2.50.', { sign: '$' }).describe(
    'Dollars. Without tokens, it also limits the tokens that have no price',
  ),
  tokens: tokenCount.describe('Input, cached and output tokens together'),
  minutes: decimal('must be a number of minutes above zero, with no unit.').describe('Time that agents spend on turns'),
});

const budget = z.preprocess(
  (value) => (typeof value === 'string' && flag.safeParse(value).data === false ? false : value),
  z.union([z.literal(false), budgetKeys], 'must be false, or hold lines such as "usd: 5".'),
);

const command = z
  .preprocess(
    // A lone string with a space is left to fail: it could be a path, or a program and its arguments.
    (value) => (typeof value === 'string' && /^\S+$/.test(value) ? [value] : value),
    z
      .array(text, 'must be a list of the program and its arguments, such as [kimi, acp].')
      .refine(([program]) => Boolean(program), 'must name a program.'),
  )
  .meta({ type: ['array', 'string'], pattern: '^\\S+$' });

const agent = section({
  // Plugins add types, so the list is only a suggestion here.
  type: line
    .meta({ examples: [...AGENT_TYPES] })
    .describe("Which CLI, protocol or plugin driver it is. Default: the agent's name"),
  model: line.describe("Default: the CLI's own"),
  models: listOf(line).describe('The models that /room model may pick'),
  prompt: text.describe("The agent's role"),
  prompt_file: line.describe("A file that holds the agent's role"),
  access: oneOf(ACCESS_LEVELS).describe('What it may do unasked. Default: ask'),
  sandbox: flag.describe(
    'Whether it runs in the sandbox. Default: as the top level says. With access full it never does',
  ),
  avatar: line
    .refine(
      (value) => /^(?::[^\s:]+:)+$|^https?:\/\/\S+$/.test(value),
      'must be an emoji name in quotes, such as ":hammer:", or the URL of an image.',
    )
    .describe('An emoji name such as ":hammer:", or the URL of an image'),
  display_name: line
    .refine((value) => value.length <= 80, 'must be at most 80 characters.')
    .describe('The name on its posts'),
  env: table(z.string().regex(VARIABLE, 'is not the name of a variable.'), text).describe(
    'Further variables for its process',
  ),
  command: command.describe('The program and its arguments. No shell reads them'),
  args: z
    .array(text, 'must be a list with one item for each argument, such as [--flag, value].')
    .describe('Further arguments'),
  timeout: duration.describe('How long it may stay silent. Default: 15m'),
  end_marker: line.describe('For exec: text that ends the reply'),
  announcement: text.describe('Posted under its name when it takes a seat'),
  price: section({ input: rate, cached: rate, output: rate }).describe(
    'Dollars for a million tokens. Without cached, those cost as much as input',
  ),
  rate_limit: section({ turns: count(1_000_000), per: duration, burst: count(1_000_000) }).describe(
    'So many turns in each length of time (default 1m), and burst (default 1) with no wait',
  ),
  fallback: line.describe('The agent that takes its seat when its quota runs out'),
  base_url: line
    .refine(
      isPlainAddress,
      'must be an http or https address with no password or query, such as http://localhost:11434/v1.',
    )
    .describe('For api: the address of an OpenAI-compatible endpoint'),
  api_key_env: line
    .refine(
      (value) => VARIABLE.test(value),
      'must be the name of a variable, such as OPENAI_API_KEY. The key itself goes in the .env.',
    )
    .refine((value) => !isBotVariable(value), "names one of Roomful's own variables, which no agent gets.")
    .describe('For api: the name of the variable that holds the key'),
  temperature: decimal('must be a number from 0 to 2.', { max: 2, zero: true }).describe(
    'For api: how much the replies vary',
  ),
  max_tokens: tokenCount.describe('For api: the longest reply'),
});

const roomKeys = {
  agents: listOf(line)
    .refine((seats) => seats.length > 0, 'must name an agent. Leave it out to seat them all.')
    .refine((seats) => seats.length <= MAX_SEATS, `has more than the limit of ${MAX_SEATS} seats.`)
    .describe('Who takes a seat, in order: agent, or agent:name. Default: all'),
  workspace: line.describe('Where the agents work. Default: the first'),
  prompt: text.describe('Instructions for every agent'),
  prompt_file: line.describe('A file that holds those instructions'),
  mode: oneOf(MODES).describe('Who speaks when nobody is named. Default: round-robin'),
  rounds: count(MAX_ROUNDS).describe('How many times each agent speaks. Default: 1'),
  listen: oneOf(LISTEN).describe('Whose plain messages wake the agents'),
  max_turns: count(10_000).describe('Agent turns after which the room waits for a person. Default: 12'),
  threads: flag.describe('Open each room in a thread. Default: false'),
  window: count(10_000).describe('How many messages an agent without sessions is sent. Default: 20'),
  idle: duration.describe('After this long without a turn, plain messages wake nobody. Default: 30m'),
  close_after: duration.describe('After this long the room closes. Default: 8h'),
  delay: durationOrZero.describe('The pause between turns'),
  budget: budget.describe('The room pauses at whichever is reached first. false sets no limit. Default: $20'),
};

const room = section(roomKeys);

const forge = section({
  type: oneOf(FORGE_TYPES).describe('github also serves GitHub Enterprise, and gitea also Forgejo'),
  url: line
    .refine(isPlainAddress, "must be the site's address with no password or query, such as https://git.example.com.")
    .refine(
      (value) => !/\/api\/v\d\/?$|^https?:\/\/(?:api\.github\.com|github\.com\/.)/i.test(value),
      "must be the site's own address, such as https://github.com, not that of its API or of a repository.",
    )
    .transform((value) => value.replace(/\/+$/, ''))
    .describe('The site, which alone is sent the token. Default: from the remote'),
  repository: line
    .refine((value) => REPOSITORY_PATTERN.test(value), 'must be an owner and a name, such as acme/shop.')
    .describe('Its owner and name, such as acme/shop. Default: from the remote'),
  token_env: line
    .refine(
      (value) => VARIABLE.test(value) && !/^(?:gh[opsur]_|github_pat_|[\da-f]{40}$)/.test(value),
      'must be the name of a variable, such as GITHUB_TOKEN. The token itself goes in the .env.',
    )
    .refine((value) => !isBotVariable(value), "names one of Roomful's own variables. Pick another, such as SHOP_TOKEN.")
    .refine(
      (value) => !(value in baseVariables({ [value]: 'set' })),
      'names a variable that other programs need. Pick another, such as SHOP_TOKEN.',
    )
    .describe('The variable that holds the token. Default: GITHUB_TOKEN or GITEA_TOKEN'),
  people: listOf(id(/^\w[\w.-]*(?:\[bot\])?$/, 'must be a login on the forge with no "@", such as octocat.')).describe(
    'Logins whose comments and pull requests may wake an agent. Default: nobody',
  ),
  follow_up: oneOf(FOLLOW_UPS).describe('push sends checked fixes to the open pull request unasked. Default: ask'),
});

const workspace = section({
  path: line.describe("The folder. With cluster, leave it out to give the lists and the forge of a worker's workspace"),
  allow: allow.describe("Who may use it, of those in the top level's allow. Default: all of them"),
  approvers: approvers.describe("Who may approve in it, of the top level's approvers. Default: all who may use it"),
  channels: listOf(
    id(idPattern('channel'), CHANNEL_HINT).refine(
      (value) => !value.startsWith('D'),
      'is a direct message, and a workspace with channels works in none. Remove it.',
    ),
  ).describe('Ids of the only channels where it may be used. Default: anywhere, also in direct messages'),
  worktree: flag.describe('Give each room a git worktree and a branch of its own. Default: true for a repository'),
  setup: text.describe('The command that prepares a new worktree'),
  check: text.describe('The command that says whether the work is sound'),
  remote: line
    .refine((value) => /^\w[\w./-]*$/.test(value), 'must be the name of a git remote, such as origin.')
    .describe('The git remote that finished work can be pushed to. Default: origin, with base or forge'),
  base: line
    .refine(isBranchName, 'must be the name of a branch on the remote, such as main.')
    .describe("Fetch, and start rooms from this branch of the remote. Default: the folder's HEAD"),
  forge: forge.describe('Where pull requests are opened and followed up'),
  hooks: flag.describe("Run the repository's commit hooks before work is offered. Default: true"),
  timeout: duration.describe('How long setup, check and a commit hook may each take'),
  trust: flag.describe(
    "Load the repository's committed skills, commands, subagents, hooks and MCP servers. Default: false",
  ),
  allow_commands: listOf(
    line.refine((rule) => !ruleProblem(rule), { error: ({ input }) => ruleProblem(String(input)) }),
  ).describe('Commands that need no approval at ask and edit, such as "npm test" or "ls *"'),
  sandbox: sandboxKeys.describe("Adds to the top level's"),
});

export const fileSchema = section({
  version: z
    .literal([1, '1'], 'must be 1. A higher version needs a newer Roomful.')
    .describe('The format of this file'),
  allow: allow.describe('Ids of the people, user groups and roles that may use the bot, or everyone. Default: nobody'),
  approvers: approvers.describe('Who may approve what an agent asks to do. Default: those in allow'),
  people: table(name, person).describe('Names for hand-offs, each with a member id'),
  agents: table(name, agent.nullable()).describe(
    'The roster. Default: up to three CLIs that are installed and logged in',
  ),
  workspaces: table(name, workspace.nullable()).describe('The only folders that chat can pick'),
  sandbox: sandboxSchema.describe(
    'What agents, setup and check may reach. false turns it off, for a host that is itself a sandbox',
  ),
  room: room.describe('Settings for every room'),
  teams: table(name, room.nullable()).describe('Named sets of room settings'),
  channels: table(channel, section({ ...roomKeys, team: line }).nullable()).describe('Room settings by channel id'),
  daily_budget: budget.describe('For all rooms together, each UTC day. false sets no limit. Default: $200'),
  person_budget: budget.describe('For the turns that one person asks for, each UTC day. Default: no limit'),
  limits: section({ turns: count(1000), processes: count(1000), messages: count(1_000_000) }).describe(
    'How many turns and agent processes run at once, and how many messages one person may send in a minute. Default: 8, 16 and 120',
  ),
  retention: duration
    .refine((ms) => ms >= 86_400_000, 'must be at least 1d. Give it in days, such as 90d: "m" means minutes.')
    .describe('How long an ended room and its files are kept, such as 90d. Default: for ever'),
  plugins: listOf(line).describe('Paths of ES modules that add agent types or middleware'),
  cluster: clusterSchema.describe('Runs rooms on workers'),
  store: redisUrl.describe('A Redis to keep the rooms in. Default: a file in the home folder'),
  web: webSchema.describe('Serves the control API on a TCP port, behind a token'),
});

export type FileConfig = z.output<typeof fileSchema>;
export type FileAgent = z.output<typeof agent>;
export type FileRoom = z.output<typeof room>;
export type FileWorkspace = z.output<typeof workspace>;
export type FileBudget = z.output<typeof budget>;
