import { fastForwardUntil } from '../../support/wait.ts';

export const SOLO = { agents: { claude: {} } };

/** Helpers for a world in which rooms end and come back. Each wait lets the bot's clock run, so that pacing takes no time. */
export function scenes(world) {
  const { chat, clis, dana, main } = world;
  const wait = (look) => fastForwardUntil(world, look);
  const post = (text: string, channel = main) =>
    wait(() => world.posts(channel).findLast((each) => each.text.includes(text)));
  const openRooms = () =>
    world
      .bot()
      .roomManager.platformStatuses()
      .flatMap(({ rooms }) => rooms.filter(({ open }) => open));
  const mention = (text: string, { channel = main, person = dana, ...extra } = {}) =>
    chat.say(person, channel, `${chat.mention()} ${text}`, extra);

  /** Mentions the bot, and resolves to claude's answer. */
  async function ask(text: string, where = {}) {
    clis.script('claude', `Answer to ${text}`);
    mention(text, where);
    return post(`Answer to ${text}`, where.channel);
  }

  /** Resolves to the private reply to what `act` does. */
  async function told(act: () => unknown, person = dana) {
    const before = chat.privateReplies(person).length;
    act();
    return wait(() => chat.privateReplies(person)[before]);
  }

  /** Opens a room, lets claude answer, and ends it. */
  async function endedRoom(topic: string, where = {}) {
    const answer = await ask(topic, where);
    const { id } = openRooms().find((room) => room.topic === topic);
    const summaries = () => world.posts(where.channel).filter(({ text }) => text.startsWith('Ended by'));
    const before = summaries().length;
    mention('end', where);
    return { id, answer, summary: await wait(() => summaries()[before]) };
  }

  /** What claude's session held before its latest prompt. */
  const remembered = () => clis.prompts('claude').at(-1).history.join();
  return { wait, post, openRooms, mention, ask, told, endedRoom, remembered };
}
