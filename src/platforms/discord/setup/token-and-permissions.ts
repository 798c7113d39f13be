import { SetupError } from '../../../base/errors.ts';

export const DEVELOPER_PORTAL = 'https://discord.com/developers/applications';

/** Each permission that the bot asks for, as Discord's settings name it, with its bit. */
export const PERMISSIONS = {
  'Add Reactions': 6n,
  'View Channel': 10n,
  'Send Messages': 11n,
  'Attach Files': 15n,
  'Read Message History': 16n,
  'Manage Webhooks': 29n,
  'Create Public Threads': 35n,
  'Send Messages in Threads': 38n,
};

export function inviteLink(application: string): string {
  const permissions = Object.values(PERMISSIONS).reduce((sum, bit) => sum | (1n << bit), 0n);
  return `https://discord.com/oauth2/authorize?client_id=${application}&scope=bot+applications.commands&permissions=${permissions}`;
}

/** A bot's token starts with its id in Base64, and a bot shares its id with its application. */
export function applicationIdOf(token: string): string {
  const [first = '', ...rest] = token.split('.');
  const id = Buffer.from(first, 'base64').toString();
  if (rest.length === 2 && /^\d{17,20}$/.test(id)) return id;
  throw new SetupError(
    `DISCORD_TOKEN is not a bot token, which has three parts joined by dots. The client secret and the public key will not do. ${TOKEN_FIX}`,
  );
}

export function tokenRejected(): SetupError {
  return new SetupError(`Discord rejected DISCORD_TOKEN. ${TOKEN_FIX}`);
}

export function messageIntentOff(): SetupError {
  return new SetupError(
    `Discord does not let this bot read messages. Turn on Message Content Intent under Bot > Privileged Gateway Intents at ${DEVELOPER_PORTAL}, save, and start again.`,
  );
}

export const MEMBERS_INTENT_FIX = `Turn on Server Members Intent under Bot > Privileged Gateway Intents at ${DEVELOPER_PORTAL}.`;

const TOKEN_FIX = `Choose Reset Token under Bot at ${DEVELOPER_PORTAL}, and set DISCORD_TOKEN to the new token.`;
