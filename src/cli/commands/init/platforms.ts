import { systemClock } from '../../../base/clock.ts';
import { SetupError } from '../../../base/errors.ts';
import { DISCORD, type PlatformName, SLACK } from '../../../base/platforms.ts';
import { escapeTerminal } from '../../../base/terminal.ts';
import { DEVELOPER_PORTAL } from '../../../platforms/discord/setup/token-and-permissions.ts';
import { slackCreateLink } from '../../../platforms/slack/setup/manifest.ts';
import type { Person } from '../../../router/model/chat.ts';
import type { PromptChoice, Prompts } from './prompts.ts';
import type { TokenCollector } from './tokens.ts';

export interface ConnectedPlatform {
  /** Asks who the person is. Undefined if they would rather not say yet. */
  askUserId(): Promise<string | undefined>;
  /** What to do in the chat once the bot runs. */
  firstStep: string;
}

/** The dialogue that gets and checks each platform's tokens. */
export const CONNECT_DIALOGUES: Record<PlatformName, typeof connectSlack> = {
  slack: connectSlack,
  discord: connectDiscord,
};

async function connectSlack(prompts: Prompts, tokens: TokenCollector): Promise<ConnectedPlatform> {
  const { checkAppToken, checkBotToken, listMembers } = await import('../../../platforms/slack/setup/check.ts');
  const route = { apiUrl: tokens.apiUrl(SLACK), network: tokens.network };
  if (prompts.interactive && !tokens.hasAny(SLACK)) {
    prompts.say('info', 'This long link creates the Slack app, with its settings filled in:');
    prompts.link(slackCreateLink());
    prompts.say('info', 'Open the link above, pick your workspace, and choose Next, then Create.');
  }
  await tokens.obtain({
    name: SLACK.tokens.appToken.variable,
    question: 'Paste the app-level token (xapp-…)',
    steps: [
      "In the app's settings, open Basic Information and scroll to App-Level Tokens.",
      'Choose Generate Token and Scopes, give any name, add the scope connections:write, and generate.',
    ],
    pattern: /^xapp-[\w.-]+$/,
    patternHint: 'This one starts with xapp-. The bot token, xoxb-, comes next.',
    check: (token) => checkAppToken(token, route),
  });
  const bot = await tokens.obtain({
    name: SLACK.tokens.botToken.variable,
    question: 'Paste the Bot User OAuth Token (xoxb-…)',
    steps: ["In the app's settings, open OAuth & Permissions, and install the app to your workspace."],
    pattern: /^xoxb-[\w.-]+$/,
    patternHint: 'This one starts with xoxb-. The user token and the signing secret will not do.',
    check: async (token) => ({ token, name: (await checkBotToken(token, route)).name }),
  });
  return {
    firstStep: `In a Slack channel, type /invite @${bot.name}, then mention it with a question.`,
    async askUserId() {
      const people = await prompts.withSpinner('Fetching the members', listMembers(bot.token, route));
      // Nobody is picked to begin with, so a hasty Enter admits no stranger.
      const question = 'Who may use the bot? Type part of your own name. You can add others later.';
      const picked = people.length > 0 && (await prompts.search(question, [BY_ID, ...people.map(choiceOf)]));
      const byId = 'Your member id (in your Slack profile, under ⋮, Copy member ID)';
      return picked || askId(prompts, byId, /^[UW][A-Z0-9]{2,}$/, 'U012ABCDEF');
    },
  };
}

async function connectDiscord(prompts: Prompts, tokens: TokenCollector): Promise<ConnectedPlatform> {
  const { inspectApp } = await import('../../../platforms/discord/setup/check.ts');
  const route = { apiUrl: tokens.apiUrl(DISCORD), network: tokens.network };
  const inspect = async (token: string): Promise<Awaited<ReturnType<typeof inspectApp>> & { token: string }> => ({
    ...(await inspectApp(token, route, systemClock)),
    token,
  });
  let app = await tokens.obtain({
    name: DISCORD.tokens.token.variable,
    question: "Paste the bot's token",
    steps: [
      `Open ${DEVELOPER_PORTAL}, choose New Application, and name it Roomful.`,
      'Under Bot, turn on Message Content Intent and save. On the same page, choose Reset Token.',
    ],
    pattern: /^[\w-]+\.[\w-]+\.[\w-]+$/,
    patternHint: 'It has three parts joined by dots. The client secret and the public key will not do.',
    check: inspect,
  });
  const waitUntilDone = async (isDone: () => boolean, explain: () => void): Promise<void> => {
    while (!isDone()) {
      explain();
      const question = 'Have you done that? Yes checks again, and No leaves it for later.';
      if (!prompts.interactive || !(await prompts.confirm(question))) return;
      app = await prompts.withSpinner('Asking Discord', inspect(app.token));
    }
  };
  const intent = `Message Content Intent is off, so the bot cannot read messages. Turn it on under Bot at ${DEVELOPER_PORTAL}, and save.`;
  if (!prompts.interactive && !app.readsMessages) throw new SetupError(intent);
  await waitUntilDone(
    () => app.readsMessages,
    () => prompts.say('warn', intent),
  );
  await waitUntilDone(
    () => app.servers.length > 0,
    () => {
      prompts.say('info', 'The bot is in no server yet. Open this link, and add it to yours:');
      prompts.link(app.invite);
    },
  );
  if (app.servers.length > 0)
    prompts.say('success', `${app.name} is in ${app.servers.map(({ name }) => name).join(', ')}.`);
  return {
    firstStep: `In a Discord channel, mention @${app.name} with a question.`,
    async askUserId() {
      const choices = [...app.owners.map(choiceOf), BY_ID];
      const picked = await prompts.select('Who may use the bot? Pick yourself. You can add others later.', choices);
      const byId = 'Your user id (turn on Developer Mode, right-click your name, Copy User ID)';
      return picked || askId(prompts, byId, /^\d{17,20}$/, '123456789012345678');
    },
  };
}

const BY_ID = { value: '', label: 'Enter an id instead' };

function choiceOf({ id, name }: Person): PromptChoice {
  return { value: id, label: escapeTerminal(name), hint: id };
}

async function askId(
  prompts: Prompts,
  question: string,
  pattern: RegExp,
  example: string,
): Promise<string | undefined> {
  const problem = (typed: string): string | undefined =>
    typed && !pattern.test(typed) ? `An id looks like ${example}. Leave it empty to add yours later.` : undefined;
  return (await prompts.text(question, problem)) || undefined;
}
