import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pino } from 'pino';
import { systemClock } from '../../../base/clock.ts';
import { messageOf } from '../../../base/errors.ts';
import { commandHint, type Invocation } from '../../../base/invocation.ts';
import { createLog } from '../../../base/log.ts';
import { readPackageJson } from '../../../base/package-files.ts';
import { isFolder, userHome } from '../../../base/paths.ts';
import { createMask } from '../../../base/secrets/mask.ts';
import { escapeTerminalJson } from '../../../base/terminal.ts';
import { exposureWarnings } from '../../../bot/config-exposure.ts';
import { loadPlugins } from '../../../bot/load-plugins.ts';
import type { Config } from '../../../config/config.ts';
import { type BotSetup, setupWith } from '../../../config/load.ts';
import { configPaths } from '../../../config/locate.ts';
import { parseConfig } from '../../../config/parse.ts';
import { readConfigText } from '../../../config/read-text.ts';
import { checkWorkerConfig } from '../../../config/workspace-access.ts';
import { type Finding, failed, orFailed, passed, warning } from '../../../platforms/doctor-findings.ts';
import type { Workspace } from '../../../router/model/workspace.ts';
import { refuseDamaged } from '../../../store/damaged-database.ts';
import { checkBase, checkForges } from './forges.ts';
import { formatFindings } from './format-findings.ts';
import { checkAgents, checkSandbox, checkWorkspace } from './host.ts';
import { checkPlatforms } from './platforms.ts';

/** Prints the checks, and resolves to whether the bot could work. Changes nothing, and works beside a running bot. */
export async function doctor(invocation: Invocation, { json = false, worker = false }): Promise<boolean> {
  if (!json && process.stdout.isTTY) process.stdout.write('Checking…\n\n');
  const checks = await runChecks(invocation, worker);
  const ok = checks.every(({ status }) => status !== 'failed');
  const text = json
    ? escapeTerminalJson(JSON.stringify({ ok, checks }, undefined, 2))
    : formatReport(invocation, checks, worker);
  process.stdout.write(`${text}\n`);
  return ok;
}

export async function runChecks(invocation: Invocation, worker = false): Promise<Finding[]> {
  const { env, configFile } = invocation;
  const { home, file, envFile } = configPaths(env, configFile);
  const findings = [checkNode(), checkHome(home)];
  let config: Config | undefined;
  try {
    const text = readConfigText(file);
    if (text === undefined && configFile !== undefined) throw new Error(`There is no config file at ${file}.`);
    const parsed = parseConfig(text ?? '', file, userHome(env), { home });
    if (worker) checkWorkerConfig(parsed);
    config = parsed;
    findings.push(passed('config', text === undefined ? `${file} does not exist, so the defaults apply` : file));
  } catch (error) {
    findings.push(failed('config', messageOf(error), 'Agents and workspaces are checked once the config loads.'));
  }

  if (config && config.store === undefined && !worker && isFolder(home))
    findings.push(...(await orFailed('store', checkStore(home))));

  let setup: BotSetup | undefined;
  try {
    setup = setupWith(env, config ?? parseConfig('', file));
    // Throws for a bad log level, as start-up would.
    createLog({ write: () => {} }, setup.mask, setup.variables);
    if (existsSync(envFile)) findings.push(checkPrivacy(envFile));
  } catch (error) {
    findings.push(failed('.env', messageOf(error)));
  }

  if (setup) {
    const { workspaces } = setup.config;
    // A bot with workers needs no CLI and no repository on its own host.
    const runsAgents = config && (worker || !config.cluster);
    // Redis comes first, because loading the chat SDKs blocks for long enough to time a command out.
    const usesRedis = config && (worker || config.cluster || config.store);
    const redis = usesRedis ? await (await import('./redis.ts')).checkRedis(setup, worker) : [];
    const sandbox = runsAgents ? checkSandbox(setup) : [];
    const [agents, platforms, folders, forges] = await Promise.all([
      runsAgents ? checkAgents(setup) : [],
      worker ? [] : checkPlatforms(invocation, setup, config?.allow),
      runsAgents ? Promise.all(workspaces.map((workspace) => checkFolder(setup, workspace))) : [],
      worker ? [] : checkForges(setup),
    ]);
    const exposed = exposureWarnings(setup, workspaces, systemClock).map((text) => warning('workspaces', text));
    const plugins = await orFailed('plugin', checkPlugins(setup.config));
    findings.push(...[sandbox, agents, platforms, redis, ...folders, forges, exposed, plugins].flat());
  }
  const mask = setup?.mask ?? createMask([env]);
  return findings.map((each) => ({ ...each, detail: mask(each.detail), fix: each.fix && mask(each.fix) }));
}

async function checkFolder(setup: BotSetup, workspace: Workspace): Promise<Finding[]> {
  const folder = await checkWorkspace(workspace, setup.variables);
  return [folder, ...(folder.status === 'failed' ? [] : await checkBase(setup, workspace))];
}

function checkNode(): Finding {
  const { engines } = readPackageJson();
  const [have, need] = [process.versions.node, engines.node.replace('>=', '')];
  return have.localeCompare(need, 'en', { numeric: true }) >= 0
    ? passed('node', have)
    : failed('node', `${have} is too old.`, `Install Node ${need} or later.`);
}

function checkHome(home: string): Finding {
  let nearest = home;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const fix = 'Mend that, or set ROOMFUL_HOME to another folder.';
  if (!isFolder(nearest)) return failed('home', `${nearest} is a file, not a folder.`, fix);
  for (const path of [nearest, join(home, 'roomful.db')].filter(existsSync)) {
    try {
      accessSync(path, constants.R_OK | constants.W_OK);
    } catch {
      return failed('home', `This account cannot write to ${path}.`, fix);
    }
  }
  return passed('home', nearest === home ? home : `${home} will be made at the first start`);
}

async function checkStore(home: string): Promise<Finding[]> {
  refuseDamaged(home);
  return [];
}

async function checkPlugins(config: Config): Promise<Finding[]> {
  const plugins = await loadPlugins(config, systemClock, pino({ enabled: false }));
  await plugins?.close();
  return (config.plugins ?? []).map((file) => passed('plugin', file));
}

function checkPrivacy(envFile: string): Finding {
  return statSync(envFile).mode & 0o044
    ? warning('.env', `Other accounts may read ${envFile}.`, 'Make it private with `chmod 600`.')
    : passed('.env', envFile);
}

function formatReport(invocation: Invocation, findings: Finding[], worker: boolean): string {
  const count = findings.filter(({ status }) => status === 'failed').length;
  const [who, command] = worker ? ['worker', 'worker --name NAME'] : ['bot', 'start'];
  const verdict =
    count === 0
      ? `The ${who} is ready. Run it with ${commandHint(invocation, command)}.`
      : `The ${who} cannot work yet: ${count === 1 ? 'one check' : `${count} checks`} failed.`;
  return [...formatFindings(invocation, findings), '', verdict].join('\n');
}
