import { accessSync, constants, existsSync, realpathSync } from 'node:fs';
import { pino } from 'pino';
import type { AgentConfig } from '../../../agents/agent.ts';
import { AUTO_DETECTED_TYPES, CLI_TYPES, catalogRow } from '../../../agents/catalog/catalog.ts';
import { type AgentInspection, inspectAgent } from '../../../agents/probe.ts';
import { systemClock as clock } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import type { Environment } from '../../../base/invocation.ts';
import { missingSandbox } from '../../../bot/warnings.ts';
import { defaultAgent } from '../../../config/agents.ts';
import { findRoster } from '../../../config/find-agents.ts';
import { type BotSetup, hostSetup } from '../../../config/load.ts';
import { findRepository } from '../../../hosts/git/repository.ts';
import { Git, gitVariables } from '../../../hosts/git/run-git.ts';
import { profileOf } from '../../../hosts/local/agent-profile.ts';
import { type Finding, failed, passed, warning } from '../../../platforms/doctor-findings.ts';
import type { AgentProfile } from '../../../router/model/agent.ts';
import type { Workspace } from '../../../router/model/workspace.ts';
import { accessWords } from '../../../router/text/format.ts';

type AgentFinding = Finding &
  Pick<AgentInspection, 'path' | 'version' | 'login'> &
  Pick<AgentProfile, 'protection'> & { type: string; install?: string; upgrade?: string };

const LOGIN_LABELS = {
  'logged-in': 'logged in',
  'logged-out': 'logged out',
  unknown: 'the login is not known until a turn',
};

export function checkSandbox(setup: BotSetup): Finding[] {
  const { sandbox, workspaces } = setup.config;
  if (sandbox === false) return [{ name: 'sandbox', status: 'off', detail: 'turned off in the config' }];
  const missing = missingSandbox(setup, clock);
  if (missing) return [warning('sandbox', ...missing)];
  const shown = [sandbox, ...workspaces.map((each) => each.sandbox)].flatMap((keys) =>
    keys ? [...keys.read, ...keys.setupRead] : [],
  );
  const absent = shown.filter((path) => !existsSync(path));
  return [
    passed('sandbox', 'bubblewrap starts'),
    ...absent.map((path) => warning('sandbox', `${path} is to be shown, and does not exist.`)),
  ];
}

/** Checks the configured agents or, with none, every CLI that Roomful knows. */
export async function checkAgents(setup: BotSetup): Promise<Finding[]> {
  const { config } = setup;
  const agents = config.agents.length > 0 ? config.agents : CLI_TYPES.map(defaultAgent);
  const host = { ...hostSetup(setup), clock, log: pino({ enabled: false }) };
  const all = await Promise.all(agents.map(async (agent) => ({ agent, ...(await inspectAgent(agent, host)) })));
  const { seated } = await findRoster(
    config,
    async ({ name }) => all.find(({ agent }) => agent.name === name)?.failure,
  );
  const isSeated = ({ name }: AgentConfig): boolean => seated.some(({ agent }) => agent.name === name);
  const findings: Finding[] = all.map(({ agent, ...found }) =>
    describeAgent(agent, profileOf(agent, host), found, isSeated(agent)),
  );
  if (seated.length === 0) findings.push(failed('agents', 'No agent CLI is ready to use.', 'Install one, and log in.'));
  return findings;
}

function describeAgent(
  { name, type, baseUrl }: AgentConfig,
  profile: AgentProfile,
  found: AgentInspection,
  seated: boolean,
): AgentFinding {
  const { path, version, login, failure, outdated } = found;
  const { install, upgrade } = catalogRow(type);
  const facts = { name: `agent ${name}`, type, path, version, login, install, upgrade, protection: profile.protection };
  const where = [path ?? baseUrl ?? type, version].filter(Boolean).join(' ');
  if (failure && !path && !seated) return { ...facts, status: 'off', detail: `not installed: ${install}` };
  if (failure) {
    const detail = path ? `${where}: ${failure.message.trim()}` : failure.message;
    return { ...facts, status: seated ? 'failed' : 'warning', detail, fix: failure.fix };
  }
  const detail = `${where}, ${LOGIN_LABELS[login]} · ${accessWords(profile)}`;
  if (outdated) {
    const fix = `Roomful is known to work with ${outdated.minVersion} or later. Run \`${outdated.upgrade}\`.`;
    return { ...facts, status: 'warning', detail, fix };
  }
  if (seated) return { ...facts, status: 'ok', detail };
  const why = AUTO_DETECTED_TYPES.includes(type) ? 'Three others have the seats. ' : '';
  return { ...facts, status: 'off', detail, fix: `${why}To seat it, list it under agents.` };
}

export async function checkWorkspace({ name, path, worktree, remote }: Workspace, env: Environment): Promise<Finding> {
  const label = `workspace ${name}`;
  try {
    accessSync(path, constants.R_OK | constants.X_OK);
    const state = await gitState(path, env);
    if (worktree && state !== 'committed') {
      const detail = `${path} ${state === 'empty' ? 'has no commit' : 'is not in a git repository'}, so a room can get no worktree.`;
      return failed(label, detail, 'Make a first commit, or turn worktree off.');
    }
    const remotes = remote ? (await new Git(path, gitVariables(env)).run(['remote'])).split('\n') : [];
    if (remote && !remotes.includes(remote)) {
      const detail = `${path} has no remote called ${remote}.`;
      return failed(label, detail, 'Add it with `git remote add`, or correct remote.');
    }
    const inGit = (worktree ?? state === 'committed') ? 'a worktree for each room' : 'in git, worked on in place';
    const kind = state === 'none' ? 'not in git, so there is no diff or undo' : inGit;
    return passed(label, `${path}, ${kind}`);
  } catch (error) {
    return failed(label, messageOf(error));
  }
}

export async function gitState(folder: string, env: Environment): Promise<'none' | 'empty' | 'committed'> {
  if (!(await findRepository(realpathSync(folder), env))) return 'none';
  return (await new Git(folder, gitVariables(env)).resolve('HEAD^{commit}')) ? 'committed' : 'empty';
}
