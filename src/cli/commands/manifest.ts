import { commandHint, type Invocation } from '../../base/invocation.ts';
import { DISCORD, type PlatformName } from '../../base/platforms.ts';
import { readTokens } from '../../config/chat-tokens.ts';
import { loadSetup } from '../../config/load.ts';
import { configPaths } from '../../config/locate.ts';
import { applicationIdOf, DEVELOPER_PORTAL, inviteLink } from '../../platforms/discord/setup/token-and-permissions.ts';
import { slackCreateLink, slackManifest } from '../../platforms/slack/setup/manifest.ts';

const PRINT_STEPS: Record<PlatformName, (invocation: Invocation) => void> = {
  slack: printSlackSteps,
  discord: printDiscordSteps,
};

/** Prints the manifest or the invite link alone on standard output, so that it can be saved or piped. */
export function manifest(invocation: Invocation, platform: PlatformName): void {
  PRINT_STEPS[platform](invocation);
  process.stderr.write(
    `\nOr let ${commandHint(invocation, 'init')} lead you through these steps, and check each token.\n`,
  );
}

function printDiscordSteps(invocation: Invocation): void {
  const setup = loadSetup(invocation.env, invocation.configFile);
  const token = readTokens(setup, DISCORD)?.token;
  if (token) process.stdout.write(`${inviteLink(applicationIdOf(token))}\n`);
  const invite = token
    ? 'Open the link above, and add the bot to your server.'
    : `Run ${commandHint(invocation, 'manifest discord')} again. With the token set, it prints the link that adds the bot to your server.`;
  const getToken = [
    `Create an application named Roomful at ${DEVELOPER_PORTAL}.`,
    `Under "Bot", choose Reset Token, and put the token in ${setup.envFile}:\n     DISCORD_TOKEN=…`,
  ];
  const steps = [
    ...(token ? [] : getToken),
    `Under "Bot"${token ? ` at ${DEVELOPER_PORTAL}` : ''}, turn on Message Content Intent and save.`,
    invite,
    `Put your user id (turn on Developer Mode, then right-click your name, "Copy User ID") in ${setup.config.file}:\n     allow: [123456789012345678]`,
    `Run ${commandHint(invocation, 'start')}, and mention the bot in a channel.`,
  ];
  process.stderr.write(`\n${steps.map((step, index) => `${index + 1}. ${step}`).join('\n')}\n`);
}

function printSlackSteps(invocation: Invocation): void {
  const { file, envFile } = configPaths(invocation.env, invocation.configFile);
  process.stdout.write(`${JSON.stringify(slackManifest(), undefined, 2)}\n`);
  process.stderr.write(`
1. Open this link, which creates a Slack app from the manifest:

${slackCreateLink()}

2. Under "Basic Information", make an app-level token with the scope connections:write.
3. Under "OAuth & Permissions", install the app and copy its bot token.
4. Put both in ${envFile}:
     SLACK_APP_TOKEN=xapp-…
     SLACK_BOT_TOKEN=xoxb-…
5. Put your member id (in your Slack profile, "Copy member ID") in ${file}:
     allow: [U012ABCDEF]
6. Run ${commandHint(invocation, 'start')}, invite @Roomful to a channel and mention it.
`);
}
