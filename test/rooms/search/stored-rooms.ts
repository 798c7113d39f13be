import { TestRoom } from '../../router/test-room.ts';

/** A room in which Dana and claude take turns at saying these. The first is its topic. */
export function roomSaying(topic: string, ...later: string[]) {
  const room = new TestRoom({ seats: ['claude'], topic });
  for (const [index, text] of later.entries()) {
    if (index % 2 === 0) room.reply(text);
    else room.say(text);
  }
  return room;
}

/** Stores a room's log as a release without an index did. `opened` replaces fields of its first event, such as `place`. */
export async function storeRoom(store, id: string, { batches }, opened = {}) {
  const log = store.log(id);
  await store.list.add(id);
  for (const { events, ...batch } of batches)
    await log.append({
      ...batch,
      events: events.map((each) => (each.type === 'opened' ? { ...each, id, ...opened } : each)),
    });
  return log;
}
