import { basename } from 'node:path';
import { pino } from 'pino';
import { AUTO_DETECTED_TYPES, catalogRow, MAIN_TYPES } from '../../../agents/catalog/catalog.ts';
import { probeAgent } from '../../../agents/probe.ts';
import { SETUP_PATHS } from '../../../agents/trust/trusted-copy.ts';
import { systemClock as clock } from '../../../base/clock.ts';
import { messageOf, SetupError } from '../../../base/errors.ts';
import { PACKAGE_FOLDER } from '../../../base/package-files.ts';
import { absolutePath, contains, insideHomeProblem, isFolder, repositoryAround } from '../../../base/paths.ts';
import { workspaceContaining } from '../../../bot/config-exposure.ts';
import { agentProblems, missingSandbox } from '../../../bot/warnings.ts';
import { defaultAgent } from '../../../config/agents.ts';
import { MAX_FOUND_AGENTS } from '../../../config/find-agents.ts';
import { type BotSetup, hostSetup } from '../../../config/load.ts';
import { Git, gitVariables, lineEnded } from '../../../hosts/git/run-git.ts';
import { NAME_PATTERN, RESERVED_NAMES } from '../../../router/model/settings.ts';
import type { Workspace } from '../../../router/model/workspace.ts';
import { gitState } from '../doctor/host.ts';
import { canLogIn, logIn } from '../login.ts';
import type { Prompts } from './prompts.ts';

/** Finds the agent CLIs and asks which take a seat. Empty if no CLI is ready. */
export async function askAgents(prompts: Prompts, setup: BotSetup, named?: string[]): Promise<string[]> {
  const { mask } = setup;
  const host = { ...hostSetup(setup), clock, log: pino({ enabled: false }) };
  const probes = (named ?? AUTO_DETECTED_TYPES)
    .map(defaultAgent)
    .map(async (agent) => ({ agent, failure: await probeAgent(agent, host) }));
  const all = await prompts.withSpinner('Looking for agent CLIs', Promise.all(probes));
  const missing = missingSandbox(setup, clock);
  if (missing) prompts.say('warn', ...missing);
  for (const each of prompts.interactive && !missing ? all : []) {
    const { agent, failure } = each;
    if (failure?.kind !== 'logged-out' || !canLogIn(agent)) continue;
    if (!(await prompts.confirm(`In the sandbox, ${agent.name} needs a login of its own. Log in now?`))) continue;
    await logIn(agent, setup).catch((error: unknown) => prompts.say('warn', messageOf(error)));
    each.failure = await probeAgent(agent, host);
  }
  const ready = all.flatMap(({ agent, failure }) => (failure ? [] : agent.name));
  if (ready.length > 0) prompts.say('success', `Found ${ready.join(', ')}.`);
  const problems = agentProblems(all.filter(({ failure }) => named || failure?.kind !== 'not-installed'));
  if (problems.length > 0) prompts.say('warn', ...problems.map(mask));
  if (named) return named;
  if (ready.length === 0 && problems.length === 0) {
    const installs = MAIN_TYPES.map((type) => `  ${catalogRow(type).install}`);
    prompts.say('warn', 'No agent CLI is on PATH. Before you start Roomful, install one and log in:', ...installs);
  }
  const defaults = ready.slice(0, MAX_FOUND_AGENTS);
  if (!prompts.interactive || ready.length < 2) return defaults;
  const choices = ready.map((name) => ({ value: name, label: name }));
  const question = 'Which should take a seat? Each one answers, unless you name who should.';
  return prompts.multiselect(question, choices, defaults);
}

export async function askWorkspace(
  prompts: Prompts,
  setup: BotSetup,
  flags: { workspace?: string; worktree?: boolean; trust?: boolean },
): Promise<Workspace | undefined> {
  const { variables: env } = setup;
  // A folder that is dragged into a terminal comes in quotes, or with its spaces escaped.
  const absolute = (typed: string): string =>
    absolutePath(typed.replace(/^(['"])(.*)\1$/, '$2').replaceAll('\\ ', ' '), env);
  const problem = (typed: string): string | undefined => (typed ? folderProblem(absolute(typed), setup) : undefined);
  let typed = flags.workspace;
  const wrong = typed && problem(typed);
  if (wrong) throw new SetupError(`--workspace: ${wrong}`);
  if (typed === undefined && prompts.interactive) {
    const here = repositoryAround(process.cwd());
    const suggested = here && !contains(PACKAGE_FOLDER, here) && !problem(here) ? here : undefined;
    const question = `Which repository should the agents work in? ${suggested ? 'Clear the line' : 'Leave it empty'} for none.`;
    typed = await prompts.text(question, problem, suggested);
  }
  const path = typed && absolute(typed);
  const committed = path ? (await gitState(path, env).catch(() => 'none')) === 'committed' : false;
  if (flags.worktree && !committed)
    throw new SetupError('--worktree needs a --workspace that is a git repository with a commit.');
  if (flags.trust && !committed)
    throw new SetupError('--trust needs a --workspace that is a git repository with a commit.');
  if (!path) return undefined;
  const question = 'Give each room its own git worktree and branch? If not, agents work in your checkout.';
  const worktree =
    flags.worktree ?? (committed ? !prompts.interactive || (await prompts.confirm(question)) : undefined);
  const trust = flags.trust ?? (committed && prompts.interactive && (await askTrust(prompts, path, env)));
  const name = basename(path)
    .normalize()
    .replace(/[^\p{L}\p{N}_-]+/gu, '-');
  const isUsable = NAME_PATTERN.test(name) && !RESERVED_NAMES.includes(name.toLowerCase());
  return { name: isUsable ? name : 'project', path, worktree, trust };
}

/** Asks only if the last commit has a set-up, as nothing else would be loaded. */
async function askTrust(prompts: Prompts, path: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const places = SETUP_PATHS.flatMap((name) => [`HEAD:./${name}`, `HEAD:${name}`]);
  const answers = await new Git(path, gitVariables(env)).lines(['cat-file', '--batch-check'], lineEnded(places));
  const found = SETUP_PATHS.filter((_, n) => answers.slice(2 * n, 2 * n + 2).some((line) => !line.endsWith('missing')));
  const question = `Trust the repository's ${found.join(', ')}? Agents then get its skills and subagents, and its hooks and MCP servers run unasked in the sandbox.`;
  return found.length > 0 && prompts.confirm(question, false);
}

function folderProblem(path: string, { config, envFile, home }: BotSetup): string | undefined {
  if (!isFolder(path)) return `${path} is not a folder.`;
  const below = insideHomeProblem(home, path);
  if (below) return `${path} ${below} Pick a folder elsewhere.`;
  const exposed = [config.file, envFile].find((file) => workspaceContaining(file, [{ name: '', path }]));
  return exposed && `Agents there could read and change ${exposed}. Pick a folder that does not contain it.`;
}
