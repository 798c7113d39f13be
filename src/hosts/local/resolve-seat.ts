import { realpathSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import type { Logger } from 'pino';
import type { AgentConfig } from '../../agents/agent.ts';
import { DEFAULT_TIMEOUT_MS, ignoresAccess, supportedAccess } from '../../agents/catalog/catalog.ts';
import { refusal } from '../../agents/failures.ts';
import { loginFolder } from '../../agents/launch/cli-folder.ts';
import { confinementOf, effectiveAccess } from '../../agents/launch/confinement.ts';
import { type CliProbe, refuseUnsafeVersion } from '../../agents/probe.ts';
import type { Clock } from '../../base/clock.ts';
import { trustedVariables } from '../../process/sandbox/from-config.ts';
import { ACCESS_LEVELS, type Access } from '../../router/model/agent.ts';
import { NAME_PATTERN } from '../../router/model/settings.ts';
import { trustedCopy } from '../git/trusted-copy.ts';
import type { SeatRequest } from '../host.ts';
import { instructionFolders } from '../instructions/instruction-file.ts';
import { roomPath } from '../room-path.ts';
import { outputFolderOf } from '../workspace/output-folder.ts';
import { workingFolder, workspaceOf } from '../workspace/room-folder.ts';
import { hasUntrustedCode } from '../workspace/untrusted-code.ts';
import { projectsOf, type RoomSandboxConfig, refuseWholeHome, roomSandbox, sharedHome } from './room-sandbox.ts';
import type { ResolvedSeat } from './seat-process.ts';
import { changedSetup } from './setup-changes.ts';

export interface HostConfig extends RoomSandboxConfig {
  agents: AgentConfig[];
  clock: Clock;
  log: Logger;
  probe?: CliProbe;
}

/** Turns the names in a request into a command, a folder and an access level. */
export function resolveSeat(request: SeatRequest & { prompt?: string }, config: HostConfig): ResolvedSeat {
  const { room, seat, session, prompt, output, role } = request;
  const cwd = workingFolder(request, config);
  const agent = request.command ? stepAgent(request, request.command, cwd) : configuredAgent(request, config);
  const wanted = accessOf(agent, request.access);
  const confinement = confinementOf(agent, wanted, config);
  const access = effectiveAccess(confinement, wanted);
  const workspace = workspaceOf(request, config);
  const changed = access === 'full' ? changedSetup(agent.type, { home: config.home, room, cwd }) : [];
  return {
    room,
    seat,
    session,
    agent,
    access,
    protection: confinement.kind,
    allowCommands: workspace?.allowCommands ?? [],
    workspace,
    untrusted: hasUntrustedCode(config.home, room),
    cwd,
    files: roomPath(config.home, room, 'files'),
    outputFolder: outputFolderOf(config.home, room),
    values: prompt === undefined ? undefined : { prompt, output, role: role ?? agent.prompt },
    sandboxConfig: [
      config.sandbox,
      config.workspaces.map(({ path, sandbox }) => [path, sandbox]),
      workspace?.trust === true,
    ],
    changedSetup: changed,
    rules: request.rules,
    instructionFolders: () => instructionFolders(room, cwd, config),
    async sandboxLayout() {
      if (confinement.kind !== 'none') refuseWholeHome(cwd, config.env);
      await refuseUnsafeVersion(agent, config);
      return {
        confinement,
        sandbox: roomSandbox(request, cwd, config, { readOnly: access === 'read-only' }),
        projects: projectsOf(request, cwd, config.home),
        trusted: workspace?.trust ? await trustedCopy(room, { ...config, env: trustedVariables(config) }) : undefined,
        changedSetup: changed,
        seatFolder: seatFolder(realpathSync(config.home), room, seat),
        sharedHome: confinement.kind === 'sandbox' ? sharedHome(config.home, room) : undefined,
        logins: loginFolder(agent, realpathSync(config.home)),
      };
    },
  };
}

/** The folder that holds a seat's sessions. */
export function seatFolder(home: string, room: string, seat: string): string {
  if (!NAME_PATTERN.test(seat)) throw new Error(`"${seat}" is not the name of a seat.`);
  return join(roomPath(home, room, 'homes'), seat);
}

function configuredAgent({ agent: name, model }: SeatRequest, { agents }: HostConfig): AgentConfig {
  const agent = agents.find((candidate) => candidate.name === name);
  if (!agent) throw refusal(`There is no agent "${name}" on this host.`, 'Add it under `agents` in the config.');
  if (model === undefined) return agent;
  if (agent.models?.includes(model)) return { ...agent, model };
  throw refusal(`${model} is not among the \`models\` of ${name} on this host.`, 'Pick another with `/room model`.');
}

function stepAgent({ seat, access, sandbox }: SeatRequest, [program, ...args]: string[], cwd: string): AgentConfig {
  if (!program) throw refusal(`The command of ${seat} is empty.`, 'Start it with the name of a program.');
  const command = [program.includes(sep) ? resolve(cwd, program) : program, ...args];
  return {
    name: seat,
    type: 'exec',
    step: true,
    access,
    sandbox,
    command,
    args: [],
    env: {},
    timeoutMs: DEFAULT_TIMEOUT_MS,
  };
}

function accessOf({ name, type, access }: AgentConfig, asked: Access): Access {
  const narrowed = ACCESS_LEVELS.indexOf(asked) < ACCESS_LEVELS.indexOf(access);
  if (narrowed && ignoresAccess(type)) {
    throw refusal(
      `${name} is declared as ${access}, and ${type === 'exec' ? 'a plain command' : 'a plugin'} cannot be held to ${asked}.`,
      'Give this turn to another agent.',
    );
  }
  const wanted = narrowed ? asked : access;
  const level = supportedAccess(type, wanted);
  if (level) return level;
  throw refusal(
    `${name} cannot be held to ${wanted}, because ${type} changes files without asking.`,
    narrowed ? 'Give this turn to another agent.' : `To let it, set \`agents.${name}.access\` to auto in the config.`,
  );
}
