import { LOCAL } from '../../router/model/chat.ts';
import { DeliveryError, type Platform } from '../platform.ts';

/** The platform of rooms outside any chat service. Clients read them from the log, so storing a post delivers it. */
export const localPlatform: Platform = {
  name: LOCAL,
  trusted: true,

  connect: async (inbox) => inbox.connected(),
  async close() {},
  healthy: () => true,

  split: (view) => [view],
  post: async (_place, _part, id) => id,
  find: async () => undefined,
  upload: async (_place, _file, id) => id,
  async edit() {},
  async remove() {},
  async react() {},
  async postPrivately() {},
  async openThread() {
    throw new DeliveryError('refused', 'A local room has no threads.');
  },

  context: async () => [],
  missed: async () => [],

  // Exists so that the room posts no progress messages. Clients take streamed text from the feed.
  stream() {},
};
