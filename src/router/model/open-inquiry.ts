import type { Call } from '../state.ts';
import type { Inquiry, QuestionAnswer } from './inquiry.ts';

/** An agent's questions or plan, from the asking until the agent has had the answer. */
export interface OpenInquiry {
  /** Its first post, which names it. */
  key: number;
  turn: number;
  /** Its id within that turn. */
  id: string;
  call: Call;
  inquiry: Inquiry;
  stage: InquiryStage;
  /** The post that has the buttons now. Questions are posted one at a time. */
  post: number;
  /** Which question that post asks, and which of its choices are ticked. */
  index: number;
  ticked: number[];
  /** From when people could read that post: through the control API, and in chat. */
  askedAt: number;
  shownAt?: number;
  answers: GivenAnswer[];
  /** The entries of the transcript that tell of it. */
  entries: number[];
}

export type InquiryStage =
  /** The CLI waits, until `deadline`. */
  | { kind: 'waiting'; deadline: number }
  /** The CLI has gone on without waiting. */
  | { kind: 'optional' }
  /** The turn has ended, and `call` goes back in the queue with the answer. */
  | { kind: 'parked' }
  /** A parked turn has its answer, which is given again if the CLI asks the very same. `at` is the last entry then. */
  | { kind: 'answered'; at: number }
  /** A plan was sent back, or its turn failed. Until the agent finishes a turn, it changes nothing unasked. */
  | { kind: 'unapproved' };

export interface GivenAnswer extends QuestionAnswer {
  /** Which question it answers. */
  index: number;
  /** The message in which it was typed. */
  entry?: number;
  /** That message came with files or other messages, which only a prompt can carry. */
  needsPrompt?: boolean;
}
