import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Clock } from '../../base/clock.ts';
import { findProgram } from '../../process/find-program.ts';
import { findBubblewrap } from '../../process/sandbox/bubblewrap.ts';
import { type SandboxConfig, trustedVariables } from '../../process/sandbox/from-config.ts';
import type { Access } from '../../router/model/agent.ts';
import type { AgentConfig } from '../agent.ts';
import { catalogRow } from '../catalog/catalog.ts';
import { AgentError } from '../failures.ts';

/** What keeps an agent's turn from the rest of the host. */
export type Confinement =
  | { kind: 'sandbox' }
  | { kind: 'none' }
  /** Bubblewrap does not start, so the CLI's own permissions do it, with its own sandbox for commands if that starts. */
  | { kind: 'cli'; ownSandbox: boolean; refusal: Refusal }
  | { kind: 'refused'; refusal: Refusal };

/** Makes the error that says why an agent cannot be confined, with both fixes. `detail` is a further sentence. */
type Refusal = (detail?: string) => AgentError;

export interface SandboxHost extends Pick<SandboxConfig, 'workspaces' | 'sandbox' | 'env'> {
  clock: Clock;
}

export function confinementOf(agent: AgentConfig, access: Access, host: SandboxHost): Confinement {
  const { driver, confinesItself } = catalogRow(agent.type);
  const hasProcess = driver !== 'api' && driver !== 'plugin';
  if (!hasProcess || access === 'full' || !(agent.sandbox ?? host.sandbox !== false)) return { kind: 'none' };
  const bubblewrap = findBubblewrap(trustedVariables(host), host.clock.monotonic());
  if (bubblewrap.starts) return { kind: 'sandbox' };
  const key = agent.step ? '`sandbox: false` on the step' : `\`agents.${agent.name}.sandbox: false\` in the config`;
  const refusal: Refusal = (detail) =>
    new AgentError({
      kind: 'unconfined',
      message: [`There is no sandbox, because ${bubblewrap.reason}.`, detail].filter(Boolean).join(' '),
      fix: `On the host, ${bubblewrap.fix}. Or set ${key}, which lets it reach all that Roomful's account can.`,
    });
  if (!confinesItself) return { kind: 'refused', refusal };
  return { kind: 'cli', ownSandbox: ownSandboxStarts(agent, access, host.env), refusal };
}

/** With no sandbox of any kind, nothing limits `auto`, so it asks as `edit` does. */
export function effectiveAccess(confinement: Confinement, access: Access): Access {
  return access === 'auto' && confinement.kind === 'cli' && !confinement.ownSandbox ? 'edit' : access;
}

const probeResults = new Map<string, boolean>();

function ownSandboxStarts(agent: AgentConfig, access: Access, env: NodeJS.ProcessEnv): boolean {
  const { command, ownSandbox } = catalogRow(agent.type);
  if (!ownSandbox || access === 'read-only') return false;
  if (process.platform === 'darwin') return true;
  const PATH = agent.env.PATH ?? env.PATH;
  const { needs, probe } = ownSandbox;
  // Below `auto`, a CLI that brings its own sandbox needs no answer, and starting it takes long.
  if (probe[0] === command && access !== 'auto') return false;
  if (!needs.every((name) => findProgram(name, PATH))) return false;
  const [file = '', ...args] = probe[0] === command && agent.command ? [...agent.command, ...probe.slice(1)] : probe;
  const key = JSON.stringify([PATH, file, args]);
  if (!probeResults.has(key)) {
    const HOME = mkdtempSync(join(tmpdir(), 'roomful-probe-'));
    probeResults.set(key, spawnSync(file, args, { cwd: HOME, env: { PATH, HOME }, timeout: 10_000 }).status === 0);
    rmSync(HOME, { recursive: true, force: true });
  }
  return probeResults.get(key) === true;
}
