import { systemClock } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import { Network } from '../../../base/network/network.ts';
import { type BotSetup, hostSetup } from '../../../config/load.ts';
import { detectForge } from '../../../forge/detect.ts';
import { ForgeError, TOKEN_VARIABLES } from '../../../forge/forge.ts';
import { addressOfRemote } from '../../../forge/remote-address.ts';
import { remoteUrls } from '../../../hosts/git/remote/remote-url.ts';
import { type Finding, failed, passed, unchecked, warning } from '../../../platforms/doctor-findings.ts';
import { Forges } from '../../../rooms/pull-requests/forges.ts';
import type { Workspace } from '../../../router/model/workspace.ts';
import { askRemote } from './remote-branches.ts';

/** Checks each workspace's forge, and suggests one where the remote is on a forge. Only the bot talks to forges. */
export async function checkForges(setup: BotSetup): Promise<Finding[]> {
  const { config, withheld } = setup;
  const forges = new Forges(() => setup, systemClock);
  const without = config.workspaces.filter(({ forge, worktree }) => !forge && worktree !== false);
  const findings = await Promise.all([
    ...Array.from(config.forges?.keys() ?? [], (name) => checkForge(setup, forges, name)),
    ...without.map((workspace) => suggestForge(setup, workspace)),
  ]);
  const twins = withheld.map((name) =>
    warning(
      'forge token',
      `${name} holds the same token as the forge, so no agent gets it.`,
      'If one needs it, give it a token of its own.',
    ),
  );
  return [...findings.flat(), ...twins];
}

/** Checks that git can fetch the branch that rooms start from. */
export async function checkBase(setup: BotSetup, { name, path, remote, base }: Workspace): Promise<Finding[]> {
  if (!remote || !base) return [];
  const label = `base ${name}`;
  try {
    const login = await new Forges(() => setup, systemClock).login(name);
    const { hasBranch, defaultBranch } = await askRemote(setup, path, remote, { branch: base, login });
    if (hasBranch) return [passed(label, `rooms start from ${remote}/${base}`)];
    const usual = defaultBranch ? ` The remote's default is ${defaultBranch}.` : '';
    return [failed(label, `${remote} has no branch called ${base}.`, `Push it, or correct base.${usual}`)];
  } catch (error) {
    return [failed(label, messageOf(error))];
  }
}

async function checkForge(setup: BotSetup, forges: Forges, name: string): Promise<Finding[]> {
  const label = `forge ${name}`;
  const { signal } = new AbortController();
  try {
    const { forge, url, repository, people } = await forges.of(name);
    const { login, canPush } = await forge.access(signal);
    const findings = [passed(label, `${url}/${repository}, as ${login}`)];
    const warn = (detail: string, fix?: string): void => void findings.push(warning(label, detail, fix));
    for (const gap of await forge.checkToken(signal)) warn(gap);
    if (!canPush)
      findings.push(
        failed(
          label,
          `${login} may not push to ${repository}, or it is archived, so no pull request can be opened.`,
          'Give that account write access.',
        ),
      );
    if (people.length === 0)
      warn('people is empty, so no comment reaches an agent.', `List logins under workspaces.${name}.forge.people.`);
    const other = await otherRepository(setup, name, repository);
    if (other)
      warn(
        `Branches are pushed to ${other}, and pull requests are opened in ${repository}.`,
        'Correct remote or repository, unless it was renamed.',
      );
    return findings;
  } catch (error) {
    const passes = error instanceof ForgeError && ['down', 'rate-limit'].includes(error.failure.kind);
    return [(passes ? unchecked : failed)(label, messageOf(error))];
  }
}

/** The repository that the workspace's remote names, if that is not the forge's. */
async function otherRepository(setup: BotSetup, name: string, repository: string): Promise<string | undefined> {
  const workspace = setup.config.workspaces.find((each) => each.name === name);
  const found = workspace && addressOfRemote(await remoteOf(setup, workspace)).repository;
  return found?.toLowerCase() === repository.toLowerCase() ? undefined : found;
}

async function suggestForge(setup: BotSetup, workspace: Workspace): Promise<Finding[]> {
  const found = await detectForge(await remoteOf(setup, workspace), new Network(setup.variables));
  if (!found) return [];
  const { type, url, repository } = found;
  return [
    {
      name: `forge ${workspace.name}`,
      status: 'off',
      detail: `not set, though the remote is ${url}/${repository}`,
      fix: `For pull requests, add "forge: { type: ${type}, people: [YOUR_LOGIN] }" to workspaces.${workspace.name}, and put ${TOKEN_VARIABLES[type]} in ${setup.envFile}.`,
    },
  ];
}

/** Empty if it cannot be read, which the workspace's own check reports. */
async function remoteOf(setup: BotSetup, { path, remote = 'origin' }: Workspace): Promise<string> {
  return (await remoteUrls(path, hostSetup(setup)).catch(() => undefined))?.get(remote) ?? '';
}
