import type { ChildProcess } from 'node:child_process';
import type { Step } from '../support/fake-clis.ts';
import { Dice } from './dice.ts';
import { AGENTS, type Stage } from './stage.ts';

const NAMES = Object.keys(AGENTS);
const TURNS_AHEAD = 8;
const HOUR = 3_600_000;
const SLEEP_MS = 20 * 60_000;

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
  readonly #mishaps: Dice;
  readonly #agents: Record<string, Dice>;
  readonly #answered = new Set<string>();
  /** The channel that the bot has been taken out of, and for how many more starts. */
  #out: { venue; starts: number } | undefined;
  #tags = 0;

  constructor(stage: Stage, seed: number) {
    this.#stage = stage;
    this.#people = new Dice(seed, 'people');
    this.#network = new Dice(seed, 'network');
    this.#mishaps = new Dice(seed, 'mishaps');
    this.#agents = Object.fromEntries(NAMES.map((name) => [name, new Dice(seed, name)]));
    this.venues = stage.chats.flatMap((chat) =>
      [chat.channels.main, chat.channels.second].map((channel) => ({ chat, channel, said: [], tags: [] })),
    );
  }

  /** The channels that the bot is in. Nobody writes to it in another. */
  get attended() {
    return this.venues.filter((venue) => venue !== this.#out?.venue);
  }

  count(what: string) {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  /** Someone writes to an agent, or an aside. It mentions the bot, so it opens a room if the last has ended. */
  speak(venue = this.#people.pick(this.attended)) {
    const { chat, channel } = venue;
    const [person, agent] = [this.#people.pick(['dana', 'lee']), this.#people.pick(NAMES)];
    const tag = `m${++this.#tags}x`;
    venue.tags.push(tag);
    venue.said.push(chat.say(chat.people[person], channel, `${chat.mention()} ${agent}: look at ${tag}`));
    this.count('messages');
  }

  /** Now and then, ends a room. */
  maybeEnd() {
    const { chat, channel } = this.#people.pick(this.attended);
    if (!this.#people.oneIn(8)) return;
    chat.say(chat.people.dana, channel, `${chat.mention()} end`);
    this.count('requests to end a room');
  }

  /** Answers each new question about a failed turn with Retry or Skip. */
  answerQuestions() {
    for (const venue of this.attended) {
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

  /** Now and then, sets the bot's clock back or ahead. */
  maybeStep() {
    const dice = this.#mishaps;
    const [back, ms] = [dice.oneIn(2), dice.pick([HOUR, HOUR, 26 * HOUR])];
    if (!dice.oneIn(5)) return;
    this.#stage.clocks.step(back ? -ms : ms);
    this.count(back ? 'clock steps back' : 'clock steps ahead');
  }

  /** Now and then, someone deletes a channel's latest question, card or progress message. */
  maybeDelete() {
    const dice = this.#mishaps;
    const kinds = {
      questions: (buttons) => buttons.includes('Skip') || buttons.includes('Approve'),
      cards: (buttons) => buttons.includes('End'),
      'progress messages': (buttons) => buttons.join() === 'Stop',
    };
    const [kind, share] = [dice.pick(Object.keys(kinds)), dice.between(0, 999) / 1000];
    if (!dice.oneIn(2)) return;
    const found = this.venues.flatMap(({ chat, channel }) => {
      const post = chat.messages(channel).findLast(({ ours, buttons }) => ours && kinds[kind](buttons));
      return post ? [{ chat, post }] : [];
    });
    const { chat, post } = found[Math.floor(share * found.length)] ?? {};
    chat?.remove(post);
    if (post) this.count(`deleted ${kind}`);
  }

  /** Now and then, takes the bot out of a channel for a start or three. Call it once for each start. */
  maybeKick() {
    const dice = this.#mishaps;
    const [venue, starts, kicks] = [dice.pick(this.venues), dice.between(1, 3), dice.oneIn(5)];
    if (this.#out) return --this.#out.starts > 0 ? undefined : this.inviteBack();
    if (!kicks) return;
    venue.chat.kick(venue.channel);
    this.#out = { venue, starts };
    this.count('removals from a channel');
  }

  inviteBack() {
    this.#out?.venue.chat.invite(this.#out.venue.channel);
    this.#out = undefined;
  }

  /** The machine sleeps with half-open sockets, and at the start of that someone writes on each platform. */
  sleep(bot: ChildProcess, counted: boolean) {
    bot.kill('SIGSTOP');
    for (const chat of this.#stage.chats) {
      chat.silenceSocket();
      this.speak(this.attended.find((venue) => venue.chat === chat));
    }
    this.#stage.clocks.pass(SLEEP_MS, counted);
    bot.kill('SIGCONT');
    this.count('sleeps');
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
      [{ command: 'make' }, reply],
      [long, reply],
      [{ spawn: dice.pick(['child', 'detached'] as const) }, reply],
      ['Half a thou', { crash: 'Segmentation fault' }],
      [{ hang: true }],
      [...stubborn, { hang: true }],
    ]);
  }
}
