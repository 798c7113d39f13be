import { createInterface } from 'node:readline/promises';
import { CommandError } from '../../base/errors.ts';
import { commandHint, type Invocation } from '../../base/invocation.ts';
import { choiceWords, UNATTENDED } from '../../router/model/buttons.ts';
import { LOCAL } from '../../router/model/chat.ts';
import { fold } from '../../router/text/names.ts';
import { agentsAreDone, type Notice, type RoomMessage, type RoomSummary } from '../../web/api-types.ts';
import { isOfAttempt } from '../client/draw-changes.ts';
import { printData } from '../print-data.ts';
import { printError } from '../print-error.ts';
import { type SendOptions, type SentMessage, sendMessage, statusLine } from './send.ts';

const NO_REPLY = 2;
const NEEDS_A_PERSON = 3;

export async function ask(invocation: Invocation, words: string[], options: SendOptions): Promise<void> {
  if (fold(options.to) === 'all') {
    const sendToAll = commandHint(invocation, 'send --to all');
    throw new CommandError(`\`ask\` waits for one agent. To write to all, use ${sendToAll}.`);
  }
  process.exitCode = await new ReplyWaiter(invocation, await sendMessage(invocation, words, options)).run();
}

/** Follows a room until the agent has answered a message, or it is clear that it will not. */
class ReplyWaiter {
  readonly #invocation: Invocation;
  readonly #sent: SentMessage;
  /** The turns whose prompt held the message. */
  readonly #readBy = new Set<number>();
  readonly #questions = new Map<number, Notice>();
  readonly #handled = new Set<number>();
  #denied = false;

  constructor(invocation: Invocation, sent: SentMessage) {
    this.#invocation = invocation;
    this.#sent = sent;
  }

  /** Resolves to the exit code. */
  async run(): Promise<number> {
    const { client, before, after, message, seat } = this.#sent;
    for await (const { event, data } of client.follow({ room: before.id, after: before.n })) {
      for (const change of event === 'changes' ? data.changes : []) {
        if (change.type === 'turn' && (change.read ?? 0) >= message) this.#readBy.add(change.n);
        if (change.type === 'notice' && change.kind === 'question') this.#questions.set(change.id, change);
        if (change.type === 'settled') this.#questions.delete(change.id);
        // An attempt's reply is to the race's job, and is no answer.
        if (isOfAttempt(change)) continue;
        if (change.type === 'message' && change.name === seat && this.#readBy.has(change.turn ?? 0)) {
          if (!change.cutOff) return this.#print(change);
          printError(`${seat} was cut off, and had written:\n${change.text}`);
        }
      }
      if (event !== 'room' || data.n < after.n) continue;
      if (data.approvals.length > 0) await this.#handleApprovals(data);
      else if (data.status !== 'working') return this.#reportNoReply(data);
    }
    return NO_REPLY;
  }

  #print({ name, text, next = [] }: RoomMessage): number {
    const { id, agents } = this.#sent.after;
    if (text !== '') printData(`${text}\n`);
    const others = next.filter((each) => agents.some((agent) => agent.name === each));
    const watch = commandHint(this.#invocation, `watch ${id}`);
    if (others.length > 0) printError(`${name} handed over to ${others.join(', ')}. ${watch} shows the rest.`);
    if (text === '') printError(`${name} ended its turn without a reply.`);
    if (this.#denied) return NEEDS_A_PERSON;
    return text === '' ? NO_REPLY : 0;
  }

  #reportNoReply(room: RoomSummary): number {
    const decided = room.openQuestions.find(({ kind }) => kind === 'attempts')?.notice;
    const questions = [...this.#questions.values()].filter(({ id }) => id !== decided).map(questionText);
    const held = !agentsAreDone(room);
    printError(`${this.#sent.seat} has not answered. ${questions.join('\n') || statusLine(room)}`);
    if (held) printError(this.#whereToAnswer());
    return held && room.attention !== 'failed' ? NEEDS_A_PERSON : NO_REPLY;
  }

  async #handleApprovals({ id, approvals, speaking, place }: RoomSummary): Promise<void> {
    const { client, seat } = this.#sent;
    for (const { turn, notice } of approvals) {
      if (this.#handled.has(notice)) continue;
      this.#handled.add(notice);
      const question = this.#questions.get(notice);
      // Turn 0 is the workspace's `setup` or its check.
      const isOwnTurn =
        turn === 0 || (this.#readBy.has(turn) && speaking.some((each) => each.turn === turn && each.agent === seat));
      if (question)
        printError(questionText({ ...question, text: question.text.replace(/\nAllow for this turn covers .*$/, '') }));
      if (!question || !isOwnTurn || place.platform !== LOCAL) {
        printError(`Waiting for an approval. ${this.#whereToAnswer()}`);
        continue;
      }
      const interactive = process.stdin.isTTY && process.stderr.isTTY && !process.stdin.readableEnded;
      const [yes, no] = question.buttons ?? [];
      const button = interactive && (await confirm()) ? yes : no;
      const answer =
        button && (await client.answer(id, interactive ? button.action : `${button.action}:${UNATTENDED}`)).answer;
      if (answer) printError(answer.text);
      else if (!interactive) {
        this.#denied = true;
        printError(
          "Denied, because nobody is at a terminal to approve it. Ask from a terminal, or widen the agent's `access` or `sandbox.hosts`.",
        );
      }
    }
  }

  #whereToAnswer(): string {
    const { id, place } = this.#sent.after;
    return `A person can answer ${place.platform === LOCAL ? '' : 'in the channel, or '}with ${commandHint(this.#invocation, `chat --room ${id}`)}.`;
  }
}

async function confirm(): Promise<boolean> {
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D mean no.
  const closed = new Promise<string>((resolve) => reader.once('close', () => resolve('')));
  const typed = await Promise.race([reader.question('Approve? [y/N] ').catch(() => ''), closed]);
  reader.close();
  return /^y(?:es)?$/i.test(typed.trim());
}

function questionText({ text, code, buttons }: Notice): string {
  const choices = choiceWords(buttons);
  if (choices.length > 0) return `${text}\nThe choices: ${choices.join(', ')}`;
  return code ? `${text}\n${code.replace(/^/gm, '    ')}` : text;
}
