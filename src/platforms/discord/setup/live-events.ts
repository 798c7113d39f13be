import { InteractionResponseType, Routes } from 'discord.js';
import pDefer from 'p-defer';
import { sleep } from '../../../base/clock.ts';
import { Connection } from '../../connection.ts';
import { ensure, type HeardEvent, type Listener, NotChecked, TEST_ACTION } from '../../live-probe.ts';
import { API_URL } from '../api.ts';
import type { DiscordDeps } from '../deps.ts';
import { GuildCache } from '../guild-cache.ts';
import { Gateway, GatewayInfo } from '../inbound/gateway.ts';
import { Interaction, sendCallback } from '../inbound/interaction.ts';
import type { DiscordOptions } from '../platform.ts';
import { DiscordMessage, WithId } from '../schemas.ts';

/** Discord resets the token of a bot that runs out of sessions, so the last of a day's thousand are left to the bot. */
const SPARE_SESSIONS = 100;
/** A bot on another host gets the click too, and would warn of a rival if this answered first. */
const YIELD_MS = 1000;

interface ListenOptions extends DiscordOptions {
  guild: string;
  onEvent(event: HeardEvent): void;
}

/** Starts one session that answers only the test button. Every session gets every event, so a running bot loses none. */
export function listen(deps: DiscordDeps, options: ListenOptions): Listener {
  const { token, apiUrl = API_URL, network, clock, log, guild } = options;
  const connection = new Connection({ label: 'Discord', apiUrl, clock, log, minRetryMs: () => 0 });
  const guilds = new GuildCache(deps.api);
  const gateway = new Gateway({ ...deps, guilds, signal: connection.signal }, token, connection, network);
  const announced = pDefer<void>();
  let ended: Promise<void> | undefined;
  let answering: Promise<void> | undefined;

  async function answer(click: Interaction): Promise<void> {
    await sleep(clock, YIELD_MS);
    await sendCallback(deps.api, click, { type: InteractionResponseType.DeferredMessageUpdate }).catch(() => {});
    options.onEvent('click');
  }

  function onEvent(type: string, data: unknown): void {
    const interaction = type === 'INTERACTION_CREATE' ? Interaction.safeParse(data).data : undefined;
    if (interaction?.data.custom_id === TEST_ACTION) answering ??= answer(interaction);
    if (type === 'READY' || type === 'GUILD_CREATE') {
      try {
        guilds.applyEvent(type, data);
      } catch {
        announced.reject(new Error(`Discord's ${type} event could not be read.`));
      }
      if (guilds.role(guild)) announced.resolve();
    }
    const message = (type === 'MESSAGE_DELETE' ? WithId : DiscordMessage).safeParse(data).data;
    if (!message) return;
    if (type === 'MESSAGE_CREATE') options.onEvent(`post ${message.id}`);
    else if (type === 'MESSAGE_DELETE') options.onEvent(`deletion ${message.id}`);
    else if (type === 'MESSAGE_UPDATE' && 'edited_timestamp' in message && message.edited_timestamp)
      options.onEvent(`edit ${message.id}`);
  }

  async function connect(): Promise<void> {
    const { remaining } = (await deps.api.sendAndParse(GatewayInfo, 'get', Routes.gatewayBot())).session_start_limit;
    if (remaining <= SPARE_SESSIONS)
      throw new NotChecked(
        `Discord allows the bot only ${remaining} more connections today.`,
        'Run this again tomorrow.',
      );
    ended = gateway.connect(() => {}, onEvent).catch(announced.reject);
    await Promise.race([announced.promise, ended]);
    ensure(guilds.role(guild), 'The connection closed before Discord had announced the server.');
  }

  return {
    connected: connect(),
    async explainSilence() {
      if (!gateway.connected) throw new NotChecked('Discord closed the connection meanwhile.', 'Run this again.');
      return 'No setting is known to cause this. Please report it, with this table.';
    },
    async close() {
      await connection.close();
      await ended;
    },
  };
}
