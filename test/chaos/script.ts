import type { Step } from '../support/fake-clis.ts';
import { Dice } from './dice.ts';
import { AGENTS, type Stage } from './stage.ts';

const NAMES = Object.keys(AGENTS);
const TURNS_AHEAD = 8;

/** Every message and every reply carries a tag of its own, such as m12x or r7x, by which it is counted. */
export const tagsIn = (text: string): string[] => text.match(/\b[mr]\d+x\b/g) ?? [];

export const repliesIn = ({ chat, channel }) =>
  chat.messages(channel).filter(({ ours, name }) => ours && name in AGENTS);

/** What people, agents and platforms do to the bot. */
export class Script {
  readonly tally: Record<string, number> = {};
  /** Where people talk, with the tags of what they said there. */
  readonly venues;
  /** Each Retry that a person asked for, with how many prompts each agent had had by then. */
  readonly retries: { venue; prompts: Record<string, number> }[] = [];
  readonly #stage: Stage;
  readonly #people: Dice;
  readonly #network: Dice;
  readonly #agents: Record<string, Dice>;
  readonly #answered = new Set<string>();
  #tags = 0;

  constructor(stage: Stage, seed: number) {
    this.#stage = stage;
    this.#people = new Dice(seed, 'people');
    this.#network = new Dice(seed, 'network');
    this.#agents = Object.fromEntries(NAMES.map((name) => [name, new Dice(seed, name)]));
    this.venues = stage.chats.flatMap((chat) =>
      [chat.channels.main, chat.channels.second].map((channel) => ({ chat, channel, said: [], tags: [] })),
    );
  }

  count(what: string) {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  /** Someone writes to an agent, or an aside. It mentions the bot, so it opens a room if the last has ended. */
  speak(venue = this.#people.pick(this.venues)) {
    const { chat, channel } = venue;
    const [person, agent] = [this.#people.pick(['dana', 'lee']), this.#people.pick(NAMES)];
    const tag = `m${++this.#tags}x`;
    venue.tags.push(tag);
    venue.said.push(chat.say(chat.people[person], channel, `${chat.mention()} ${agent}: look at ${tag}`));
    this.count('messages');
  }

  /** Now and then, ends a room. */
  maybeEnd() {
    const { chat, channel } = this.#people.pick(this.venues);
    if (!this.#people.oneIn(8)) return;
    chat.say(chat.people.dana, channel, `${chat.mention()} end`);
    this.count('requests to end a room');
  }

  /** Answers each new question about a failed turn with Retry or Skip. */
  answerQuestions() {
    for (const venue of this.venues) {
      const { chat, channel } = venue;
      const question = chat.messages(channel).findLast(({ buttons }) => buttons.includes('Retry'));
      if (!question || this.#answered.has(question.id)) continue;
      this.#answered.add(question.id);
      const retry = this.#answered.size % 2 === 0;
      const prompts = Object.fromEntries(NAMES.map((name) => [name, this.#stage.clis.prompts(name).length]));
      if (retry) this.retries.push({ venue, prompts });
      chat.say(chat.people.dana, channel, `${chat.mention()} ${retry ? 'retry' : 'skip'}`);
      this.count(retry ? 'retries' : 'skips');
    }
  }

  /** Keeps some turns scripted for each agent. */
  feedAgents() {
    const { clis } = this.#stage;
    for (const name of NAMES)
      for (let ahead = clis.unplayed(name); ahead < TURNS_AHEAD; ahead++) clis.script(name, this.#turn(name));
  }

  /** Makes a platform misbehave once. */
  disturb() {
    const dice = this.#network;
    const { chat, said } = dice.pick(this.venues);
    const operation = dice.pick(['post', 'post', 'edit', 'remove', 'react', 'history']);
    const faults = {
      'dropped sockets': () => chat.dropSocket(),
      'repeated events': () => said.slice(-5).forEach((message) => chat.repeat(message)),
      '429s': () => chat.fail(operation, 'throttle'),
      '500s': () => chat.fail(operation, 'crash'),
      'lost responses': () => chat.fail('post', 'lost', { containing: 'Reply r' }),
    };
    const fault = dice.pick(Object.keys(faults));
    faults[fault]();
    this.count(fault);
  }

  #turn(name: string): Step[] {
    const dice = this.#agents[name];
    const tag = () => `r${++this.#tags}x`;
    const next = dice.oneIn(3) ? ` [NEXT: ${dice.pick(NAMES.filter((other) => other !== name))}]` : '';
    const reply = `Reply ${tag()}.${next}`;
    const stubborn: Step[] = [{ ignoreCancel: true }, { spawn: dice.pick(['child', 'detached'] as const) }];
    // Too long for one message on either platform.
    const long = `Reply ${tag()}.\n\n${'Some more words. '.repeat(80)}\n\n${'Further words. '.repeat(190)}\n\n`;
    return dice.pick<Step[]>([
      [reply],
      [reply],
      [reply],
      [{ tool: 'ls' }, reply],
      [{ trickle: true }, reply],
      [long, reply],
      [{ spawn: dice.pick(['child', 'detached'] as const) }, reply],
      ['Half a thou', { crash: 'Segmentation fault' }],
      [{ hang: true }],
      [...stubborn, { hang: true }],
    ]);
  }
}
