import { MINUTE, TestRoom } from '../test-room.ts';

export const WHERE = {
  text: 'Allow a leading dot everywhere, or only in `serialize`?',
  choices: [{ label: 'Everywhere' }, { label: 'Only serialize' }],
};
export const PARTS = {
  text: 'Which parts?',
  header: 'Parts',
  multiple: true,
  choices: [{ label: 'Code', description: 'The fix.' }, { label: 'Tests' }, { label: 'Docs' }],
};
export const PLAN = { kind: 'plan', markdown: '1. Fix the pattern.\n2. Add a test.' };

export const questions = (...asked) => ({ kind: 'questions', questions: asked });

/** Sends the room's posts, so that people can read them. */
export function deliver<Room extends TestRoom>(room: Room): Room {
  const { answer } = room;
  for (const { id } of room.state.outbox) room.input({ type: 'delivered', item: id, message: `post-${id}` });
  room.answer = answer;
  return room;
}

export function inquire<Room extends TestRoom>(
  room: Room,
  inquiry,
  { seat, waits = true, id = 'q1' }: Record<string, unknown> = {},
): Room {
  const turn = room.state.turns.find(({ call }) => seat === undefined || call.seat === seat).n;
  return deliver(room.input({ type: 'inquiry', turn, id, inquiry, waits }));
}

export const asking = (inquiry = questions(WHERE), options = {}) =>
  inquire(new TestRoom({ topic: 'claude: fix the cookie', ...options }), inquiry);

export const restart = <Room extends TestRoom>(room: Room): Room =>
  room.input({ type: 'lost', turns: room.state.turns.map(({ n }) => n) });
export const walkAway = <Room extends TestRoom>(room: Room): Room => room.wait(15 * MINUTE);

/** What running turns were given as answers. */
export const told = (room: TestRoom) =>
  room.events.filter(({ type }) => type === 'turn-told').map(({ answer }) => answer);
export const lastQuestion = (room: TestRoom) => room.state.questions.at(-1)?.view;
export const labelsOf = (view) => view.buttons.map(({ label }) => label);
