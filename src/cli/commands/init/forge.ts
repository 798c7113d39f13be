import { systemClock } from '../../../base/clock.ts';
import { messageOf, SetupError } from '../../../base/errors.ts';
import { type BotSetup, hostSetup } from '../../../config/load.ts';
import { type DetectedForge, detectForge } from '../../../forge/detect.ts';
import { ForgeError, TOKEN_VARIABLES } from '../../../forge/forge.ts';
import { Sites } from '../../../forge/sites.ts';
import { TOKEN_RIGHTS, tokenPage } from '../../../forge/tokens.ts';
import type { ForgeLogin } from '../../../hosts/git/remote/forge-login.ts';
import { remoteUrls } from '../../../hosts/git/remote/remote-url.ts';
import { Git, gitVariables, textOf } from '../../../hosts/git/run-git.ts';
import { forgeAddress } from '../../../rooms/pull-requests/forges.ts';
import { isBranchName } from '../../../router/branches/start-point.ts';
import type { Workspace } from '../../../router/model/workspace.ts';
import { askRemote } from '../doctor/remote-branches.ts';
import type { Prompts } from './prompts.ts';
import type { TokenCollector } from './tokens.ts';

export interface RemoteAnswers {
  remote: string;
  base?: string;
  /** Without `login` there is no token that works, and the lines are written as comments. */
  forge?: DetectedForge & { login?: string };
}

interface Account {
  login: string;
  token: string;
}

/** Finds the default branch and the forge of a workspace's remote, and gets the forge's token. */
export async function askForge(
  prompts: Prompts,
  setup: BotSetup,
  tokens: TokenCollector,
  { path, worktree }: Workspace,
): Promise<RemoteAnswers | undefined> {
  const urls = worktree ? await remoteUrls(path, hostSetup(setup)).catch(() => undefined) : undefined;
  const [remote, url] = [...(urls ?? [])].find(([name]) => name === 'origin' || urls?.size === 1) ?? [];
  if (!remote || !url || !/^\w[\w./-]*$/.test(remote)) return undefined;
  const asked = Promise.all([defaultBranch(setup, path, remote), detectForge(url, tokens.network)]);
  const [first, forge] = await prompts.withSpinner(`Asking ${remote}`, asked);
  const account = forge && (await askToken(prompts, setup, tokens, forge));
  // A private repository may answer only now.
  const again = first.problem && forge && account && { url: forge.url, token: account.token };
  const { base, problem } = again ? await defaultBranch(setup, path, remote, again) : first;
  if (problem) prompts.say('warn', problem);
  if (base) prompts.say('success', `Rooms will start from ${remote}/${base}.`);
  return { remote, base, ...(forge && { forge: { ...forge, login: account?.login } }) };
}

async function askToken(
  prompts: Prompts,
  setup: BotSetup,
  tokens: TokenCollector,
  forge: DetectedForge,
): Promise<Account | undefined> {
  const variable = TOKEN_VARIABLES[forge.type];
  const where = `${forge.url}/${forge.repository}`;
  // A GITHUB_TOKEN that happens to be exported is for github.com, and must not go to another site unasked.
  const isMeant = tokens.isSaved(variable) || forge.type === 'gitea' || forge.url === 'https://github.com';
  const wanted = prompts.interactive
    ? await prompts.confirm(`Open pull requests on ${where}? That takes a token, in ${variable}.`)
    : Boolean(setup.variables[variable]) && isMeant;
  const account = wanted ? await obtainToken(prompts, tokens, forge, variable) : undefined;
  if (account)
    prompts.say('info', `Only comments by ${account.login} wake an agent. Add your reviewers to people in the config.`);
  else
    prompts.say(
      'info',
      `For pull requests on ${where}, put ${variable} in ${setup.envFile}, and uncomment forge in the config.`,
    );
  return account;
}

/** Gets the tokens of the forges in a config that is kept. */
export async function askKeptForges(prompts: Prompts, setup: BotSetup, tokens: TokenCollector): Promise<void> {
  for (const [name, forge] of setup.config.forges ?? []) {
    const address = await forgeAddress(setup, name, forge).catch((error: unknown) =>
      prompts.say('warn', messageOf(error)),
    );
    if (!address) continue;
    if (await prompts.confirm(`Set up the token for ${address.url}/${address.repository}?`))
      await obtainToken(prompts, tokens, { type: forge.type, ...address }, forge.tokenEnv);
  }
}

/** A forge is optional, so a token that does not work stops nothing else. */
async function obtainToken(
  prompts: Prompts,
  tokens: TokenCollector,
  address: DetectedForge,
  tokenEnv: string,
): Promise<Account | undefined> {
  const check = async (token: string): Promise<Account & { gaps: string[] }> => {
    const { signal } = new AbortController();
    const forge = new Sites(tokens.network, systemClock).forge({ ...address, token, tokenEnv });
    const { login, canPush } = await forge.access(signal);
    if (!canPush)
      throw new SetupError(`${login} may not push to ${address.repository}. Give that account write access.`);
    return { login, token, gaps: await forge.checkToken(signal) };
  };
  try {
    const { gaps, ...account } = await tokens.obtain({
      name: tokenEnv,
      question: "Paste the forge's token",
      steps: [`Make a token at ${tokenPage(address)}.`, `It needs ${TOKEN_RIGHTS[address.type]}.`],
      pattern: /^[\w.-]{20,}$/,
      patternHint: 'A token is one word of at least 20 characters. Your password will not do.',
      check: (token) =>
        check(token).catch((error: unknown) => {
          throw error instanceof ForgeError ? new SetupError(error.message) : error;
        }),
    });
    if (gaps.length > 0) prompts.say('warn', ...gaps);
    return account;
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    prompts.say('warn', error.message);
    return undefined;
  }
}

/** If the remote cannot be asked, the clone may remember. */
async function defaultBranch(
  setup: BotSetup,
  path: string,
  remote: string,
  login?: ForgeLogin,
): Promise<{ base?: string; problem?: string }> {
  const named = (branch = ''): string | undefined => (isBranchName(branch) ? branch : undefined);
  try {
    return { base: named((await askRemote(setup, path, remote, { login })).defaultBranch) };
  } catch (error) {
    const prefix = `refs/remotes/${remote}/`;
    const ref = await new Git(path, gitVariables(setup.variables)).tryRun(['symbolic-ref', '--quiet', `${prefix}HEAD`]);
    return { base: named(textOf(ref ?? '').slice(prefix.length)), problem: messageOf(error) };
  }
}
