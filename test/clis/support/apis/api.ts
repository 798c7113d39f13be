export interface Tokens {
  /** Not counting `cached`. */
  input: number;
  cached: number;
  output: number;
}

export type Fault =
  'unauthorized' | 'throttled' | 'out-of-quota' | 'overflow' | 'invalid' | 'too-large' | 'unprocessable';

/** What the model does with one request. Text comes first, then at most one tool call. */
export interface Step {
  text?: string;
  /** What the Responses API says of `text`. */
  phase?: 'commentary' | 'final_answer';
  shell?: string;
  /** Asks to run `shell` outside the sandbox, where the CLI has one. */
  escalate?: boolean;
  /** The path is absolute. */
  write?: { path: string; content: string };
  /** An absolute path. */
  read?: string;
  /** Any other tool, by the CLI's own name for it. */
  tool?: { name: string; input: object | string; namespace?: string };
  /** Waits for a request whose conversation matches, as a subagent's does, while other requests take the next steps. */
  when?: RegExp;
  /** How long the model takes to begin its answer. */
  latencyMs?: number;
  /** The answer waits for this. */
  after?: Promise<unknown>;
  /** Keeps streaming after `text` until the CLI hangs up. */
  endless?: boolean;
  /**
   * After `text`, the model reaches its limit on output, a content filter stops it, or the connection drops.
   * Gemini's stream can also close with no reason given.
   */
  ending?: 'length' | 'filter' | 'dropped' | 'unfinished';
  /** Also answers every later request, until the next script. */
  always?: boolean;
  usage?: Tokens;
  /** Also answers every retry, until the next script. */
  error?: Fault | Refusal;
}

export interface Stream {
  /** A string is sent as it is. */
  send: (data: object | string, event?: string) => void;
  /** The step's text in small pieces. It does not end for an endless step until the CLI hangs up. */
  pieces: AsyncIterable<string>;
  /** Unique to this request. */
  id: string;
  usage: Tokens;
}

export interface Refusal {
  status: number;
  headers?: Record<string, string>;
  /** A string is sent as an event stream. */
  body: object | string;
}

/** One vendor's wire format. */
export interface Api {
  path: RegExp;
  /** False for a CLI's housekeeping calls, such as titles and summaries, which must not use up the script. */
  isTurn(body): boolean;
  /** The messages, without the system prompt and the tools. */
  conversation(body): unknown[];
  stream(step: Step, stream: Stream, body): Promise<void>;
  /** The answer to a housekeeping call that is not streamed. */
  whole?: { path: RegExp; body(usage: Tokens): object };
  refuse(fault: Fault): Refusal;
}

/** Refusals of the request itself. Their words give no hint, so that only the status or the code can be read. */
export const BAD_REQUESTS = {
  invalid: { status: 400, message: 'The third message has no partner.' },
  'too-large': { status: 413, message: 'That is more than we take.' },
  unprocessable: { status: 422, message: 'The picture is damaged.' },
};

/** When a scripted quota returns, in epoch seconds. */
export const QUOTA_RESETS_AT = Math.floor(Date.now() / 1000) + 7200;
