import { existsSync } from 'node:fs';
import { AUTO_DETECTED_TYPES } from '../../../agents/catalog/catalog.ts';
import { systemClock } from '../../../base/clock.ts';
import { messageOf, SetupError } from '../../../base/errors.ts';
import { commandHint, type Invocation } from '../../../base/invocation.ts';
import { userHome } from '../../../base/paths.ts';
import { CHAT_PLATFORMS, idPattern } from '../../../base/platforms.ts';
import { createMask } from '../../../base/secrets/mask.ts';
import { missingSandbox } from '../../../bot/warnings.ts';
import type { Config } from '../../../config/config.ts';
import { setupWith } from '../../../config/load.ts';
import { configPaths } from '../../../config/locate.ts';
import { parseConfig } from '../../../config/parse.ts';
import { readConfigText } from '../../../config/read-text.ts';
import { didYouMean } from '../../../config/value-types.ts';
import { askAgents, askWorkspace } from './agents-and-workspace.ts';
import { askForge, askKeptForges } from './forge.ts';
import { CONNECT_DIALOGUES, type ConnectedPlatform } from './platforms.ts';
import { Cancelled, type PromptStreams, Prompts } from './prompts.ts';
import { TokenCollector } from './tokens.ts';
import { backUpFile, configText, saveFile, withAllowed } from './write-files.ts';

export interface InitFlags {
  yes?: boolean;
  force?: boolean;
  platform?: string;
  workspace?: string;
  worktree?: boolean;
  trust?: boolean;
  agents?: string;
  allow?: string;
}

/** Sets Roomful up. Resolves to false if the person cancelled. */
export async function init(
  invocation: Invocation,
  flags: InitFlags,
  io: PromptStreams = { input: process.stdin, output: process.stdout },
): Promise<boolean> {
  if (!flags.yes && !io.input.isTTY) {
    throw new SetupError(
      `There is no terminal to ask in. Add --yes, and give the answers as flags: see ${commandHint(invocation, 'init --help')}.`,
    );
  }
  const prompts = new Prompts(io, !flags.yes);
  try {
    await setUp(invocation, flags, prompts);
    return true;
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    prompts.frame('cancel', `Stopped. Any token that worked is kept for the next ${commandHint(invocation, 'init')}.`);
    return false;
  }
}

async function setUp(invocation: Invocation, flags: InitFlags, prompts: Prompts): Promise<void> {
  const { env, configFile } = invocation;
  const { home, file } = configPaths(env, configFile);
  const parse = (text: string): Config => parseConfig(text, file, userHome(env), { home });
  const named = checkedList('--agents', flags.agents, agentProblem);
  const allow = checkedList('--allow', flags.allow, idProblem);

  prompts.frame('intro', 'Set up Roomful');
  const kept = await keptConfig(prompts, file, flags, parse);
  const setup = setupWith(env, kept ?? parse(''));
  const agents = kept ? [] : await askAgents(prompts, setup, named);
  const workspace = kept ? undefined : await askWorkspace(prompts, setup, flags);

  const tokens = new TokenCollector(prompts, setup, env, flags.force);
  const remote = workspace && (await askForge(prompts, setup, tokens, workspace));
  await askKeptForges(prompts, setup, tokens);
  const connections: ConnectedPlatform[] = [];
  for (const { name } of await askPlatforms(prompts, tokens, flags.platform))
    connections.push(await CONNECT_DIALOGUES[name](prompts, tokens));
  const ids = allow ?? [];
  for (const connection of allow || !prompts.interactive || kept?.allow === 'everyone' ? [] : connections) {
    ids.push(...[await connection.askUserId()].filter((id) => id !== undefined));
  }

  tokens.save();
  if (kept) addToAllow(prompts, kept, ids, parse);
  else {
    const access = missingSandbox(setup, systemClock) ? 'ask' : 'auto';
    const text = configText({ allow: ids, agents, access, workspace, remote });
    if (existsSync(file)) prompts.say('info', `The old config is now ${backUpFile(file)}.`);
    saveFile(file, text);
    prompts.say('success', `Wrote ${file}. Its comments explain what you can change.`);
  }
  if (connections.length > 0 && ids.length === 0 && !kept?.allow.length) {
    prompts.say('warn', `Nobody is admitted yet. Mention the bot, and it tells you the line to add to ${file}.`);
  }
  const steps = connections.map(({ firstStep }) => firstStep);
  const hint = (command: string): string => commandHint(invocation, command);
  if (steps.length > 0) prompts.say('info', `Next, run ${hint('start')} and leave it running.`, ...steps);
  else prompts.say('info', `Next, run ${hint('chat')}.`, `To add Slack or Discord later, run ${hint('init')} again.`);
  prompts.frame('outro', `If anything goes wrong, ${hint('doctor')} says why.`);
}

/** The existing config, unless it is to be replaced. */
async function keptConfig(
  prompts: Prompts,
  file: string,
  flags: InitFlags,
  parse: (text: string) => Config,
): Promise<Config | undefined> {
  if (!existsSync(file) || flags.force) return undefined;
  if (!prompts.interactive || flags.agents || flags.workspace || flags.trust || flags.worktree !== undefined) {
    throw new SetupError(`${file} exists already. Add --force to replace it; a copy is kept.`);
  }
  let config: Config | undefined;
  try {
    config = parse(readConfigText(file) ?? '');
  } catch (error) {
    prompts.say('error', createMask([])(messageOf(error)));
  }
  const choice = await prompts.select(`${file} exists already.`, [
    config
      ? { value: 'keep', label: 'Keep it', hint: 'connect a chat, and add yourself to allow' }
      : { value: 'stop', label: 'Stop, so that I can mend it' },
    { value: 'replace', label: 'Start afresh', hint: 'a copy is kept' },
  ]);
  if (choice === 'stop') throw new Cancelled();
  return choice === 'keep' ? config : undefined;
}

async function askPlatforms(prompts: Prompts, tokens: TokenCollector, flag?: string): Promise<typeof CHAT_PLATFORMS> {
  const found = CHAT_PLATFORMS.filter((platform) => tokens.hasAny(platform));
  if (!flag && !prompts.interactive) return found;
  const choices = [
    ...CHAT_PLATFORMS.map((platform) => ({
      value: platform.name,
      label: platform.label,
      hint: found.includes(platform) ? 'has a token already' : undefined,
    })),
    { value: 'none', label: 'Only in this terminal, for now' },
  ];
  const picked = flag ?? (await prompts.select('Where will you talk to the agents?', choices, found[0]?.name));
  return CHAT_PLATFORMS.filter(({ name }) => name === picked);
}

function addToAllow(prompts: Prompts, { file, allow }: Config, ids: string[], parse: (text: string) => Config): void {
  const missing = allow === 'everyone' ? [] : ids.filter((id) => !allow.includes(id));
  if (missing.length === 0) return;
  const text = withAllowed(readConfigText(file) ?? '', missing, parse);
  if (text === undefined) return prompts.say('warn', `Add ${missing.join(', ')} to allow in ${file} yourself.`);
  saveFile(file, text);
  prompts.say('success', `Added ${missing.join(', ')} to allow in ${file}.`);
}

/** Gives the fix for a wrong item of a flag's list. */
type ItemCheck = (item: string) => string | false;

const agentProblem: ItemCheck = (type) => !AUTO_DETECTED_TYPES.includes(type) && didYouMean(type, AUTO_DETECTED_TYPES);
const idProblem: ItemCheck = (id) => !idPattern('member').test(id) && 'Give ids such as U012ABCDEF.';

function checkedList(flag: string, value: string | undefined, problem: ItemCheck): string[] | undefined {
  const items = value?.split(/[\s,]+/).filter(Boolean);
  for (const item of items ?? []) {
    const fix = problem(item);
    if (fix) throw new SetupError(`${flag} cannot take "${item}". ${fix}`);
  }
  return items && [...new Set(items)];
}
