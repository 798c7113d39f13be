import { readStore } from '../../src/store/open.ts';
import { until } from '../support/wait.ts';
import type { Script } from './script.ts';
import { ASKER, type Stage } from './stage.ts';

const ANSWER_MS = 20_000;

/** What a room waits for people to decide, and the button that does. It does not go by the room's own list of questions. */
export function openQuestion({ open, requests, floor }) {
  if (!open) return undefined;
  if (requests[0]) return { key: `request ${requests[0].post}`, button: 'Approve' };
  return floor.hold?.kind === 'failed' ? { key: `failure ${floor.question}`, button: 'Skip' } : undefined;
}

export async function activeRooms({ machine }: Stage) {
  const store = await readStore(machine.home);
  const rooms = await Promise.all((await store.allActive()).map((id) => store.room(id))).finally(() => store.close());
  return rooms.flatMap((room) => room?.state ?? []);
}

/**
 * Every open question can be answered. In each channel at once, Dana deletes the question's post, asks for `/room status`
 * and clicks there. Returns the findings.
 */
export async function answerAll(stage: Stage, script: Script): Promise<string[]> {
  const answer = async (room): Promise<string | string[]> => {
    const { key, button } = openQuestion(room);
    const { chat, channel } = script.venues.find((venue) => venue.channel === room.place.channel);
    const { dana } = chat.people;
    const offers = (message) => message.channel === channel && message.buttons.includes(button);
    for (const post of chat.messages(channel).filter(offers)) chat.remove(post);
    const before = chat.privateReplies(dana).length;
    chat.command(dana, channel, '/room status');
    const isSettled = async () =>
      !(await activeRooms(stage)).some((now) => now.id === room.id && openQuestion(now)?.key === key);
    const find = () => chat.privateReplies(dana).slice(before).find(offers);
    // What someone wrote earlier may yet settle it.
    if (!(await until(() => find() ?? isSettled(), ANSWER_MS).catch(() => false)))
      return `/room status in ${channel} has no ${button} for ${key} of room ${room.id}`;
    const shown = find();
    if (!shown) return [];
    chat.click(dana, shown, button);
    if (!(await until(isSettled, ANSWER_MS).catch(() => false)))
      return `${button} in ${channel} did not settle ${key} of room ${room.id}`;
    script.count('questions answered from /room status');
    return [];
  };
  return (await Promise.all((await activeRooms(stage)).filter(openQuestion).map(answer))).flat();
}

/** Makes sure of a question in each channel: two requests, then two failures, so that each platform has both. */
export async function raiseQuestions(stage: Stage, script: Script) {
  for (const [index, step] of [{ command: 'make' }, { crash: 'Segmentation fault' }].entries()) {
    const venues = script.venues.filter((_, n) => n % 2 === index);
    for (const { chat, channel } of venues) {
      stage.clis.script(ASKER, [step, 'Made.']);
      chat.say(chat.people.dana, channel, `${chat.mention()} ${ASKER}: your turn`);
    }
    const asking = async () => (await activeRooms(stage)).filter(openQuestion).length;
    await until(async () => (await asking()) >= (index + 1) * venues.length);
  }
}
