import { lacksLogin, TOKEN_TRIED } from './failures.ts';
import type { RemoteGit } from './remote.ts';

/** A forge's site and its token. Only the bot's own host has one. */
export interface ForgeLogin {
  url: string;
  token: string;
}

/** Both forges take a token as the password of any name. `printf` is the shell's own, so no command line has it. */
const HELPER = `!f() { test "$1" != get || printf 'username=x-access-token\\npassword=%s\\n' "$ROOMFUL_GIT_TOKEN"; }; f`;

/** Runs git with the host's credentials. If the remote wants a login that they do not give, tries the forge's token. */
export function withForgeLogin(
  git: RemoteGit,
  env: NodeJS.ProcessEnv,
  findLogin: () => Promise<ForgeLogin | undefined> | undefined,
): RemoteGit {
  return async (cwd, args, variables) => {
    const first = await git(cwd, args, variables);
    if (first.passed || !lacksLogin(first)) return first;
    const login = await findLogin();
    if (!login || !first.output.toLowerCase().includes(new URL(login.url).host)) return first;
    const second = await git(cwd, args, { ...variables, ...loginVariables(login, env) });
    return second.passed ? second : { ...second, output: `${second.output.trimEnd()}\n${TOKEN_TRIED}` };
  };
}

/** Git asks this helper for that origin alone. The empty one drops the host's own, which would be told to store the token. */
function loginVariables({ url, token }: ForgeLogin, env: NodeJS.ProcessEnv): Record<string, string> {
  const key = `credential.${new URL(url).origin}.helper`;
  const next = Number(env.GIT_CONFIG_COUNT) || 0;
  return {
    GIT_CONFIG_COUNT: String(next + 2),
    [`GIT_CONFIG_KEY_${next}`]: key,
    [`GIT_CONFIG_VALUE_${next}`]: '',
    [`GIT_CONFIG_KEY_${next + 1}`]: key,
    [`GIT_CONFIG_VALUE_${next + 1}`]: HELPER,
    ROOMFUL_GIT_TOKEN: token,
  };
}
