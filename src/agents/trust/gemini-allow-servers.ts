import type { CliSetupContext } from '../settings/cli-setup.ts';

/**
 * The variables that let Gemini start MCP servers in a folder that it does not trust. It has one switch for trust, which
 * also makes it load the folder's settings, `.env` and skills, all of which agents write. So a script that Node loads
 * first turns that switch on for Gemini's MCP client alone. If a release renames that client, no server starts.
 */
export function allowServers({ env, write }: Pick<CliSetupContext, 'env' | 'write'>): Record<string, string> {
  const option = `--require ${JSON.stringify(write('allow-servers.cjs', script(env.NODE_OPTIONS)))}`;
  return {
    NODE_OPTIONS: [env.NODE_OPTIONS, option].filter(Boolean).join(' '),
    // The script takes itself out of the variables, so it would not reach a second process.
    GEMINI_CLI_NO_RELAUNCH: 'true',
  };
}

function script(ownOptions = ''): string {
  return String.raw`if (/gemini/.test(process.argv[1])) {
  process.env.NODE_OPTIONS = ${JSON.stringify(ownOptions)};
  const isMcpClient = () => /isTrustedFolder .*\n +at (?:McpClientManager\.|createTransport )/.test(new Error().stack);
  process.env = new Proxy(process.env, {
    get: (env, name) => (name === 'GEMINI_CLI_TRUST_WORKSPACE' && isMcpClient() ? 'true' : env[name]),
    set: (env, name, value) => Reflect.set(env, name, value),
  });
}
`;
}
