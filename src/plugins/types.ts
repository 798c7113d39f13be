// The package's public types. This file imports nothing, so that it is all a plugin's compiler has to read.

/** What a module under `plugins` exports as its default. It needs one of the two. */
export interface Plugin {
  /** New agent types, by name. */
  drivers?: Record<string, Driver>;
  middleware?: Middleware;
}

/** Takes one turn. It gives the whole reply, or yields it in pieces. To fail the turn, throw. */
export type Driver = (turn: DriverTurn) => string | Promise<string> | AsyncIterable<string>;

export interface DriverTurn {
  /** All that the agent needs to know, the latest messages included: a driver keeps no session. */
  prompt: string;
  room: string;
  /** The agent's name in the config. */
  agent: string;
  model?: string;
  /** The agent's `env` in the config. */
  env: Record<string, string>;
  /** As the config declares it. Only the driver can keep to it. */
  access: 'read-only' | 'ask' | 'edit' | 'auto' | 'full';
  /** The room's folder. */
  cwd: string;
  /** Aborts when the turn is over, for whatever reason. End any request or process with it. */
  signal: AbortSignal;
  /** Reports the turn's total so far. The three counts of tokens do not overlap. */
  usage(used: { input: number; output: number; cached?: number; usd?: number }): void;
  /** Shows these steps in the turn's progress, in place of any earlier ones. */
  checklist(items: { text: string; status: 'pending' | 'active' | 'done' }[]): void;
}

/** Sees a message before it is stored or routed. Returning nothing lets it pass, and a throw holds it back. */
export type Middleware = (message: Message) => Verdict | void | Promise<Verdict | void>;

export interface Message {
  /** `context` is an earlier or a quoted message, perhaps by a bot or by someone not allowed. */
  from: 'person' | 'agent' | 'context';
  /** The person's name, or the agent's seat. */
  name: string;
  /** Markers such as `[NEXT: name]` are still in it. */
  text: string;
  platform: string;
  channel: string;
  /** Absent while the room is being opened. */
  room?: string;
  /** A person has changed an earlier message to this. */
  edited: boolean;
  /** The text is an agent's plan, or one part of its questions, such as a choice's label. Markers do nothing there. */
  asks?: 'questions' | 'plan';
}

/** A new text, or the reason that people are given. */
export type Verdict = { text: string } | { reject: string };
