import type { BotMessage } from '../router/model/views.ts';

/** A private reply. One that takes long to make is a function, which runs outside the channel's lane. */
export type Reply = BotMessage | (() => Promise<BotMessage>);
